"""Follows how many pods of each touched workload are ready, and how low that falls."""

from collections.abc import Hashable
from typing import NamedTuple

from podplan.cluster.live_pod import LivePod
from podplan.simulation.clock import Clock
from podplan.simulation.controllers.owners import Owners
from podplan.simulation.engine.start import Start
from podplan.simulation.events import Event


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
    def __init__(self, start: Start, owners: Owners, clock: Clock, timeline: list[Event]) -> None:
        self._start = start
        self._owners = owners
        self._clock = clock
        self._timeline = timeline
        self._first_new_id = len(start.state.pods)
        # Every workload that the run has touched is in `ready`, in order.
        self.ready: dict[str, int] = {}
        self.lowest: dict[str, int] = {}
        self.downtimes: dict[str, Downtime] = {}
        # The workloads that are meant to have no pods just now: scaled to 0, deleted, or being recreated.
        self.excused: set[str] = set()
        self._highest: dict[str, int] = {}
        self._lost_on: dict[str, list[str]] = {}

    def touch(self, workload: str) -> None:
        if workload not in self.ready:
            counts = self._start.replica_counts(workload)
            self.ready[workload] = self._highest[workload] = counts.ready
            if counts.placement or counts.pending:
                self.lowest[workload] = counts.ready

    def pod_changed(self, pod: LivePod, old: LivePod | None, new: LivePod | None) -> None:
        if old is not None and not pod.ready and not old.ready and pod.id >= self._first_new_id:
            return  # Its creation has touched the workload already.
        workload = self._owners.workload_of(pod)
        self.touch(workload)
        change = _serves(new) - _serves(old)
        if not change:
            return
        ready = self.ready[workload] = self.ready[workload] + change
        downtime = self.downtimes.get(workload)
        if change > 0:
            self._highest[workload] = max(ready, self._highest[workload])
            if downtime and downtime.seconds is None:
                self.downtimes[workload] = downtime._replace(seconds=self._clock.elapsed - downtime.at)
            return
        self.lowest[workload] = min(ready, self.lowest.get(workload, ready))
        self._lost_on.setdefault(workload, []).append(pod.node)
        if not ready and not downtime and workload not in self.excused:
            most = self._highest[workload]
            nodes = tuple(dict.fromkeys(self._lost_on[workload][-most:]))
            replicas = self._owners.replicas_of(workload)
            last_event = self._timeline[-1].event
            self.downtimes[workload] = Downtime(self._clock.elapsed, most, last_event, pod.node, nodes, replicas)

    def pod_adopted(self, pod: LivePod) -> None:
        workload = self._owners.workload_of(pod)
        self.touch(workload)
        self.ready[workload] += _serves(pod)
        self.lowest[workload] = self._highest[workload] = self.ready[workload]

    def fingerprint(self) -> Hashable:
        return frozenset(self.lowest.items()), frozenset(self.downtimes), frozenset(self.excused)


def _serves(pod: LivePod | None) -> bool:
    return pod is not None and pod.ready and not pod.terminating
