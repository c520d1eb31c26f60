"""Each of a pod's budgets must have a disruption left."""

from podplan.autoscaler.scale_down.evidence import Reason, Unremovable
from podplan.autoscaler.scale_down.rules.context import Context
from podplan.cluster.live_pod import LivePod


def budget_left(pod: LivePod, context: Context) -> Unremovable | None:
    spent = tuple(budget.ref for budget in context.budgets(pod) if context.disruptions_left(budget) < 1)
    return Unremovable(Reason.BUDGET_SPENT, pod, spent) if spent else None
