"""Steps to be taken from a start, and one run of them."""

import math
import sys
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

from podplan.cluster.choices import Choices
from podplan.cluster.state import ClusterState
from podplan.objects.caveats import Unknown
from podplan.objects.meta import KubeObject
from podplan.simulation.addons.addon import Addon, RunOptions
from podplan.simulation.addons.registry import find_addons
from podplan.simulation.clock import Lane
from podplan.simulation.controllers.workload import WorkloadController
from podplan.simulation.engine.actor import Actor
from podplan.simulation.engine.chance import choices_for
from podplan.simulation.engine.start import Start
from podplan.simulation.judging.expectations import Expectation
from podplan.simulation.judging.outcome import Outcome, outcome_of
from podplan.simulation.operations.apply import Apply
from podplan.simulation.operations.base import Operation
from podplan.simulation.world import World

# A run that has not come to rest after this many seconds, or this many tasks for each pod and node, never will.
_LONGEST_RUN = 7 * 86400.0
_MOST_TASKS_EACH = 400


class Step(NamedTuple):
    operation: Operation
    # Seconds from the start. Without it, the step begins when all before it have come to rest.
    at: float | None = None


@dataclass(frozen=True)
class Rehearsal:
    start: Start
    steps: tuple[Step, ...]
    expectations: tuple[Expectation, ...] = ()
    # When to stop at the latest, in seconds from the start.
    until: float | None = None
    # Whether the autoscaler may remove nodes. By default only with no steps or with `until`, because what it removes
    # ten minutes later is not the doing of a drain or a rollout.
    scale_down: bool | None = None
    # Only the fate of the pods is wanted, so an add-on may leave out the hours in which it can change nothing for them.
    brief: bool = False
    # The add-ons' own trials are run apart, as `check` does, so here they leave out what those try.
    own_trials: bool = False
    # The add-ons that take no part, for a question about the cluster as it is.
    without: tuple[type[Addon], ...] = ()
    # Each run keeps the state in which it placed each pod, so that diagnosis need not replay it for those.
    keeps_decisions: bool = False

    @property
    def judges_whole_cluster(self) -> bool:
        return not self.steps

    @property
    def judging_work(self) -> int:
        """What it takes, beyond `Outcome.work`, to judge the workloads that a run has not touched."""
        return 3 * len(self.start.owners.controllers) if self.judges_whole_cluster else 0

    @cached_property
    def applied(self) -> list[KubeObject]:
        """The objects of all the manifests that its steps apply."""
        return [obj for step in self.steps if isinstance(step.operation, Apply) for obj in step.operation.objects]

    def run(
        self, choices: Choices, watched: Collection[int] = (), abandon: Callable[[World], bool] | None = None
    ) -> World:
        """`abandon` is asked between tasks whether the rest of the run can be skipped."""
        world = World(self.start, choices)
        world.binder.watched = range(sys.maxsize) if self.keeps_decisions else watched
        shrinks = (not self.steps or self.until is not None) if self.scale_down is None else self.scale_down
        for addon in find_addons(self.start, self.applied):
            if not isinstance(addon, self.without):
                addon.start(world, RunOptions(shrinks, self.until, bool(self.steps), self.brief, self.own_trials))
        world.resume()
        agenda = _Agenda(self.steps, world)
        world.actors += [agenda, *(each.watch(world, n) for n, each in enumerate(self.expectations))]
        clock, matters = world.clock, world.timing_matters
        end = self.start.now + (_LONGEST_RUN if self.until is None else self.until)
        agenda.proceed()
        limit = self._task_limit(world)
        while clock.advance(end, matters) or (clock.still and agenda.proceed()):
            if abandon and abandon(world):
                return world
            if clock.tasks_done > limit and clock.tasks_done > (limit := self._task_limit(world)):
                break
        if not clock.still and (self.until is None or clock.tasks_done > limit):
            world.note_unknown(
                Unknown("The cluster does not come to rest: pods or nodes keep being replaced.", id="never-at-rest")
            )
        elif agenda.watches_time:
            summary = "The rehearsal stopped before its last step."
            world.note_unknown(Unknown(summary, remedy="Give it longer with --for.", id="rehearsal-cut-short"))
        return world

    def outcome(self, world: World, token: str) -> Outcome:
        return outcome_of(world, token, whole_cluster=self.judges_whole_cluster)

    def replay(self, token: str) -> World:
        return self.run(choices_for(token))

    def states_before_placing(self, token: str, pod_ids: Collection[int]) -> dict[int, ClusterState]:
        """Replay a run until it has placed these pods, and return the state in which each was placed."""
        found = self.start.state.pods
        unplaced = {each for each in pod_ids if not (each < len(found) and (pod := found[each]) and pod.node)}
        world = self.run(choices_for(token), unplaced, lambda world: len(world.binder.decisions) == len(unplaced))
        return world.binder.decisions

    def _task_limit(self, world: World) -> float:
        owners = world.owners
        wanted = sum(each.replicas for each in owners.own.values())
        size = len(self.start.state.pods) + len(self.start.state.nodes) + wanted + 50
        return _MOST_TASKS_EACH * size * math.sqrt(len(self.steps) + 1)


def settled(start: Start, operations: Sequence[Operation], token: str = "s0") -> Start:
    """The cluster after these operations have run the course that `token` names, as a start for further rehearsals."""
    return start_after(Rehearsal(start, tuple(map(Step, operations))).replay(token), operations, token)


def start_after(world: World, operations: Sequence[Operation], token: str) -> Start:
    """As `settled`, from a run that has been made already. The world is of no further use."""
    start = world.start
    for ref in world.owners.scheduled:
        world.owners.controllers[ref].finish_runs(world.state, world.owners)
    owners = world.owners.fork()
    owners.unsettled = tuple(ref for ref, each in owners.controllers.items() if ref in world.waiting or each.refusal)
    return replace(
        start,
        state=world.state,
        owners=owners,
        now=world.clock.now,
        recipe=partial(settled, start, operations, token),
        dead=frozenset(world.dead),
        saved={key: value for each in world.provisioners for key, value in each.saved_state().items()},
    )


class _Agenda(Actor):
    """Takes the steps in order."""

    def __init__(self, steps: tuple[Step, ...], world: World) -> None:
        self._left = list(steps)
        self._world = world

    @property
    def watches_time(self) -> bool:
        return bool(self._left)

    def fingerprint(self) -> Hashable:
        return len(self._left)

    def proceed(self) -> bool:
        """Called at the start and whenever the cluster is at rest. False if no step is left."""
        if not self._left:
            return False
        if self._left[0].at is None:
            self._take(None)
        else:
            self._await_next()
        return True

    def _take(self, _: None) -> None:
        world = self._world
        for actor in world.actors:
            actor.step_taken()
        for controller in list(world.owners.own.values()):
            if isinstance(controller, WorkloadController) and controller.updating and not controller.rollout(world):
                controller.rolled_out = controller.generation
        self._left.pop(0).operation.start(world)
        self._await_next()

    def _await_next(self) -> None:
        if self._left and self._left[0].at is not None:
            self._world.clock.after(self._left[0].at - self._world.elapsed, Lane.CLIENT, self._take)
