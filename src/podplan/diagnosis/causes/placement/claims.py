"""Claims that get no volume, whichever node is tried."""

from difflib import get_close_matches
from typing import ClassVar, Literal

from podplan.cluster.state import ClusterState
from podplan.cluster.volumes import claim_size
from podplan.diagnosis.causes.placement.blockage import Blockage
from podplan.diagnosis.causes.placement.owner import Owner
from podplan.diagnosis.model import Cause, Link, Place, Remedy
from podplan.objects import labels
from podplan.objects.edits import Edit
from podplan.objects.origin import FieldPath
from podplan.objects.storage import PersistentVolumeClaim, StorageClass
from podplan.objects.workloads import Workload
from podplan.scheduler.evidence import ClaimUnusable, NoVolume

Lack = Literal["claim", "deleted", "its-volume", "default-class", "class", "volume", "capacity", "provisioner"]
_MOST_CLASSES = 3


class ClaimCannotBind(Cause, frozen=True):
    id: ClassVar[str] = "pvc-cannot-bind"

    claim: str
    lack: Lack
    storage_class: str = ""
    volume: str = ""
    size: int = 0


class UseClass(Remedy, frozen=True):
    claim: str
    storage_class: str


class MarkDefaultClass(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    storage_class: str


class UseClaim(Remedy, frozen=True):
    claim: str


class SupplyStorage(Remedy, frozen=True):
    """Advice: what is missing is for the user to make."""

    cause: ClaimCannotBind


def claim_cannot_bind(blockage: Blockage, nodes: list[str]) -> list[Link]:
    owner, state = blockage.owner, blockage.scene.state
    unusable = blockage.evidence(nodes, ClaimUnusable)
    name = (unusable[0] if unusable else blockage.evidence(nodes, NoVolume)[0]).claim
    claim = state.inventory.get(PersistentVolumeClaim, name, blockage.pod.namespace)
    if claim is None:
        return [_missing_claim(name, owner, state)]
    lack = _lack(claim, state, waits=not unusable)
    cause = ClaimCannotBind(name, lack, claim.class_name, claim.spec.volume_name, claim_size(claim), subject=owner.ref)
    ref, place = _written_claim(claim, owner)
    remedies: list[Remedy] = []
    if lack in ("default-class", "class", "volume"):
        classes = [each.name for each in state.inventory.all(StorageClass) if each.provisions][:_MOST_CLASSES]
        remedies += [UseClass(name, each, edits=(Edit(ref, place.path, each),) if ref else ()) for each in classes]
        if lack == "default-class" and classes:
            marking = Edit(f"StorageClass/{classes[0]}", ("metadata", "annotations", labels.DEFAULT_CLASS[0]), "true")
            remedies.append(MarkDefaultClass(classes[0], edits=(marking,)))
    return [Link(cause, place, [*remedies, SupplyStorage(cause)])]


def _missing_claim(name: str, owner: Owner, state: ClusterState) -> Link:
    cause = ClaimCannotBind(name, "claim", subject=owner.ref)
    path: FieldPath | None = None
    for position, volume in enumerate(owner.spec.volumes):
        if volume.persistent_volume_claim and volume.persistent_volume_claim.claim_name == name:
            path = ("volumes", position, "persistentVolumeClaim", "claimName")
    others = [each.name for each in state.inventory.all(PersistentVolumeClaim) if each.namespace == owner.pod.namespace]
    # A claim that differs in its number belongs to another replica.
    alike = [each for each in get_close_matches(name, others, 1, 0.8) if not each[-1].isdigit()]
    remedies: list[Remedy] = [UseClaim(each, edits=owner.edit(path, each)) for each in alike]
    return Link(cause, owner.place(path), [*remedies, SupplyStorage(cause)])


def _lack(claim: PersistentVolumeClaim, state: ClusterState, *, waits: bool) -> Lack:
    if claim.metadata.deletion_timestamp:
        return "deleted"
    if claim.spec.volume_name:
        return "its-volume"
    if not claim.class_name:
        return "default-class" if claim.spec.storage_class_name is None else "volume"
    storage_class = state.inventory.get(StorageClass, claim.class_name)
    if storage_class is None:
        return "class"
    if not storage_class.provisions:
        return "volume"
    return "capacity" if waits else "provisioner"


def _written_claim(claim: PersistentVolumeClaim, owner: Owner) -> tuple[str, Place]:
    """The object that gives the claim its class, and that field. The ref is empty if there is none to edit."""
    if claim.origin:
        return claim.ref, Place(claim.origin, ("spec", "storageClassName"))
    if isinstance(owner.written, Workload):
        for position, template in enumerate(owner.written.spec.volume_claim_templates):
            if claim.name == f"{template.metadata.name}-{owner.pod.name}":
                path = ("spec", "volumeClaimTemplates", position, "spec", "storageClassName")
                return owner.ref, Place(owner.written.origin, path)
    for position, volume in enumerate(owner.spec.volumes):
        if volume.ephemeral and claim.name == f"{owner.pod.name}-{volume.name}" and owner.editable:
            inner = ("ephemeral", "volumeClaimTemplate", "spec", "storageClassName")
            return owner.ref, owner.place(("volumes", position, *inner))
    return "", owner.place()
