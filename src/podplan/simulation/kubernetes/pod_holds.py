"""Readiness gates and finalizers. Some other controller must act on each, and only the live pods show if one does."""

from podplan.cluster.live_pod import LivePod
from podplan.objects.caveats import Unknown
from podplan.objects.pod import Pod
from podplan.objects.pod_lifecycle import JOB_TRACKING, known_gate
from podplan.objects.times import parse_time
from podplan.simulation.engine.api_server import ApiServer
from podplan.simulation.engine.start import Start

# Seconds past a pod's deadline after which its finalizers count as stuck.
_OVERDUE = 300.0


def note_gates(pod: LivePod, api: ApiServer) -> None:
    """Say what it rests on that this pod turns ready."""
    for gate in (each.condition_type for each in pod.template.spec.readiness_gates):
        if gate in _passed_gates(api.start):
            api.note_assumption("A new pod passes its readiness gates, as the live pods have.")
        elif keeper := known_gate(gate)[1]:
            api.note_assumption(f"A readiness gate is set by {keeper}, although no ready pod has it yet.")
        else:
            summary = (
                f"No ready pod has the readiness gate {gate}. Unless a controller sets it, no pod with it is ready."
            )
            api.note_unknown(Unknown(summary, (api.owners.workload_of(pod),), id="readiness-gate"))


def note_finalizers(pod: LivePod, api: ApiServer) -> None:
    """Say what it rests on that this pod goes, if a drain or its controller waits for that."""
    finalizers = [each for each in pod.found.metadata.finalizers if each != JOB_TRACKING] if pod.found else []
    if not finalizers:
        return
    controller, nodes = api.owners.controllers.get(pod.owner), api.state.nodes
    cordoned = pod.node in nodes.row_of and nodes[pod.node].spec.unschedulable
    if controller and controller.interchangeable_pods and not cordoned:
        return
    workload = api.owners.workload_of(pod)
    for finalizer in finalizers:
        if holder := _stuck_finalizers(api.start).get(finalizer):
            summary = f"A finalizer may keep a deleted pod from going: {holder} has the same one, and is overdue."
            api.note_unknown(Unknown(summary, (workload,), id="finalizer"))
        else:
            api.note_assumption(f"The finalizers on the pods of {workload} are removed once they have stopped.")


def _passed_gates(start: Start) -> set[str]:
    ready = (pod.template.spec for pod in start.state.all_pods() if pod.ready)
    gates = (gate.condition_type for spec in ready for gate in spec.readiness_gates)
    return start.memo.once("passed gates", lambda: set(gates))


def _stuck_finalizers(start: Start) -> dict[str, str]:
    """By finalizer, a pod that has it and is long overdue on a node that answers."""
    return start.memo.once(
        "stuck finalizers",
        lambda: {
            finalizer: pod.ref
            for pod in start.facts.inventory.all(Pod)
            if (deadline := pod.metadata.deletion_timestamp) and pod.spec.node_name not in start.dead
            if start.now - parse_time(deadline) > _OVERDUE
            for finalizer in pod.metadata.finalizers
        },
    )
