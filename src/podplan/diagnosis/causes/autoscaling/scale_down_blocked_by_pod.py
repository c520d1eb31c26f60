"""The autoscaler will not evict a pod, and so keeps its node."""

from podplan.autoscaler.scale_down.evidence import Reason, Unremovable
from podplan.autoscaler.scale_down.rules.context import SAFE_TO_EVICT
from podplan.autoscaler.scale_down.rules.local_storage import SAFE_VOLUMES
from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.remedies.autoscaler_flags import set_flags
from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.remedies.budgets import allow_one_down, budget_for
from podplan.diagnosis.remedies.edit_target import PodTarget
from podplan.diagnosis.scene import Scene
from podplan.objects.phrases import agreeing, listed, named
from podplan.objects.policies import PodDisruptionBudget
from podplan.objects.refs import parse_ref
from podplan.objects.workloads import Workload
from podplan.simulation.addons.cluster_autoscaler.concerns import NodesKept

_FLAGS = {
    Reason.LOCAL_STORAGE: "--skip-nodes-with-local-storage=false",
    Reason.SYSTEM_POD: "--skip-nodes-with-system-pods=false",
}
_REASONS = {
    Reason.NOT_SAFE_TO_EVICT: "it is annotated safe-to-evict={}",
    Reason.NO_CONTROLLER: "it has no controller that the autoscaler knows",
    Reason.CONTROLLER_GONE: "its controller does not exist",
    Reason.TOO_FEW_REPLICAS: "it has fewer replicas than --min-replica-count",
    Reason.SYSTEM_POD: "it is in kube-system without a disruption budget",
    Reason.LOCAL_STORAGE: "it has local storage ({})",
    Reason.BUDGET_SPENT: "{} allows no disruption",
}
_COSTS = {
    Reason.LOCAL_STORAGE: "What a pod keeps in those volumes is lost when it moves.",
    Reason.NO_CONTROLLER: "Nothing may create the pod again once it is evicted.",
    Reason.NOT_SAFE_TO_EVICT: "Someone opted out, perhaps for a reason.",
}


class BlockedByPod(Cause, frozen=True):
    id = "scale-down-blocked-by-pod"
    title = "A pod keeps the autoscaler from removing its node"

    nodes: tuple[str, ...]
    # Those that nothing else holds.
    alone: tuple[str, ...]
    # Each with the volumes, budget or controller that it is about.
    reasons: tuple[tuple[Reason, tuple[str, ...]], ...]

    def describe(self) -> str:
        reasons = [
            _REASONS[reason].format(listed(named(each) if parse_ref(each).name else each for each in subjects))
            for reason, subjects in self.reasons
        ]
        text = f"{named(self.subject)} keeps {listed(self.nodes)} from being scaled down: {listed(reasons)}."
        if len(self.alone) == len(self.nodes):
            return f"{text} No other pod holds {agreeing(len(self.nodes), 'that node', 'those nodes')}."
        return f"{text} Other pods hold {listed(node for node in self.nodes if node not in self.alone)} too."


def detect_blocking_pods(symptom: NodesKept, blockers: list[Unremovable], scene: Scene) -> Link:
    first = blockers[0].pod
    assert first is not None
    target, by_reason = PodTarget.of(first, scene), {blocker.reason: blocker for blocker in blockers}
    reasons = tuple((reason, blocker.subjects) for reason, blocker in by_reason.items())
    remedies = [remedy for blocker in by_reason.values() for remedy in _remedies(blocker, target, scene)]
    cause = BlockedByPod(symptom.nodes, symptom.alone, reasons, subject=symptom.subject)
    by_hand = Remedy(f"Drain {listed(symptom.nodes)} by hand", harm=Harm.DOWNTIME)
    return Link(cause, target.location(), remedies or [by_hand])


def _remedies(blocker: Unremovable, target: PodTarget, scene: Scene) -> list[Remedy]:
    setup, reason = scene.autoscaler, blocker.reason
    remedies: list[Remedy] = []
    if reason is Reason.BUDGET_SPENT:
        budgets = map(scene.state.inventory.find, blocker.subjects)
        return [allow_one_down(each) for each in budgets if isinstance(each, PodDisruptionBudget)]
    if reason is Reason.LOCAL_STORAGE and setup.release.listed_volumes_are_safe:
        listed = filter(None, (target.pod.annotations.get(SAFE_VOLUMES), *blocker.subjects))
        remedies.append(_marked(target, SAFE_VOLUMES, ",".join(listed), reason))
    elif reason is Reason.SYSTEM_POD and isinstance(target.written, Workload):
        summary = f"Give {named(target.ref)} a disruption budget with maxUnavailable 1"
        remedies.append(Remedy(summary, created=(budget_for(target.written, scene),)))
    elif reason not in (Reason.CONTROLLER_GONE, Reason.TOO_FEW_REPLICAS):
        remedies.append(_marked(target, SAFE_TO_EVICT, "true", reason))
    group = setup.group_of(scene.state.nodes[target.pod.node])
    if group and reason in _FLAGS:
        remedies += set_flags([_FLAGS[reason]], group, scene, "It applies to every such pod in the cluster.")
    return remedies


def _marked(target: PodTarget, key: str, value: str, reason: Reason) -> Remedy:
    pods = "" if parse_ref(target.ref).is_pod else "the pods of "
    summary = f"Annotate {pods}{named(target.ref)} with {key}={value}"
    costs = (_COSTS[reason],) if reason in _COSTS else ()
    return Remedy(summary, harm=Harm.MINOR, costs=costs, edits=target.annotate_pods(key, value))
