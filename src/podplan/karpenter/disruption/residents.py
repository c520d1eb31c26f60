"""What the pods on a node mean for its disruption: which must move, what that costs, and which of them forbid it.

Upstream: utils/pod/scheduling.go, utils/pdb/pdb.go and utils/disruption/disruption.go.
"""

import math
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.karpenter.releases import KarpenterRelease
from podplan.objects import labels
from podplan.objects.affinity import Toleration, untolerated
from podplan.objects.karpenter import DISRUPTED, DO_NOT_DISRUPT
from podplan.objects.node import Taint
from podplan.objects.policies import PodDisruptionBudget
from podplan.objects.times import parse_duration

DISRUPTED_TAINT = Taint(DISRUPTED, "", "NoSchedule")


class Residents(NamedTuple):
    # The pods that need another place if the node goes.
    movable: list[LivePod]
    # 1 for the node, and about 1 for each movable pod.
    cost: float
    # Each pod that is marked do-not-disrupt, with when that ends.
    protected: list[tuple[LivePod, float]]
    # Each pod that a drain would evict under some budget, with those budgets.
    budgeted: list[tuple[LivePod, list[PodDisruptionBudget]]]

    @property
    def is_empty(self) -> bool:
        return self.cost <= 1

    def free_to_leave(self, now: float, release: KarpenterRelease) -> list[LivePod]:
        """List the movable pods, less those that no eviction can ever reach: a node for them would wait in vain."""
        if not (self.protected or self.budgeted) or not release.skips_pods_that_cannot_leave:
            return self.movable
        held = {pod.id for pod, until in self.protected if until > now}
        held |= {pod.id for pod, budgets in self.budgeted if len(budgets) > 1 or _never_allows(budgets[0])}
        return [pod for pod in self.movable if pod.id not in held]


def residents_of(node: str, state: ClusterState, release: KarpenterRelease) -> Residents:
    pods = state.pods_on(node)
    running = [pod for pod in pods if not pod.terminating]
    # A StatefulSet makes its next pod only once the last has gone, so one that is terminating still needs a place.
    coming_back = [pod for pod in pods if not pod.terminating or labels.STATEFUL_POD_NAME in pod.template.labels]
    movable = [pod for pod in coming_back if not (pod.is_daemon or pod.is_mirror)]
    covered = ((pod, state.store.selecting(PodDisruptionBudget, pod.template)) for pod in running)
    return Residents(
        movable,
        1 + sum(map(_eviction_cost, movable)),
        [(pod, protected_until(pod, release)) for pod in running if DO_NOT_DISRUPT in pod.annotations],
        [(pod, budgets) for pod, budgets in covered if budgets and is_drained(pod)],
    )


def is_drained(pod: LivePod) -> bool:
    """Whether a drain removes the pod. One that tolerates the taint of a leaving node ends with the instance."""
    return not (pod.is_mirror or _tolerates_disruption(pod.template.spec.tolerations))


def protected_until(pod: LivePod, release: KarpenterRelease) -> float:
    value = pod.annotations.get(DO_NOT_DISRUPT, "")
    if value == "true":
        return math.inf
    if value and release.timed_do_not_disrupt:
        with suppress(ValueError):
            return parse_duration(value) + (math.inf if pod.started is None else pod.started)
    return -math.inf


def _eviction_cost(pod: LivePod) -> float:
    cost = 1 + pod.template.priority / 2**25
    if labels.DELETION_COST in pod.annotations:
        with suppress(ValueError):
            cost += int(pod.annotations[labels.DELETION_COST]) / 2**27
    return min(max(cost, 0.0), 10.0)


def _never_allows(budget: PodDisruptionBudget) -> bool:
    return budget.spec.max_unavailable in (0, "0%") or budget.spec.min_available == "100%"


@lru_cache(maxsize=1024)
def _tolerates_disruption(tolerations: tuple[Toleration, ...]) -> bool:
    return not untolerated((DISRUPTED_TAINT,), tolerations)
