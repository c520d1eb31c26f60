"""The pod rules, in the order in which they are asked."""

from podplan.autoscaler.scale_down.evidence import Stay
from podplan.autoscaler.scale_down.rules import annotation, budget, controller, left_behind, local_storage, system
from podplan.autoscaler.scale_down.rules.context import Context, Pass, Rule
from podplan.cluster.live_pod import LivePod

RULES: tuple[Rule, ...] = (
    left_behind.mirror,
    left_behind.long_terminating,
    controller.controller_exists,
    left_behind.daemon,
    annotation.safe_to_evict,
    controller.replicated,
    system.system_pod,
    annotation.not_safe_to_evict,
    local_storage.local_storage,
    budget.budget_left,
)


def judge_pods(node: str, context: Context) -> tuple[list[LivePod], list[Stay]]:
    """The pods that need another node, and every objection; the real autoscaler stops at the first."""
    moving, objections = [], []
    for pod in context.state.pods_on(node):
        verdict = None
        for rule in RULES:
            verdict = rule(pod, context)
            if isinstance(verdict, Stay):
                objections.append(verdict)
            elif verdict:
                break
        if verdict is not Pass.LEFT_BEHIND:
            moving.append(pod)
    return moving, objections
