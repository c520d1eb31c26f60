"""Runs the descheduler's passes, and notices when they only go round in a circle."""

from collections import Counter
from collections.abc import Callable, Hashable
from typing import NamedTuple

from podplan.cluster.live_pod import LivePod
from podplan.objects.caveats import Unknown
from podplan.objects.policies import ConfigMap
from podplan.objects.times import format_duration
from podplan.simulation.addons.addon import RunOptions
from podplan.simulation.addons.descheduler.candidates import may_act
from podplan.simulation.addons.descheduler.duplicates import remove_duplicates
from podplan.simulation.addons.descheduler.evictor import Evictor
from podplan.simulation.addons.descheduler.policy import Policy, read_policies
from podplan.simulation.addons.descheduler.schedule import CommandLines, Schedule, deciding_words, schedule_of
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
# An operation is not judged by a pass that comes this many seconds later. Nor does a run last beyond six days.
_LONGEST_WAIT, _HORIZON = 3600.0, 6 * 86400.0


class _Pass(NamedTuple):
    at: float
    # How the placement before it differed from that at the start.
    state: Hashable
    evicted: list[tuple[str, LivePod]]


def policies_of(world: World) -> list[Policy]:
    state = world.state
    return state.store.memo(ConfigMap).once("descheduler", lambda: read_policies(state.inventory))


class DeschedulerLoop(Actor):
    """It starts itself. A pass that could find nothing new is skipped."""

    watches_time = False

    def __init__(self, world: World, options: RunOptions, applied: CommandLines) -> None:
        """`applied` has the deschedulers in the manifests, each of which counts once it is applied."""
        self._world = world
        self._options = options
        self._applied = applied
        live = world.state.inventory.arguments
        self._lines: CommandLines = {ref: words for ref in live if (words := deciding_words(live[ref]))}
        self._schedule = schedule_of(self._lines, world)
        self._moved: Counter[tuple[str, str]] = Counter()
        self._passes: list[_Pass] = []
        self._loops: list[Symptom] = []
        self._await_pass(self._schedule)

    def workload_changed(self, ref: str) -> None:
        if ref in self._applied:
            self._lines = {**self._lines, ref: self._applied[ref]}
        if ref in self._lines:
            self._world.clock.soon(Lane.CONTROLLER, self._reschedule)

    def pod_changed(self, old: LivePod | None, new: LivePod | None) -> None:
        for pod, change in ((old, -1), (new, 1)):
            if pod and not pod.terminating:
                self._moved[self._world.owners.workload_of(pod), pod.node] += change

    def fingerprint(self) -> Hashable:
        return self._schedule, tuple(each.state for each in self._passes)

    def symptoms(self) -> list[Symptom]:
        return self._loops

    def _reschedule(self, _: None) -> None:
        """Start afresh. An interval counts from when its new pod is up."""
        world = self._world
        world.clock.cancel(self._run)
        self._schedule = schedule_of(self._lines, world)
        delay = world.timing.pod_startup if self._schedule.interval else 0
        world.clock.after(delay, Lane.CLIENT, self._await_pass, self._schedule)

    def _await_pass(self, schedule: Schedule) -> None:
        world, until = self._world, self._options.until
        if schedule is not self._schedule or not schedule.running:
            return
        wait = schedule.wait(world.clock.now)
        beyond_the_end = world.elapsed + wait > (_HORIZON if until is None else until)
        if wait > _LONGEST_WAIT and (beyond_the_end or (until is None and self._options.has_steps)):
            world.note_assumption("The descheduler's next pass is more than an hour away, and is left out.")
        elif not beyond_the_end:
            world.clock.after(wait, Lane.CLIENT, self._run, schedule)

    def _run(self, schedule: Schedule) -> None:
        if schedule is not self._schedule:
            return
        world = self._world
        before = frozenset(item for item in self._moved.items() if item[1])
        evictors = [self._follow(policy) for policy in policies_of(world)]
        evicted = [each for evictor in evictors for each in evictor.evicted]
        if evicted:
            self._passes.append(_Pass(world.clock.now, before, evicted))
            if self._must_stop():
                return
        if evicted or any(evictor.spared_young for evictor in evictors):
            self._await_pass(schedule)
        elif schedule.cron:
            world.clock.poll(1.0, Lane.CLIENT, self._await_pass, schedule)
        else:
            world.clock.poll(schedule.period, Lane.CLIENT, self._run, schedule)

    def _follow(self, policy: Policy) -> Evictor:
        world = self._world
        evictor = Evictor(world, policy.limits)
        for strategy in policy.strategies if evictor.nodes.sum() > 1 else ():
            evictor.strategy = strategy
            by_metrics = bool(strategy.args.metrics_utilization)
            if strategy.name in STRATEGIES and not by_metrics:
                STRATEGIES[strategy.name](evictor)
            elif may_act(evictor):
                what = f"{strategy.name} with metrics" if by_metrics else strategy.name
                summary = f"The descheduler's {what} is not modelled, and may evict pods."
                world.note_unknown(Unknown(summary, (policy.config_map.ref,), id="descheduler-strategy"))
        if evictor.evicted and not (self._schedule.interval or self._schedule.cron):
            world.note_assumption(f"The descheduler runs every {format_duration(self._schedule.period)}.")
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
