"""The pod rules, in the order in which they are asked.

Each says that a pod needs no other node, that it can move, or why it holds its node. The scale-down planner calls
`judge_pods` for each node that it might empty.

Upstream: simulator/drainability/rules/rules.go.
"""

from podplan.autoscaler.scale_down.evidence import Unremovable
from podplan.autoscaler.scale_down.rules import controller, left_behind, local_storage, permission
from podplan.autoscaler.scale_down.rules.context import SAFE_TO_EVICT, Context, Pass, Rule
from podplan.autoscaler.templates.daemons import DAEMON_ANNOTATION
from podplan.cluster.live_pod import LivePod
from podplan.objects import labels

RULES: tuple[Rule, ...] = (
    left_behind.mirror,
    left_behind.long_terminating,
    controller.controller_exists,
    left_behind.daemon,
    permission.safe_to_evict,
    controller.replicated,
    permission.system_pod,
    permission.not_safe_to_evict,
    local_storage.local_storage,
    permission.budget_left,
)
_ANNOTATIONS = frozenset({labels.MIRROR_POD, DAEMON_ANNOTATION, SAFE_TO_EVICT, local_storage.SAFE_VOLUMES})


def judge_pods(node: str, context: Context) -> tuple[list[LivePod], list[Unremovable]]:
    """The pods that need another node, and every objection; the real autoscaler stops at the first."""
    moving: list[LivePod] = []
    objections: list[Unremovable] = []
    for pod in context.state.pods_on(node):
        like_its_siblings = not pod.terminating and _ANNOTATIONS.isdisjoint(pod.annotations)
        moves = context.harmless.get(pod.template) if like_its_siblings else None
        if moves is None:
            moves, own = _judge(pod, context)
            objections += own
            if like_its_siblings and not own and pod.namespace != "kube-system" and not context.budgets(pod):
                context.harmless[pod.template] = moves
        if moves:
            moving.append(pod)
    return moving, objections


def _judge(pod: LivePod, context: Context) -> tuple[bool, list[Unremovable]]:
    objections = []
    for rule in RULES:
        verdict = rule(pod, context)
        if isinstance(verdict, Unremovable):
            objections.append(verdict)
        elif verdict:
            return verdict is Pass.MOVABLE, objections
    return True, objections
