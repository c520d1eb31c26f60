"""LowNodeUtilization unloads busy nodes, and HighNodeUtilization empties idle ones. Both go by requests."""

import numpy as np
from numpy.typing import NDArray

from podplan.cluster.arrays import Mask
from podplan.cluster.live_pod import LivePod
from podplan.simulation.addons.descheduler.evictor import Evictor

# By resource and node.
Table = NDArray[np.float64]


class _Usage:
    def __init__(self, evictor: Evictor) -> None:
        args, state = evictor.strategy.args, evictor.state
        self.resources = list(dict.fromkeys(["cpu", "memory", "pods", *args.thresholds]))
        self.size: Table = np.array([state.nodes.allocatable(each) for each in self.resources], np.float64)
        self.used: Table = self.size - np.array([state.free(each) for each in self.resources], np.float64)
        percent = 100 * self.used / np.maximum(self.size, 1)
        self._mean = percent[:, evictor.nodes].mean(axis=1) if args.use_deviation_thresholds else None

    def limit(self, percentages: dict[str, float], sign: int) -> Table:
        """A resource that is not named has its limit at 100%. With deviation thresholds, `sign` is their direction."""
        chosen = []
        for index, resource in enumerate(self.resources):
            percent = percentages.get(resource, 100.0)
            if self._mean is not None and resource in percentages:
                percent = self._mean[index] + sign * percent
            chosen.append(min(100.0, max(0.0, percent)))
        limits: Table = self.size * np.array(chosen)[:, None] / 100
        return limits

    def of(self, pod: LivePod) -> Table:
        asked = pod.template.demand.real | {"pods": 1}
        return np.array([asked.get(each, 0) for each in self.resources], np.float64)


def unload_busy_nodes(evictor: Evictor) -> None:
    usage, args = _Usage(evictor), evictor.strategy.args
    target = usage.limit(args.target_thresholds, 1)
    idle = evictor.nodes & ~evictor.state.nodes.cordoned & (usage.used <= usage.limit(args.thresholds, -1)).all(axis=0)
    busy = evictor.nodes & ~idle & (usage.used > target).any(axis=0)
    if idle.sum() > args.number_of_nodes:
        _move(evictor, usage, _by_load(usage, busy)[::-1], idle, target, until_below=True)


def empty_idle_nodes(evictor: Evictor) -> None:
    usage, args = _Usage(evictor), evictor.strategy.args
    idle = evictor.nodes & (usage.used <= usage.limit(args.thresholds, -1)).all(axis=0)
    others = evictor.nodes & ~idle & ~evictor.state.nodes.cordoned
    if idle.sum() > args.number_of_nodes:
        _move(evictor, usage, _by_load(usage, idle), others, usage.size, until_below=False)


def _by_load(usage: _Usage, nodes: Mask) -> list[int]:
    load = (usage.used / np.maximum(usage.size, 1)).sum(axis=0)
    return sorted(nodes.nonzero()[0].tolist(), key=lambda row: load[row])


def _move(
    evictor: Evictor, usage: _Usage, sources: list[int], sinks: Mask, target: Table, *, until_below: bool
) -> None:
    """Evicts while the sinks, taken together, have room below `target`."""
    room = (target - usage.used)[:, sinks].sum(axis=1)
    for row in sources:
        pods = sorted(filter(evictor.may_take, evictor.pods_on(row)), key=_cheapest_first)
        for pod in pods:
            if (room <= 0).any() or (until_below and (usage.used[:, row] <= target[:, row]).all()):
                break
            tolerated = evictor.state.nodes.tolerated_by(pod.template.spec.tolerations)
            if (tolerated is None or (tolerated & sinks).any()) and evictor.evict(pod):
                usage.used[:, row] -= usage.of(pod)
                room -= usage.of(pod)


def _cheapest_first(pod: LivePod) -> tuple[int, bool]:
    """By priority, and best-effort pods before others."""
    return pod.template.priority, any(pod.template.demand.real.values())
