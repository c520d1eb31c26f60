"""The storage that a described cluster is taken to have: zonal disks, made when a pod first needs one."""

from collections.abc import Iterator

from podplan.objects import labels
from podplan.objects.caveats import Assumption
from podplan.objects.inventory import Inventory
from podplan.objects.meta import ObjectMeta
from podplan.objects.storage import ClaimSpec, PersistentVolume, PersistentVolumeClaim, StorageClass
from podplan.objects.workloads import Workload

_PROVISIONER = "zonal-disks.podplan.dev"
_DEFAULT_CLASS = "default"


def add_usual_storage(inventory: Inventory, manifests: Inventory) -> None:
    """Add a StorageClass for each that the manifests' claims need, with an assumption."""
    brought = manifests.all(StorageClass)
    has_default = any(each.metadata.annotations.get(key) == "true" for each in brought for key in labels.DEFAULT_CLASS)
    # An empty name asks for a volume that exists already.
    wanted = {spec.storage_class_name for spec in _claims(manifests) if not spec.volume_name} - {""}
    wanted -= {each.class_name for each in manifests.all(PersistentVolume)}
    # Manifests that bring classes describe the storage, so a name that they lack is a mistake.
    if brought:
        wanted &= {None}
    if has_default:
        wanted.discard(None)
    for name in sorted(wanted, key=lambda name: (name is None, name)):
        marks = {labels.DEFAULT_CLASS[0]: "true"} if name is None else {}
        metadata = ObjectMeta(name=name or _DEFAULT_CLASS, annotations=marks)
        inventory.add(
            StorageClass(
                "storage.k8s.io/v1", metadata, provisioner=_PROVISIONER, volume_binding_mode="WaitForFirstConsumer"
            )
        )
        which = f"The StorageClass {name}" if name else "The default StorageClass"
        inventory.assumptions.append(Assumption(f"{which} gives zonal disks, made where a pod first lands.", "-f"))


def _claims(manifests: Inventory) -> Iterator[ClaimSpec]:
    for obj in manifests:
        if isinstance(obj, PersistentVolumeClaim):
            yield obj.spec
        elif isinstance(obj, Workload):
            yield from (each.spec for each in obj.spec.volume_claim_templates)
            volumes = obj.spec.template.spec.volumes
            yield from (each.ephemeral.volume_claim_template.spec for each in volumes if each.ephemeral)
