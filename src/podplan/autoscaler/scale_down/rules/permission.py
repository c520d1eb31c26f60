"""Whether a pod may be evicted: by its own annotation, and by its disruption budgets."""

from podplan.autoscaler.scale_down.evidence import Reason, Unremovable
from podplan.autoscaler.scale_down.rules.context import SAFE_TO_EVICT, Context, Pass
from podplan.cluster.live_pod import LivePod


def safe_to_evict(pod: LivePod, context: Context) -> Pass | None:
    return Pass.MOVABLE if pod.annotations.get(SAFE_TO_EVICT) == "true" else None


def not_safe_to_evict(pod: LivePod, context: Context) -> Unremovable | None:
    value = pod.annotations.get(SAFE_TO_EVICT)
    if value == "false" or (value == "on-completion" and context.setup.release.evict_on_completion):
        return Unremovable(Reason.NOT_SAFE_TO_EVICT, pod, (value,))
    return None


def system_pod(pod: LivePod, context: Context) -> Unremovable | None:
    """A pod in kube-system moves only under a disruption budget."""
    settings = context.setup.settings
    if pod.namespace != "kube-system" or not settings.skip_nodes_with_system_pods or context.budgets(pod):
        return None
    if not context.setup.release.system_pods_time_out:
        return Unremovable(Reason.SYSTEM_POD, pod)
    until = pod.created + settings.blocking_system_pod_distruption_timeout
    return Unremovable(Reason.SYSTEM_POD, pod, until=until) if context.now <= until else None


def budget_left(pod: LivePod, context: Context) -> Unremovable | None:
    """Each of a pod's budgets must have a disruption left."""
    spent = tuple(budget.ref for budget in context.budgets(pod) if context.disruptions_left(budget) < 1)
    return Unremovable(Reason.BUDGET_SPENT, pod, spent) if spent else None
