"""What the autoscaler did in one run."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from podplan.autoscaler.scale_up.evidence import Increase


@dataclass(frozen=True)
class ScalingSummary:
    scale_ups: tuple[Increase, ...] = ()
    # The group of each node that was removed.
    removed: dict[str, str] = field(default_factory=dict)
    unremovable: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # The pods that got a node which came during the run, and the longest that one of them waited, in seconds.
    pods_helped: int = 0
    longest_wait: float = 0.0

    def key(self, group_by: str) -> Hashable:
        if group_by == "placement":
            return tuple(sorted(self.scale_ups)), frozenset(self.removed), frozenset(self.unremovable.items())
        return tuple(sorted(self.scale_ups)), tuple(sorted(self.removed.values()))
