"""Spares a large cluster the attempts at consolidation that have just failed, or are about to.

Karpenter tries every candidate in every pass, until a timeout stops it. Leaving some out changes the order in which
nodes go. The disruption loop calls `forget` to give them all another round.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field

# Up to this many candidates, every one is tried in every pass.
_FEW = 10
# While nodes are on their way out, their pods stand in the way of most plans. So only this many are tried.
_MOST_TRIES_WHILE_BUSY = 4


@dataclass
class Shortcuts:
    """It lasts from pass to pass."""

    # Whether nodes are on their way out.
    busy: bool = False
    # Whether this pass has left something out.
    taken: bool = False
    # What was tried in vain while no node was leaving.
    _in_vain: set[Hashable] = field(default_factory=set)
    _failures_while_busy: int = 0

    def begin_pass(self, *, busy: bool) -> None:
        self.busy, self.taken = busy, False
        if not busy:
            self._failures_while_busy = 0

    def skips(self, attempt: Hashable, candidates: int) -> bool:
        skips = candidates > _FEW and (attempt in self._in_vain or self._failures_while_busy >= _MOST_TRIES_WHILE_BUSY)
        self.taken |= skips
        return skips

    def failed(self, attempt: Hashable) -> None:
        if self.busy:
            self._failures_while_busy += 1
        else:
            self._in_vain.add(attempt)

    def succeeded(self) -> None:
        self._failures_while_busy = 0

    def forget(self) -> None:
        self._in_vain.clear()

    @property
    def resting(self) -> bool:
        """Whether a large cluster's consolidation waits until the leaving nodes have gone."""
        return self.taken and self._failures_while_busy >= _MOST_TRIES_WHILE_BUSY
