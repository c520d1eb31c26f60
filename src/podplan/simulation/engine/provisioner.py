"""An actor that adds nodes for the pods that fit none, and may take idle ones away."""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, Self

from podplan.cluster.live_pod import LivePod
from podplan.objects.node_groups import Increase
from podplan.simulation.engine.actor import Actor


@dataclass(frozen=True)
class ScalingSummary:
    """What provisioners did in one run."""

    scale_ups: tuple[Increase, ...] = ()
    # The pool of each node that was removed.
    removed: dict[str, str] = field(default_factory=dict)
    unremovable: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # The pods that got a node which came during the run, and the longest that one of them waited, in seconds.
    pods_helped: int = 0
    longest_wait: float = 0.0

    @classmethod
    def of_all(cls, summaries: Iterable[Self]) -> Self:
        total = cls()
        for each in summaries:
            total = cls(
                total.scale_ups + each.scale_ups,
                total.removed | each.removed,
                total.unremovable | each.unremovable,
                total.pods_helped + each.pods_helped,
                max(total.longest_wait, each.longest_wait),
            )
        return total

    def key(self, group_by: str) -> Hashable:
        if group_by == "placement":
            return tuple(sorted(self.scale_ups)), frozenset(self.removed), frozenset(self.unremovable.items())
        return tuple(sorted(self.scale_ups)), tuple(sorted(self.removed.values()))


class NodeProvisioner(Actor):
    # False for one that may add nodes which podplan cannot foresee.
    rehearsed = True

    # The effort that its decisions have taken, in the units of one task of the clock.
    work = 0

    @property
    def pools(self) -> Collection[str]:
        """The names of its node groups or pools."""
        return ()

    def pod_unschedulable(self, pod: LivePod) -> None:
        """Called when the scheduler has found no node for a pod."""

    def capacity_returned(self) -> None:
        """Called when the cloud may be able to launch what it could not before."""

    def restart(self) -> None:
        """Forget all that it keeps only in memory."""

    def summary(self) -> ScalingSummary:
        return ScalingSummary()

    def saved_state(self) -> dict[str, Any]:
        """Return what it has changed in the cloud, for `Start.saved` of a rehearsal that goes on from this run."""
        return {}
