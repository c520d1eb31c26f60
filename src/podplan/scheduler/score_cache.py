"""Replicas come in a row, and each changes one node, so the results that depend on a node alone can be kept."""

import numpy as np

from podplan.cluster.arrays import Ints, Mask
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.scheduler.profile import Profile, passing_all, weighted_sum


class ScoreCache:
    """Judges pods of one template, for as long as the nodes stay the same."""

    def __init__(self, profile: Profile, pod: Template, state: ClusterState) -> None:
        self._pod, self._state = pod, state
        filters, everywhere = profile.filters_for(pod), state.nodes.all_rows
        self._local_filters = [each for each in filters if each.local or each.static]
        self._other_filters = [each for each in filters if not (each.local or each.static)]
        self._local_scorers = [(each, weight) for each, weight in profile.scorers if each.local]
        self._other_scorers = [
            (each, weight)
            for each, weight in profile.scorers
            if not each.local and not (each.static and isinstance(each.score(pod, state, everywhere), int))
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
        for plugin in self._other_filters:
            mask = plugin.filter(self._pod, state)
            if mask is not None:
                passing &= mask.take(rows)
        return passing

    def totals(self, rows: Ints) -> Ints:
        """As `weighted_sum`, for rows that have just passed."""
        return weighted_sum(self._other_scorers, self._pod, self._state, rows, self._totals.take(rows))
