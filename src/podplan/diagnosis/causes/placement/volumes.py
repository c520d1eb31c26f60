"""Volumes that tie a pod to a zone or a node where it cannot run."""

from typing import ClassVar

from podplan.diagnosis.causes.placement.blockage import Blockage, Obstacle
from podplan.diagnosis.causes.placement.no_match import uncordon
from podplan.diagnosis.model import Cause, Link, Place, Remedy
from podplan.objects.storage import PersistentVolume, StorageClass
from podplan.scheduler.evidence import Rejection, VolumeElsewhere


class VolumeTie(Cause, frozen=True):
    pod: str
    claim: str
    # The zones or nodes that the volume allows.
    places: tuple[str, ...]
    # How many nodes are there, the one that comes closest, and why it refuses. None if there is no node.
    nodes: int
    node: str
    refusal: Rejection | None


class VolumeZoneHasNoNode(VolumeTie, frozen=True):
    id: ClassVar[str] = "volume-zone-has-no-node"


class VolumePinnedToNode(VolumeTie, frozen=True):
    id: ClassVar[str] = "volume-pinned-to-node"


class ProvideNodeIn(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    places: tuple[str, ...]


class WaitForFirstConsumer(Remedy, frozen=True):
    storage_class: str


class RestoreOrMigrate(Remedy, frozen=True):
    claim: str
    places: tuple[str, ...]


def volume_ties(blockage: Blockage, inside: list[str], because: list[Link]) -> list[Link]:
    """`inside` are the nodes that reach all of the pod's volumes. Empty if that is every node."""
    ties = blockage.evidence(blockage.rejections, VolumeElsewhere)
    if not ties:
        return []
    tie = next(filter(_is_to_one_node, ties), ties[0])
    inventory, places = blockage.scene.state.inventory, tie.clause.values if tie.clause else ()
    volume = inventory.get(PersistentVolume, tie.volume)
    node = blockage.closest(blockage.free_of(inside, Obstacle.OUT_OF_USE) or inside) if inside else ""
    refusal = blockage.first(node, Obstacle.OUT_OF_USE) if node else None
    remedies = uncordon(blockage, node)
    if _is_to_one_node(tie):
        remedies.append(RestoreOrMigrate(tie.claim, places))
    else:
        remedies += blockage.more_nodes or [ProvideNodeIn(places)]
        storage_class = inventory.get(StorageClass, volume.class_name) if volume else None
        if storage_class and not storage_class.waits_for_consumer:
            remedies.append(WaitForFirstConsumer(storage_class.name))
    kind = VolumePinnedToNode if _is_to_one_node(tie) else VolumeZoneHasNoNode
    cause = kind(blockage.pod.name, tie.claim, places, len(inside), node, refusal, subject=blockage.owner.ref)
    place = Place(volume.origin, ("spec", "nodeAffinity")) if volume and volume.origin else blockage.owner.place()
    return [Link(cause, place, remedies, because)]


def _is_to_one_node(tie: VolumeElsewhere) -> bool:
    """Local drivers have keys of their own, such as topology.topolvm.io/node."""
    return tie.clause is not None and tie.clause.key.lower().endswith(("hostname", "node", "nodename", "metadata.name"))
