"""Pods that will not go: stuck in Terminating, or left on a lost node that nothing evicts them from."""

from typing import ClassVar

from podplan.cluster.live_pod import LivePod
from podplan.diagnosis.causes.operations.owners import POD_SPEC, editable, place_in, place_in_pod_spec
from podplan.diagnosis.model import Cause, Link, Remedy
from podplan.diagnosis.scene import Scene
from podplan.objects import labels
from podplan.objects.admission import DEFAULT_TOLERATION_SECONDS
from podplan.objects.edits import Edit
from podplan.objects.node import Taint
from podplan.objects.times import parse_time
from podplan.simulation.operations.drain import Drain
from podplan.simulation.operations.nodes import TaintNodes
from podplan.simulation.operations.workloads import Delete

OUT_OF_SERVICE = f"{labels.OUT_OF_SERVICE}=nodeshutdown:NoExecute"
_UNREACHABLE = Taint(labels.UNREACHABLE, "", "NoExecute")
_PATIENCE = 60


class PodStuckTerminating(Cause, frozen=True):
    id: ClassVar[str] = "pod-stuck-terminating"

    pod: str
    node: str
    node_down: bool
    finalizers: tuple[str, ...]
    # Seconds past its deadline when the cluster was read; 0 if it got stuck in the rehearsal.
    overdue: float


class PodStranded(Cause, frozen=True):
    id: ClassVar[str] = "pod-stranded-on-lost-node"

    pod: str
    node: str
    # If not, so much is down that the node controller holds back its evictions.
    tolerates: bool


class RepairFinalizer(Remedy, frozen=True):
    finalizers: tuple[str, ...]


class MarkOutOfService(Remedy, frozen=True):
    harm: ClassVar[int] = 2

    node: str


class DeleteLostNode(Remedy, frozen=True):
    harm: ClassVar[int] = 2

    node: str


class SkipWaiting(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    seconds: int


class ForceDelete(Remedy, frozen=True):
    harm: ClassVar[int] = 3

    pod: str


class DropFinalizers(ForceDelete, frozen=True):
    pass


class LimitToleration(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    seconds: int


def why_still_there(pod: LivePod, scene: Scene, *, by_drain: bool = False) -> list[Link]:
    """Empty for a pod that is on its way out, or has no reason to be."""
    start, node_down = scene.rehearsal.start, pod.node in scene.world.dead
    if not pod.terminating:
        return _stranded(pod, scene) if node_down else []
    deadline = pod.found and pod.found.metadata.deletion_timestamp
    overdue = max(0.0, start.now - parse_time(deadline)) if deadline else 0.0
    if not (node_down or overdue):
        return []
    finalizers = pod.found.metadata.finalizers if pod.found else ()
    remedies: list[Remedy] = [RepairFinalizer(finalizers)] if finalizers else []
    remedies += _fence(pod.node, scene) if node_down else []
    drains = [step.operation for step in scene.rehearsal.steps if isinstance(step.operation, Drain)]
    if by_drain and drains:
        remedies.append(SkipWaiting(_PATIENCE, operation_fields={"skip_wait_for_delete_timeout": _PATIENCE}))
    deletion = (Delete(object=pod.ref, force=True),) if deadline else ()
    remedies.append((DropFinalizers if finalizers else ForceDelete)(pod.ref, operations=deletion))
    cause = PodStuckTerminating(pod.ref, pod.node, node_down, finalizers, overdue, subject=scene.workload_of(pod))
    field = "finalizers" if finalizers else "deletionTimestamp"
    return [Link(cause, place_in(pod.found, "metadata", field) if deadline else None, remedies)]


def _fence(node: str, scene: Scene) -> list[Remedy]:
    """A node that fails during the rehearsal cannot be dealt with before it, so for that one these are advice."""
    down_already = node in scene.rehearsal.start.dead
    deletion = DeleteLostNode(node, operations=(Delete(object=f"Node/{node}"),) if down_already else ())
    if not scene.state.release.out_of_service_taint:
        return [deletion]
    tainting = (TaintNodes(nodes=(node,), taint=OUT_OF_SERVICE),) if down_already else ()
    return [MarkOutOfService(node, operations=tainting), deletion]


def _stranded(pod: LivePod, scene: Scene) -> list[Link]:
    first = next((each for each in pod.template.spec.tolerations if each.tolerates(_UNREACHABLE)), None)
    tolerates = first is not None and first.toleration_seconds is None
    if not (tolerates or any(event.event == "EvictionsHalted" for event in scene.world.timeline)):
        return []
    ref, remedies = scene.workload_of(pod), _fence(pod.node, scene)
    if tolerates and (workload := editable(ref, scene)):
        written = workload.spec.template.spec.tolerations
        if first and first in written and first.key == labels.UNREACHABLE and first.effect == "NoExecute":
            path = (*POD_SPEC, "tolerations", written.index(first), "tolerationSeconds")
            edits = (Edit(ref, path, DEFAULT_TOLERATION_SECONDS),)
            remedies.insert(0, LimitToleration(DEFAULT_TOLERATION_SECONDS, edits=edits))
        else:
            remedies.insert(0, LimitToleration(DEFAULT_TOLERATION_SECONDS))
    place = place_in_pod_spec(pod, scene, "tolerations") if tolerates else None
    return [Link(PodStranded(pod.ref, pod.node, tolerates, subject=ref), place, remedies)]
