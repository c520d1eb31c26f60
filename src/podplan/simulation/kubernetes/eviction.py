"""The disruption controller's view of each budget, and the eviction API.

Upstream: pkg/controller/disruption/disruption.go and pkg/registry/core/pod/storage/eviction.go.
"""

from collections.abc import Hashable
from enum import Enum, auto
from operator import attrgetter
from typing import NamedTuple

from podplan.cluster.choices import Chance
from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.objects.caveats import Unknown
from podplan.objects.policies import PodDisruptionBudget
from podplan.objects.workloads import scaled
from podplan.simulation.controllers.owners import Owners
from podplan.simulation.engine.api_server import ApiServer
from podplan.simulation.kubernetes.expected_pods import expected_pods
from podplan.simulation.kubernetes.webhooks import Webhooks

# The odds that an eviction collides, or not, with one that spent from the same budget a moment ago.
_COLLISION_ODDS = (0.9, 0.1)


class PdbStatus(NamedTuple):
    pods: list[LivePod]
    expected: int
    desired: int
    healthy: int
    # Owners whose scale the budget needs: those that have none, and those whose scale the input does not show.
    unscalable: list[str]
    guessed: list[str]

    @property
    def allowed(self) -> int:
        return max(0, self.healthy - self.desired) if self.expected and not self.unscalable else 0


class Answer(Enum):
    EVICTED = auto()
    COLLIDED = auto()
    TOO_MANY_REQUESTS = auto()
    SERVER_ERROR = auto()


def pdb_status(budget: PodDisruptionBudget, state: ClusterState, owners: Owners) -> PdbStatus:
    spec = budget.spec
    pods = state.pods_in(state.catalog.selected_by(budget))
    pods.sort(key=attrgetter("id"))
    healthy = len([pod for pod in pods if pod.ready and not pod.terminating])
    if isinstance(spec.min_available, int):
        return PdbStatus(pods, len(pods), spec.min_available, healthy, [], [])
    expected, unscalable, guessed = expected_pods(budget, pods, state, owners)
    if spec.max_unavailable is None and spec.min_available is None:
        expected = 0
    return PdbStatus(pods, expected, desired_healthy(budget, expected), healthy, unscalable, guessed)


def desired_healthy(budget: PodDisruptionBudget, expected: int) -> int:
    """Return how many of `expected` pods the budget keeps healthy. Percentages round up."""
    if budget.spec.max_unavailable is not None:
        return max(0, expected - scaled(budget.spec.max_unavailable, expected, round_up=True))
    return scaled(budget.spec.min_available or 0, expected, round_up=True)


class EvictionApi:
    def __init__(self, api: ApiServer, webhooks: Webhooks) -> None:
        self._api = api
        self._webhooks = webhooks
        self._last_spent: dict[str, float] = {}

    def covering(self, pod: LivePod) -> list[PodDisruptionBudget]:
        return self._api.state.store.selecting(PodDisruptionBudget, pod.template)

    def pdb_status(self, budget: PodDisruptionBudget) -> PdbStatus:
        found = pdb_status(budget, self._api.state, self._api.owners)
        if found.guessed:
            lack = f"{budget.ref} needs the scale of an owner that podplan cannot read"
            remedy = "Add that owner, or the budget with its status, to the input."
            self._api.note_unknown(
                Unknown(f"{lack}; its pods were counted instead.", (budget.ref, *found.guessed), remedy, "owner-scale")
            )
        return found

    def allowance(self, budget: PodDisruptionBudget) -> int:
        return self.pdb_status(budget).allowed

    def evict(self, pod: LivePod, grace: float | None = None) -> Answer:
        api = self._api
        api.kinds_read.add(PodDisruptionBudget)
        if self._webhooks.eviction_refusal(pod):
            return Answer.SERVER_ERROR
        self._webhooks.note_eviction(pod)
        # A pod that was placed just now is still in the Pending phase, which no budget protects.
        starting = pod.started is None or (not pod.ready and pod.started == api.clock.now and not self._ran(pod))
        budgets = [] if pod.terminating or starting else self.covering(pod)
        if len(budgets) > 1:
            return Answer.SERVER_ERROR
        for budget in budgets:
            found = self.pdb_status(budget)
            policy = api.state.release.unhealthy_pod_eviction_policy and budget.spec.unhealthy_pod_eviction_policy
            if not pod.ready and (found.healthy >= found.desired > 0 or policy == "AlwaysAllow"):
                break
            if not found.allowed:
                return Answer.TOO_MANY_REQUESTS
            just_spent = self._last_spent.get(budget.ref) == api.clock.now
            if just_spent and not api.choices.pick(Chance.ORDER, 2, _COLLISION_ODDS):
                return Answer.COLLIDED
            self._last_spent[budget.ref] = api.clock.now
        api.delete_pod(pod, "Evicted", grace)
        return Answer.EVICTED

    def _ran(self, pod: LivePod) -> bool:
        """Whether it was running when the cluster was read."""
        before = self._api.start.state.pods[pod.id : pod.id + 1]
        return any(each and each.started is not None for each in before)

    def fingerprint(self) -> Hashable:
        return frozenset(ref for ref, time in self._last_spent.items() if time == self._api.clock.now)
