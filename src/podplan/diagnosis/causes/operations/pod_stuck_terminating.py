"""A pod never finishes terminating, and a drain, a StatefulSet or a rollout waits for it."""

from shlex import join

from podplan.cluster.live_pod import LivePod
from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.causes.operations.pod_stranded_on_lost_node import detect_stranded_pod
from podplan.diagnosis.location import location_in
from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.remedies.lost_nodes import fence_node
from podplan.diagnosis.scene import Scene
from podplan.objects.phrases import agreeing, listed, named
from podplan.objects.times import format_duration, parse_time
from podplan.simulation.operations.drain import Drain
from podplan.simulation.operations.workloads import Delete

_PATIENCE = 60


class PodStuckTerminating(Cause, frozen=True):
    id = "pod-stuck-terminating"
    title = "Something waits for a pod that never finishes terminating"

    pod: str
    node: str
    node_down: bool
    finalizers: tuple[str, ...]
    # Seconds past its deadline when the cluster was read; 0 if it got stuck in the rehearsal.
    overdue: float

    def describe(self) -> str:
        reasons = [f"{self.node} is down, so no kubelet confirms that it has stopped"] if self.node_down else []
        if self.finalizers:
            noun = agreeing(len(self.finalizers), "finalizer", "finalizers")
            reasons.append(f"it has the {noun} {listed(self.finalizers)}")
        late = f", {format_duration(self.overdue)} past its deadline" if self.overdue else ""
        why = "; ".join(reasons) or f"the kubelet on {self.node} has not stopped it"
        return f"{named(self.pod)} stays Terminating{late}: {why}."


def why_still_there(pod: LivePod, scene: Scene, *, by_drain: bool = False) -> list[Link]:
    """Find why a pod does not go. There is no cause if it is on its way out, or has no reason to be."""
    start, node_down = scene.rehearsal.start, pod.node in scene.world.dead
    if not pod.terminating:
        return detect_stranded_pod(pod, scene) if node_down else []
    deadline = pod.found and pod.found.metadata.deletion_timestamp
    overdue = max(0.0, start.now - parse_time(deadline)) if deadline else 0.0
    if not (node_down or overdue):
        return []
    finalizers = pod.found.metadata.finalizers if pod.found else ()
    remedies = [Remedy(f"Repair the controller that should remove {listed(finalizers)}")] if finalizers else []
    remedies += fence_node(pod.node, scene) if node_down else []
    if by_drain and scene.operations(Drain):
        summary = f"Drain with --skip-wait-for-delete-timeout={_PATIENCE}"
        cost = "The drain ends, but the pod is still there."
        fields = {"skip_wait_for_delete_timeout": _PATIENCE}
        remedies.append(Remedy(summary, harm=Harm.MINOR, costs=(cost,), operation_fields=fields))
    deletion = (Delete(object=pod.ref, force=True),) if deadline else ()
    remedies.append(_remove_by_force(pod, finalizers, deletion))
    cause = PodStuckTerminating(pod.ref, pod.node, node_down, finalizers, overdue, subject=scene.workload_of(pod))
    field = "finalizers" if finalizers else "deletionTimestamp"
    return [Link(cause, location_in(pod.found, "metadata", field) if deadline else None, remedies)]


def _remove_by_force(pod: LivePod, finalizers: tuple[str, ...], deletion: tuple[Delete, ...]) -> Remedy:
    if finalizers:
        summary = f"Remove the finalizers of {named(pod.ref)}"
        cost = "Whatever the finalizers were to clean up is left behind."
        words = ["patch", "pod", pod.name, "--type=merge", "-p", '{"metadata":{"finalizers":null}}']
    else:
        summary = f"Force-delete {named(pod.ref)}"
        cost = "If the pod is still running, two copies run at once."
        words = ["delete", "pod", pod.name, "--force", "--grace-period=0"]
    command = join(["kubectl", "-n", pod.namespace, *words])
    return Remedy(summary, harm=Harm.DATA_LOSS, costs=(cost,), command=command, operations=deletion)
