"""What a pod rule may look at, and what it may answer."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto

from podplan.autoscaler.scale_down.evidence import Unremovable
from podplan.autoscaler.setup import AutoscalerSetup
from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.objects import labels
from podplan.objects.policies import PodDisruptionBudget

SAFE_TO_EVICT = labels.AUTOSCALER_PREFIX + "safe-to-evict"


class Pass(Enum):
    """No later rule is asked."""

    # The pod goes down with its node.
    LEFT_BEHIND = auto()
    MOVABLE = auto()


@dataclass
class Context:
    setup: AutoscalerSetup
    state: ClusterState
    now: float
    disruptions_allowed: Callable[[PodDisruptionBudget], int]
    # The templates whose pods no rule objects to, and whether such a pod needs another node.
    harmless: dict[Template, bool] = field(default_factory=dict)
    _left: dict[str, int] = field(default_factory=dict)

    def budgets(self, pod: LivePod) -> list[PodDisruptionBudget]:
        return self.state.store.selecting(PodDisruptionBudget, pod.template)

    def disruptions_left(self, budget: PodDisruptionBudget) -> int:
        if budget.ref not in self._left:
            self._left[budget.ref] = self.disruptions_allowed(budget)
        return self._left[budget.ref]

    def spend(self, pod: LivePod) -> None:
        for budget in self.budgets(pod):
            self._left[budget.ref] = self.disruptions_left(budget) - 1


# None leaves the pod to the next rule.
Rule = Callable[[LivePod, Context], Pass | Unremovable | None]
