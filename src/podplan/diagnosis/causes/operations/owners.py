"""Finds the objects that a user would change: a pod's workload, its HPA, and the field to point at."""

from podplan.cluster.live_pod import LivePod
from podplan.diagnosis.model import Place
from podplan.diagnosis.scene import Scene
from podplan.objects.meta import KubeObject, owner_ref
from podplan.objects.refs import parse_ref
from podplan.objects.workloads import HorizontalPodAutoscaler, Workload
from podplan.simulation.operations.apply import Apply

POD_SPEC = ("spec", "template", "spec")


def place_in(obj: KubeObject | None, *path: str | int) -> Place | None:
    return Place(obj.origin, path) if obj else None


def place_in_pod_spec(pod: LivePod, scene: Scene, *path: str | int) -> Place | None:
    if workload := scene.workload(scene.workload_of(pod)):
        return place_in(workload, *POD_SPEC, *path)
    return place_in(pod.found, "spec", *path)


def operator_of(obj: KubeObject | None) -> str:
    """The custom resource that manages the object, and would undo an edit to it."""
    owner = obj.metadata.controller if obj else None
    ref = owner_ref(owner, obj.namespace) if obj and owner else ""
    return ref if parse_ref(ref).is_custom else ""


def editable(ref: str, scene: Scene) -> Workload | None:
    workload = scene.workload(ref)
    return workload if workload and workload.origin and not operator_of(workload) else None


def in_manifests(ref: str, scene: Scene) -> bool:
    """Whether the object comes with a step, so that nothing can be done to it before the rehearsal."""
    applies = (step.operation for step in scene.rehearsal.steps if isinstance(step.operation, Apply))
    return any(obj.ref == ref for each in applies for obj in each.objects)


def hpa_of(ref: str, scene: Scene) -> HorizontalPodAutoscaler | None:
    for hpa in scene.state.inventory.all(HorizontalPodAutoscaler):
        if hpa.target == ref:
            return hpa
    return None


def live_pods(ref: str, scene: Scene) -> list[LivePod]:
    return [pod for pod in scene.world.owners.pods_of(ref, scene.state) if not pod.terminating]


def replicas_of(ref: str, scene: Scene) -> int:
    owners = scene.world.owners
    if ref in owners.controllers:
        return owners.controllers[ref].replicas
    return sum(owners.controllers[each].replicas for each in owners.children.get(ref, ())) or len(live_pods(ref, scene))
