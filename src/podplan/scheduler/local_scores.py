"""Replicas come in a row, and each changes one node: so keep the scores that depend on a node alone."""

import numpy as np

from podplan.cluster.arrays import Ints, Mask
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.scheduler.profile import Profile

# On fewer nodes every one is scored each time, and redoing one costs as much as redoing all.
_WORTH_KEEPING = 100


class LocalScores:
    def __init__(self, state: ClusterState) -> None:
        self._state = state
        self._kept_for: tuple[Template, object] | None = None
        self._totals: Ints | None = None
        self._stale: Mask = np.zeros(0, np.bool_)
        self._seen = 0

    def totals(self, profile: Profile, pod: Template, rows: Ints) -> Ints:
        """The weighted sum of the profile's local scorers, up to a constant, as a new array."""
        state = self._state
        if self._kept_for != (pod, state.nodes.labels) or len(state.nodes) <= _WORTH_KEEPING:
            self._kept_for, self._totals = (pod, state.nodes.labels), None
            return self._compute(profile, pod, rows)
        if self._totals is None:
            self._totals = self._compute(profile, pod, state.nodes.all_rows)
            self._stale = np.zeros(len(state.nodes), np.bool_)
        else:
            for row in state.touched_rows[self._seen :]:
                self._stale[row] = True
            # Changed nodes wait until the search comes round to them, and are then redone together.
            if np.count_nonzero(self._stale.take(rows)):
                changed = self._stale.nonzero()[0]
                self._totals[changed] = self._compute(profile, pod, changed)
                self._stale.fill(False)
        self._seen = len(state.touched_rows)
        return self._totals.take(rows)

    def _compute(self, profile: Profile, pod: Template, rows: Ints) -> Ints:
        totals = np.zeros(len(rows), np.int64)
        for plugin, weight in profile.scorers:
            if plugin.local:
                scores = plugin.score(pod, self._state, rows)
                if not isinstance(scores, int):
                    totals += scores if weight == 1 else weight * scores
        return totals
