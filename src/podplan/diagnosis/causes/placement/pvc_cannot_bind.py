"""A claim gets no volume, whichever node is tried."""

from difflib import get_close_matches
from typing import Literal

from podplan.cluster.state import ClusterState
from podplan.cluster.volumes import claim_size
from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.causes.placement.blockage import Blockage
from podplan.diagnosis.location import Location
from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.remedies.edit_target import PodTarget
from podplan.objects import labels
from podplan.objects.edits import Edit
from podplan.objects.origin import FieldPath
from podplan.objects.phrases import named, quantity
from podplan.objects.refs import make_ref
from podplan.objects.storage import PersistentVolumeClaim, StorageClass
from podplan.objects.workloads import Workload
from podplan.scheduler.evidence import ClaimUnusable, NoVolume

Lack = Literal["claim", "deleted", "its-volume", "default-class", "class", "volume", "capacity", "provisioner"]
_MOST_CLASSES = 3
# What is wrong with the claim, and what the user has to supply.
_LACKS = {
    "claim": ("is not among the claims of its namespace", "Create the claim {claim}"),
    "deleted": ("is being deleted", "Let the deletion of {claim} finish, and create it again"),
    "its-volume": ("names the volume {volume}, which is missing or not bound to it", "Restore the volume {volume}"),
    "default-class": ("names no storage class, and there is no default", "Install a default storage class"),
    "class": ("names the storage class {cls}, which is not in the cluster", "Create the storage class {cls}"),
    "volume": ("needs a volume of {size} made by hand, and no free one matches", "Create a matching volume of {size}"),
    "capacity": (
        "needs {size}, which class {cls} cannot supply where the pod may run",
        "Give class {cls} more capacity, or wider allowedTopologies",
    ),
    "provisioner": (
        "is still unbound although class {cls} should provision it",
        "Check the events of {claim}, and the provisioner of class {cls}",
    ),
}


class ClaimCannotBind(Cause, frozen=True):
    id = "pvc-cannot-bind"
    title = "A volume claim is missing or cannot bind"

    claim: str
    lack: Lack
    storage_class: str = ""
    volume: str = ""
    size: int = 0

    def describe(self) -> str:
        problem = _filled(_LACKS[self.lack][0], self)
        futile = "" if self.lack == "capacity" else " More nodes do not help."
        return f"The claim {self.claim} of {named(self.subject)} {problem}.{futile}"


def detect_unbound_claim(blockage: Blockage, nodes: list[str]) -> list[Link]:
    target, state = blockage.target, blockage.scene.state
    unusable = blockage.evidence(nodes, ClaimUnusable)
    name = (unusable[0] if unusable else blockage.evidence(nodes, NoVolume)[0]).claim
    claim = state.inventory.get(PersistentVolumeClaim, name, blockage.pod.namespace)
    if claim is None:
        return [_missing_claim(name, target, state)]
    lack = _lack(claim, state, waits=not unusable)
    cause = ClaimCannotBind(name, lack, claim.class_name, claim.spec.volume_name, claim_size(claim), subject=target.ref)
    ref, location = _written_claim(claim, target)
    remedies: list[Remedy] = []
    if lack in ("default-class", "class", "volume"):
        classes = [each.name for each in state.inventory.all(StorageClass) if each.provisions][:_MOST_CLASSES]
        remedies += [_use_class(name, each, ref, location.path) for each in classes]
        if lack == "default-class" and classes:
            remedies.append(_make_default(classes[0]))
    return [Link(cause, location, [*remedies, Remedy(_filled(_LACKS[cause.lack][1], cause))])]


def _missing_claim(name: str, target: PodTarget, state: ClusterState) -> Link:
    cause = ClaimCannotBind(name, "claim", subject=target.ref)
    path: FieldPath | None = None
    for position, volume in enumerate(target.spec.volumes):
        if volume.persistent_volume_claim and volume.persistent_volume_claim.claim_name == name:
            path = ("volumes", position, "persistentVolumeClaim", "claimName")
    claims = state.inventory.all(PersistentVolumeClaim)
    others = [each.name for each in claims if each.namespace == target.pod.namespace]
    # A claim that differs in its number belongs to another replica.
    alike = [each for each in get_close_matches(name, others, 1, 0.8) if not each[-1].isdigit()]
    remedies = [
        Remedy(f"Mount the existing claim {each}, if that is the one that was meant", edits=target.edit(path, each))
        for each in alike
    ]
    return Link(cause, target.location(path), [*remedies, Remedy(_filled(_LACKS[cause.lack][1], cause))])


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


def _written_claim(claim: PersistentVolumeClaim, target: PodTarget) -> tuple[str, Location]:
    """Find the object that gives the claim its class, and that field. The ref is empty if there is none to edit."""
    if claim.origin:
        return claim.ref, Location(claim.origin, ("spec", "storageClassName"))
    if isinstance(target.written, Workload):
        for position, template in enumerate(target.written.spec.volume_claim_templates):
            if claim.name == f"{template.metadata.name}-{target.pod.name}":
                path = ("spec", "volumeClaimTemplates", position, "spec", "storageClassName")
                return target.ref, Location(target.written.origin, path)
    for position, volume in enumerate(target.spec.volumes):
        if volume.ephemeral and claim.name == f"{target.pod.name}-{volume.name}" and target.editable:
            inner = ("ephemeral", "volumeClaimTemplate", "spec", "storageClassName")
            return target.ref, target.location(("volumes", position, *inner))
    return "", target.location()


def _filled(text: str, cause: ClaimCannotBind) -> str:
    size = quantity("storage", cause.size)
    return text.format(claim=cause.claim, cls=cause.storage_class, volume=cause.volume, size=size)


def _use_class(claim: str, storage_class: str, ref: str, path: FieldPath) -> Remedy:
    summary = f"Set the storageClassName of {claim} to {storage_class}"
    cost = "A claim or a StatefulSet that is already in the cluster may have to be recreated to change its class."
    return Remedy(summary, costs=(cost,), edits=(Edit(ref, path, storage_class),) if ref else ())


def _make_default(storage_class: str) -> Remedy:
    ref = make_ref("StorageClass", "", storage_class)
    edit = Edit(ref, ("metadata", "annotations", labels.DEFAULT_CLASS[0]), "true")
    cost = "Every claim that names no class then gets this one."
    return Remedy(f"Make {storage_class} the default storage class", harm=Harm.MINOR, costs=(cost,), edits=(edit,))
