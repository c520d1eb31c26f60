"""Which pods a ReplicaSet deletes first. Zones play no part, and the per-node count is taken once a pass.

Upstream: pkg/controller/controller_utils.go, ActivePodsWithRanks.
"""

import re
from collections import Counter
from itertools import permutations

from podplan.cluster.choices import Chance
from podplan.cluster.live_pod import LivePod, pod_equivalence_key
from podplan.objects import labels
from podplan.simulation.controllers.base import ControllerContext

# Ages are compared by their binary logarithm, so for young pods it matters how soon after the reading the command runs.
_LAGS = (1.5, 0.5, 3.0, 6.0)
_YOUNG = 60.0
# Among more tied pods than this, the finer rules are left to chance.
_MOST_COMPARED = 40
# Go sorts up to this many by insertion.
_MOST_INSERTED = 12


def pods_to_delete(
    active: list[LivePod], count: int, related: list[LivePod], world: ControllerContext
) -> list[LivePod]:
    """`related` are the pods of all the sets of the same owner."""
    if count >= len(active):
        return active
    order = _Order(active, related, world)
    doomed: list[LivePod] = []
    by_rank: dict[tuple[int, ...], list[LivePod]] = {}
    for pod in active:
        by_rank.setdefault(order.rank(pod), []).append(pod)
    for tied in map(by_rank.__getitem__, sorted(by_rank)):
        if len(tied) <= count - len(doomed):
            doomed += tied
            continue
        if order.is_inconsistent(tied):
            doomed += order.by_insertion(world.choices.shuffled(tied))[: count - len(doomed)]
        while len(doomed) < count:
            doomed.append(_by_chance(order.first_of(tied), doomed, world))
            tied = [pod for pod in tied if pod is not doomed[-1]]
        break
    return doomed


class _Order:
    def __init__(self, active: list[LivePod], related: list[LivePod], world: ControllerContext) -> None:
        self._release, self._now = world.state.release, world.clock.now
        seconds = {int(pod.ready_since) for pod in active if pod.ready and pod.found}
        if self._release.logarithmic_scale_down and len(seconds) > 1 and world.clock.began - max(seconds) < _YOUNG:
            self._now += world.choices.one_of(Chance.ORDER, _LAGS)
        self._pods_by_node = Counter(pod.node for pod in related if not pod.terminating)

    def rank(self, pod: LivePod) -> tuple[int, ...]:
        """Lowest first: unplaced, not running, not ready, cheap to delete, on a crowded node, only just ready."""
        cost = _deletion_cost(pod) if self._release.deletion_cost else 0
        running = pod.started is not None and (pod.ready or pod.found is not None)
        ready_for = self._age(pod.ready_since) if pod.ready else 0
        return bool(pod.node), running, pod.ready, cost, -self._pods_by_node[pod.node], ready_for

    def first_of(self, tied: list[LivePod]) -> list[LivePod]:
        """Return those of these pods of equal rank that no other must go before."""
        if len(tied) > _MOST_COMPARED or len({(int(p.ready_since), int(p.created), _restarts(p)) for p in tied}) == 1:
            return tied
        return [pod for pod in tied if not any(self._goes_before(other, pod) for other in tied)] or tied

    def is_inconsistent(self, tied: list[LivePod]) -> bool:
        """Whether two of them count as equal, although a third goes after one and before the other."""
        if len(tied) > _MOST_INSERTED or len({(int(pod.ready_since), int(pod.created)) for pod in tied}) == 1:
            return False
        before = {(one.id, other.id) for one, other in permutations(tied, 2) if self._goes_before(one, other)}
        chains = ((first, last) for first, middle in before for start, last in before if start == middle)
        return any(each not in before and each[::-1] not in before for each in chains)

    def by_insertion(self, pods: list[LivePod]) -> list[LivePod]:
        """Sort as the controller does. Where its comparison is inconsistent, the order that they came in shows."""
        done: list[LivePod] = []
        for pod in pods:
            place = len(done)
            while place and self._goes_before(pod, done[place - 1]):
                place -= 1
            done.insert(place, pod)
        return done

    def _goes_before(self, one: LivePod, other: LivePod) -> bool:
        """A new pod's uid is not known, so it may go either way."""
        lower_uid = bool(one.found and other.found and one.found.metadata.uid < other.found.metadata.uid)
        if one.ready and int(one.ready_since) != int(other.ready_since):
            return lower_uid
        if _restarts(one) != _restarts(other):
            return _restarts(one) > _restarts(other)
        if int(one.created) == int(other.created):
            return False
        own_age, other_age = self._age(one.created), self._age(other.created)
        return lower_uid if own_age == other_age else own_age < other_age

    def _age(self, since: float) -> int:
        nanoseconds = max(0, int((self._now - int(since)) * 1e9))
        return nanoseconds.bit_length() if self._release.logarithmic_scale_down else -int(since)


def _by_chance(pods: list[LivePod], doomed: list[LivePod], world: ControllerContext) -> LivePod:
    def equivalence_key(index: int) -> object:
        return pod_equivalence_key(pods[index]), pods[index].node

    def empties_a_zone(index: int) -> int:
        nodes = world.state.nodes
        zones = [nodes[pod.node].zone for pod in (pods[index], *doomed) if pod.node in nodes.row_of]
        return zones.count(zones[0]) if zones else 0

    index = world.choices.pick(Chance.VICTIM, len(pods), None, equivalence_key, empties_a_zone) if len(pods) > 1 else 0
    return pods[index]


def _deletion_cost(pod: LivePod) -> int:
    text = pod.annotations.get(labels.DELETION_COST)
    return int(text) if text and re.fullmatch(r"-?[0-9]{1,10}", text) else 0


def _restarts(pod: LivePod) -> int:
    return max((each.restart_count for each in pod.found.status.container_statuses), default=0) if pod.found else 0
