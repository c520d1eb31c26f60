"""One scheduling cycle: filter, sample, score, and pick among the best."""

import numpy as np

from podplan.cluster.arrays import Ints, Mask, highest
from podplan.cluster.choices import Chance, Choices
from podplan.cluster.likeness import node_likeness
from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.scheduler.local_scores import LocalScores
from podplan.scheduler.profile import Profile, SchedulerSetup

_ALWAYS_SOUGHT = 100


def nodes_sought(node_count: int, percentage: int) -> int:
    """The scheduler stops looking once it has found this many feasible nodes."""
    share = percentage or max(5, 50 - node_count // 125)
    return min(node_count, max(_ALWAYS_SOUGHT, node_count * share // 100))


class Scheduler:
    """Decides for one state, over time. It remembers where its last search ended, as the real one does."""

    def __init__(self, setup: SchedulerSetup, state: ClusterState, choices: Choices) -> None:
        self._setup = setup
        self._state = state
        self._choices = choices
        self._search_start: int | None = None
        self._local_scores = LocalScores(state)

    def choose(self, pod: LivePod) -> int | None:
        """The row of the node that gets the pod, or None if no node passes the filters."""
        state, template = self._state, pod.template
        profile = self._setup.profile_for(template)
        mask = profile.feasible_beside_nominated(pod, state) if state.nominated else profile.feasible(template, state)
        if pod.nominated and state.release.nominated_node_first:
            row = state.nodes.row_of.get(pod.nominated)
            if row is not None and mask[row]:
                return row
        rows = self._sample(mask, profile)
        if len(rows) > 1:
            rows = self.best_rows(template, rows)
        if len(rows) <= 1:
            return int(rows[0]) if len(rows) else None

        def siblings(index: int) -> int:
            neighbours = state.pods_on(state.nodes.objects[rows[index]].name)
            return sum(other.owner == pod.owner and not other.terminating for other in neighbours)

        index = self._choices.pick(Chance.NODE, len(rows), None, lambda i: node_likeness(int(rows[i]), state), siblings)
        return int(rows[index])

    def best_rows(self, pod: Template, rows: Ints) -> Ints:
        profile = self._setup.profile_for(pod)
        totals = self._local_scores.totals(profile, pod, rows)
        for plugin, weight in profile.scorers:
            if not plugin.local:
                scores = plugin.score(pod, self._state, rows)
                if not isinstance(scores, int):
                    totals += weight * scores
        best: Ints = rows[totals == highest(totals)]
        return best

    def _sample(self, mask: Mask, profile: Profile) -> Ints:
        count = len(mask)
        sought = nodes_sought(count, profile.percentage_of_nodes)
        fitting = count if sought == count else int(np.count_nonzero(mask))
        if sought == count or fitting <= sought:
            return mask.nonzero()[0]
        # Sixteen workers race through the real search, so no list of outcomes is complete from here on.
        self._choices.enumerable = False
        if self._search_start is None:
            self._search_start = self._choices.pick(Chance.ORDER, count)
        nodes = self._state.nodes
        twice_round = nodes.labels.memo.once("search order twice", lambda: np.tile(nodes.search_order, 2))
        start, reach = self._search_start % count, sought * count // fitting + sought // 4
        while True:
            ahead = twice_round[start : start + min(reach, count)]
            found = mask.take(ahead).nonzero()[0]
            if len(found) > sought:
                # The node that proves the list full is not counted as examined.
                self._search_start = start + int(found[sought])
                return ahead.take(found[:sought])
            reach *= 3
