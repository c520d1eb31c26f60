"""Runs the descheduler's passes, and notices when they only go round in a circle."""

import re
from collections import Counter
from collections.abc import Callable, Hashable
from typing import NamedTuple

from podplan.cluster.live_pod import LivePod
from podplan.objects.caveats import Unknown
from podplan.objects.inventory import Inventory
from podplan.objects.policies import ConfigMap
from podplan.objects.refs import parse_ref
from podplan.objects.times import format_duration, parse_duration
from podplan.objects.workloads import Workload
from podplan.simulation.addons.descheduler.duplicates import remove_duplicates
from podplan.simulation.addons.descheduler.evictor import Evictor
from podplan.simulation.addons.descheduler.policy import Policy, read_policies
from podplan.simulation.addons.descheduler.spread import remove_skew
from podplan.simulation.addons.descheduler.utilisation import empty_idle_nodes, unload_busy_nodes
from podplan.simulation.clock import Lane
from podplan.simulation.engine.actor import Actor
from podplan.simulation.symptoms import EvictionLoop, Symptom
from podplan.simulation.world import World

STRATEGIES: dict[str, Callable[[Evictor], None]] = {
    "RemoveDuplicates": remove_duplicates,
    "RemovePodsViolatingTopologySpreadConstraint": remove_skew,
    "LowNodeUtilization": unload_busy_nodes,
    "HighNodeUtilization": empty_idle_nodes,
}
# A pod may return to its node once by a tie. A state that is met this often is a loop.
_MOST_VISITS = 4
_MOST_PASSES = 40
_INTERVAL = re.compile(r"--descheduling-interval[= ]((?:[0-9.]+(?:ms|[smh]))+)")
_DRY_RUN = re.compile(r"--dry-run(?:=true)?(?!\S)")
ASSUMED_INTERVAL = 300.0


class _Pass(NamedTuple):
    at: float
    # How the placement before it differed from that at the start.
    state: Hashable
    evicted: list[tuple[str, LivePod]]


class Schedule(NamedTuple):
    running: bool
    # None if the input does not say.
    interval: float | None


def schedule_of(inventory: Inventory) -> Schedule:
    """How often the descheduler runs, going by its Deployment or CronJob."""
    for ref in sorted(inventory.arguments, key=lambda ref: parse_ref(ref).is_pod):
        line, obj = " ".join(inventory.arguments[ref]), inventory.find(ref)
        if "descheduler" in line or "--policy-config-file" in line:
            stopped = _DRY_RUN.search(line) or (isinstance(obj, Workload) and not obj.replicas)
            interval = _INTERVAL.search(line)
            return Schedule(not stopped, (parse_duration(interval[1]) or None) if interval else None)
    return Schedule(running=True, interval=None)


def policies_of(world: World) -> list[Policy]:
    state = world.state
    return state.store.memo(ConfigMap).once("descheduler", lambda: read_policies(state.inventory))


class DeschedulerLoop(Actor):
    """It starts itself. A pass that could find nothing new is skipped."""

    watches_time = False

    def __init__(self, world: World) -> None:
        self._world = world
        self._schedule = schedule_of(world.state.inventory)
        self._interval = self._schedule.interval or ASSUMED_INTERVAL
        self._moved: Counter[tuple[str, str]] = Counter()
        self._passes: list[_Pass] = []
        self._loops: list[Symptom] = []
        if self._schedule.running:
            world.clock.after(self._interval, Lane.CLIENT, self._run)

    def pod_changed(self, old: LivePod | None, new: LivePod | None) -> None:
        for pod, change in ((old, -1), (new, 1)):
            if pod and not pod.terminating:
                self._moved[self._world.owners.workload_of(pod), pod.node] += change

    def fingerprint(self) -> Hashable:
        return tuple(each.state for each in self._passes)

    def symptoms(self) -> list[Symptom]:
        return self._loops

    def _run(self, _: None) -> None:
        world = self._world
        before = frozenset(item for item in self._moved.items() if item[1])
        evictors = [self._follow(policy) for policy in policies_of(world)]
        evicted = [each for evictor in evictors for each in evictor.evicted]
        if evicted:
            self._passes.append(_Pass(world.clock.now, before, evicted))
            if self._must_stop():
                return
        if evicted or any(evictor.spared_young for evictor in evictors):
            world.clock.after(self._interval, Lane.CLIENT, self._run)
        else:
            world.clock.poll(self._interval, Lane.CLIENT, self._run)

    def _follow(self, policy: Policy) -> Evictor:
        world = self._world
        evictor = Evictor(world, policy.limits)
        for strategy in policy.strategies:
            by_metrics = bool(strategy.args.metrics_utilization)
            if strategy.name not in STRATEGIES or by_metrics:
                what = f"{strategy.name} with metrics" if by_metrics else strategy.name
                summary = f"The descheduler's {what} is not modelled, and may evict pods."
                world.note_unknown(Unknown(summary, (policy.config_map.ref,), id="descheduler-strategy"))
            elif evictor.nodes.sum() > 1:
                evictor.strategy = strategy
                STRATEGIES[strategy.name](evictor)
        if evictor.evicted and self._schedule.interval is None:
            world.note_assumption(f"The descheduler runs every {format_duration(self._interval)}.")
        return evictor

    def _must_stop(self) -> bool:
        visits = [index for index, each in enumerate(self._passes) if each.state == self._passes[-1].state]
        if len(visits) >= _MOST_VISITS:
            self._loops = self._describe(self._passes[visits[-2] :])
        elif len(self._passes) >= _MOST_PASSES:
            summary = f"The descheduler still evicts pods after {_MOST_PASSES} passes, and was followed no further."
            self._world.note_unknown(Unknown(summary, id="never-at-rest"))
        return bool(self._loops) or len(self._passes) >= _MOST_PASSES

    def _describe(self, cycle: list[_Pass]) -> list[Symptom]:
        """The cycle's last pass is its first again."""
        by_workload: dict[str, list[tuple[str, LivePod]]] = {}
        for strategy, pod in (each for done in cycle[1:] for each in done.evicted):
            by_workload.setdefault(self._world.owners.workload_of(pod), []).append((strategy, pod))
        seconds = round(cycle[-1].at - cycle[0].at, 3)
        loops: list[Symptom] = []
        for workload, evicted in by_workload.items():
            strategy, nodes = evicted[0][0], tuple(dict.fromkeys(pod.node for _, pod in evicted))
            loops.append(EvictionLoop(strategy, len(evicted), seconds, nodes, subject=workload, severity="warning"))
        return loops
