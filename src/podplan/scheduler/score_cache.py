"""Replicas come in a row, and each changes one node, so the results that depend on a node alone can be kept."""

import numpy as np

from podplan.cluster.arrays import Ints, Mask
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.scheduler.profile import Profile, passing_all, weighted_sum


class ScoreCache:
    """Judges pods of one template, for as long as only pods move."""

    def __init__(self, profile: Profile, pod: Template, state: ClusterState) -> None:
        self._pod, self._state = pod, state
        filters, everywhere = profile.filters_for(pod), state.nodes.all_rows
        self._local_filters = [each for each in filters if each.local or each.static]
        self._row_filters = [
            test for each in filters if not (each.local or each.static) for test in each.row_filters(pod, state)
        ]
        self._local_scorers = [(each, weight) for each, weight in profile.scorers if each.local]
        self._row_scorers = [
            (score, weight)
            for each, weight in profile.scorers
            if not each.local and (score := each.row_scorer(pod, state))
        ]
        self._passing = passing_all(self._local_filters, pod, state)
        self._totals = weighted_sum(self._local_scorers, pod, state, everywhere)
        self._stale = np.zeros(len(everywhere), np.bool_)
        self._seen = len(state.touched_rows)

    def passes(self, rows: Ints) -> Mask:
        """Changed nodes wait until the search comes round to them, and are then redone together."""
        state = self._state
        for row in state.touched_rows[self._seen :]:
            self._stale[row] = True
        self._seen = len(state.touched_rows)
        if np.count_nonzero(self._stale.take(rows)):
            changed = self._stale.nonzero()[0]
            self._passing = passing_all(self._local_filters, self._pod, state)
            self._totals[changed] = weighted_sum(self._local_scorers, self._pod, state, changed)
            self._stale.fill(False)
        passing = self._passing.take(rows)
        for test in self._row_filters:
            if (mask := test(rows)) is not None:
                passing &= mask
        return passing

    def totals(self, rows: Ints) -> Ints:
        """As `weighted_sum`, for rows that have just passed."""
        totals = self._totals.take(rows)
        for score, weight in self._row_scorers:
            if not isinstance(scores := score(rows), int):
                totals += weight * scores
        return totals
