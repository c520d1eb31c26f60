"""Follows how many pods of each touched workload are ready, and how low that falls."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, NamedTuple

from podplan.cluster.live_pod import LivePod

if TYPE_CHECKING:
    from podplan.simulation.world import World


class Downtime(NamedTuple):
    """The first time that a workload had no ready pod left."""

    at: float
    ready_before: int
    last_event: str
    node: str
    # Where its last `ready_before` ready pods were.
    nodes: tuple[str, ...]
    # How many it was meant to have just then.
    replicas: int
    seconds: float | None = None


class Availability:
    def __init__(self, world: World) -> None:
        self._world = world
        self._first_new_id = len(world.start.state.pods)
        # Every workload that the run has touched is in `ready`, in order.
        self.ready: dict[str, int] = {}
        self.lowest: dict[str, int] = {}
        self.gaps: dict[str, Downtime] = {}
        # The workloads that are meant to have no pods just now: scaled to 0, deleted, or being recreated.
        self.excused: set[str] = set()
        self._highest: dict[str, int] = {}
        self._lost_on: dict[str, list[str]] = {}

    def touch(self, workload: str) -> None:
        if workload not in self.ready:
            counts = self._world.start.replica_counts(workload)
            self.ready[workload] = self._highest[workload] = counts.ready
            if counts.placement or counts.pending:
                self.lowest[workload] = counts.ready

    def pod_changed(self, pod: LivePod, old: LivePod | None, new: LivePod | None) -> None:
        world = self._world
        if old is not None and not pod.ready and not old.ready and pod.id >= self._first_new_id:
            return  # Its creation has touched the workload already.
        workload = world.owners.workload_of(pod)
        self.touch(workload)
        change = _serves(new) - _serves(old)
        if not change:
            return
        ready = self.ready[workload] = self.ready[workload] + change
        gap = self.gaps.get(workload)
        if change > 0:
            self._highest[workload] = max(ready, self._highest[workload])
            if gap and gap.seconds is None:
                self.gaps[workload] = gap._replace(seconds=world.elapsed - gap.at)
            return
        self.lowest[workload] = min(ready, self.lowest.get(workload, ready))
        self._lost_on.setdefault(workload, []).append(pod.node)
        if not ready and not gap and workload not in self.excused:
            most = self._highest[workload]
            nodes = tuple(dict.fromkeys(self._lost_on[workload][-most:]))
            replicas = world.owners.replicas_of(workload)
            self.gaps[workload] = Downtime(world.elapsed, most, world.timeline[-1].event, pod.node, nodes, replicas)

    def fingerprint(self) -> Hashable:
        return frozenset(self.lowest.items()), frozenset(self.gaps), frozenset(self.excused)


def _serves(pod: LivePod | None) -> bool:
    return pod is not None and pod.ready and not pod.terminating
