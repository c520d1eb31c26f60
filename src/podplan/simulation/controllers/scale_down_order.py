"""Which pods a ReplicaSet deletes first. Zones play no part, and the per-node count is taken once a pass.

Upstream: pkg/controller/controller_utils.go, ActivePodsWithRanks.
"""

import re
from collections import Counter
from itertools import groupby

from podplan.cluster.choices import Chance
from podplan.cluster.live_pod import LivePod, pod_equivalence_key
from podplan.objects import labels
from podplan.simulation.controllers.base import ControllerContext

# Ages are compared by their binary logarithm, so for young pods it matters how soon after the reading the command runs.
_LAGS = (1.5, 0.5, 3.0, 6.0)
_YOUNG = 60.0
# Among more tied pods than this, the finer rules are left to chance.
_MOST_COMPARED = 40


def pods_to_delete(
    active: list[LivePod], count: int, related: list[LivePod], world: ControllerContext
) -> list[LivePod]:
    if count >= len(active):
        return active
    release, now = world.state.release, world.clock.now
    seconds = {int(pod.ready_since) for pod in active if pod.ready and pod.found}
    if release.logarithmic_scale_down and len(seconds) > 1 and world.clock.began - max(seconds) < _YOUNG:
        now += world.choices.one_of(Chance.ORDER, _LAGS)
    crowd = Counter(pod.node for pod in related if not pod.terminating)

    def age(since: float) -> int:
        nanoseconds = max(0, int((now - int(since)) * 1e9))
        return nanoseconds.bit_length() if release.logarithmic_scale_down else -int(since)

    def rank(pod: LivePod) -> tuple[int, ...]:
        cost = _deletion_cost(pod) if release.deletion_cost else 0
        running = pod.started is not None and (pod.ready or pod.found is not None)
        return bool(pod.node), running, pod.ready, cost, -crowd[pod.node], age(pod.ready_since) if pod.ready else 0

    def goes_before(one: LivePod, other: LivePod) -> bool:
        """Between pods of equal rank. A new pod's uid is not known, so it may go either way."""
        lower_uid = bool(one.found and other.found and one.found.metadata.uid < other.found.metadata.uid)
        if one.ready and int(one.ready_since) != int(other.ready_since):
            return lower_uid
        if _restarts(one) != _restarts(other):
            return _restarts(one) > _restarts(other)
        if int(one.created) == int(other.created):
            return False
        return lower_uid if age(one.created) == age(other.created) else age(one.created) < age(other.created)

    doomed: list[LivePod] = []
    for _, equals in groupby(sorted(active, key=rank), key=rank):
        tied = list(equals)
        if len(tied) <= count - len(doomed):
            doomed += tied
            continue
        while len(doomed) < count:
            first = tied
            if (
                len(tied) <= _MOST_COMPARED
                and len({(int(p.ready_since), int(p.created), _restarts(p)) for p in tied}) > 1
            ):
                first = [pod for pod in tied if not any(goes_before(other, pod) for other in tied)] or tied
            doomed.append(_by_chance(first, doomed, world))
            tied = [pod for pod in tied if pod is not doomed[-1]]
        break
    return doomed


def _by_chance(pods: list[LivePod], doomed: list[LivePod], world: ControllerContext) -> LivePod:
    def equivalence_key(index: int) -> object:
        return pod_equivalence_key(pods[index]), pods[index].node

    def empties_a_zone(index: int) -> int:
        nodes = world.state.nodes
        zones = [nodes[pod.node].zone for pod in (pods[index], *doomed) if pod.node in nodes.row_of]
        return zones.count(zones[0]) if zones else 0

    return pods[
        world.choices.pick(Chance.VICTIM, len(pods), None, equivalence_key, empties_a_zone) if len(pods) > 1 else 0
    ]


def _deletion_cost(pod: LivePod) -> int:
    text = pod.annotations.get(labels.DELETION_COST)
    return int(text) if text and re.fullmatch(r"-?[0-9]{1,10}", text) else 0


def _restarts(pod: LivePod) -> int:
    return max((each.restart_count for each in pod.found.status.container_statuses), default=0) if pod.found else 0
