"""The virtual clock. What is due at one instant is concurrent, and chance decides its order."""

import heapq
import math
from collections.abc import Callable, Hashable, Iterator
from enum import IntEnum
from itertools import compress, product
from typing import Any

from podplan.cluster.choices import Chance, Choices

# A function and its one argument. An int argument is always a pod's id.
Task = tuple[Callable[[Any], None], Any]


class Lane(IntEnum):
    """The components that work side by side."""

    CLIENT = 0
    KUBELET = 1
    SCHEDULER = 2
    CONTROLLER = 3


# How likely each lane is to move next, relative to the others that have work.
_SPEED = (24.0, 6.0, 3.0, 1.0)
# By whether each lane is idle: the others, and their speeds.
_BUSY = {
    tuple(not each for each in busy): (tuple(compress(Lane, busy)), tuple(compress(_SPEED, busy)))
    for busy in product((False, True), repeat=len(Lane))
}
# Controllers mostly work in the order in which they were woken.
_MOSTLY_IN_ORDER = (6.0, 1.0, 1.0, 1.0, 1.0, 1.0)


class Clock:
    def __init__(
        self,
        now: float,
        choices: Choices,
        equivalence_key: Callable[[Task], Hashable],
        goes_first: Callable[[Task], bool] | None = None,
    ) -> None:
        """`goes_first` tells a search which tasks do more harm if they come before the others."""
        self.now = self.began = now
        self.elapsed = 0.0
        self.tasks_done = 0
        self._choices = choices
        self._equivalence_key = equivalence_key
        self._goes_first = goes_first
        self._lanes: tuple[list[Task], ...] = ([], [], [], [])
        self._times: list[float] = []
        self._timers: dict[float, list[tuple[Lane, Task]]] = {}
        self._sleepers: list[tuple[float, float, Lane, Task]] = []

    def soon(self, lane: Lane, function: Callable[[Any], None], argument: Any = None) -> None:
        self._lanes[lane].append((function, argument))

    def after(self, delay: float, lane: Lane, function: Callable[[Any], None], argument: Any = None) -> None:
        # To the millisecond, so that sums of the same delays in another order are the same instant.
        time = round((self.now + delay) * 1000) / 1000
        if time <= self.now:
            self.soon(lane, function, argument)
        elif time in self._timers:
            self._timers[time].append((lane, (function, argument)))
        else:
            self._timers[time] = [(lane, (function, argument))]
            heapq.heappush(self._times, time)

    def cancel(self, function: Callable[[Any], None]) -> None:
        """Drop the timers of this function, so that they keep no run from coming to rest."""
        for time, timers in list(self._timers.items()):
            timers[:] = [timer for timer in timers if timer[1][0] != function]
            if not timers:
                del self._timers[time]
                self._times.remove(time)
                heapq.heapify(self._times)

    def poll(self, period: float, lane: Lane, function: Callable[[Any], None], argument: Any = None) -> None:
        """Run at the first multiple of `period` from now that follows a change. Without one, never."""
        self._sleepers.append((self.now, period, lane, (function, argument)))

    def stir(self) -> None:
        """Something has changed, so polling is worth it again."""
        if self._sleepers:
            sleepers, self._sleepers = self._sleepers, []
            for since, period, lane, task in sleepers:
                ticks = max(1, math.ceil(round((self.now - since) / period, 5)))
                self.after(since + ticks * period - self.now, lane, *task)

    def has_work(self, lane: Lane) -> bool:
        return bool(self._lanes[lane])

    @property
    def polling(self) -> bool:
        """Whether something waits for a change, such as a refused pod or a volume that is held elsewhere."""
        return bool(self._sleepers)

    @property
    def still(self) -> bool:
        return not self._times and not any(self._lanes)

    def advance(self, until: float, order_matters: Callable[[], bool]) -> bool:
        """Do one task. False if there is none before `until`."""
        client, kubelet, scheduler, controller = self._lanes
        busy, speeds = _BUSY[not client, not kubelet, not scheduler, not controller]
        if not busy:
            return self._move_on(until)
        tasks = self._lanes[busy[0] if len(busy) == 1 else self._pick_lane(busy, speeds)]
        has_choice = len(tasks) > 1 and (tasks is not kubelet or order_matters())
        function, argument = tasks.pop(self._pick_task(tasks, in_order=tasks is controller) if has_choice else -1)
        self.tasks_done += 1
        function(argument)
        return True

    def _move_on(self, until: float) -> bool:
        if not self._times or self._times[0] > until:
            return False
        self.now = heapq.heappop(self._times)
        self.elapsed = round(self.now - self.began, 3)
        for lane, task in self._timers.pop(self.now):
            self._lanes[lane].append(task)
        return True

    def _pick_lane(self, busy: tuple[Lane, ...], speeds: tuple[float, ...]) -> Lane:
        goes_first = self._goes_first
        harm = (lambda i: any(map(goes_first, self._lanes[busy[i]]))) if goes_first else None
        return busy[self._choices.pick(Chance.ORDER, len(busy), speeds, None, harm)]

    def _pick_task(self, tasks: list[Task], *, in_order: bool) -> int:
        goes_first = self._goes_first
        weights = _MOSTLY_IN_ORDER[: len(tasks)] if in_order and len(tasks) <= len(_MOSTLY_IN_ORDER) else None
        harm = (lambda i: goes_first(tasks[i])) if goes_first else None
        return self._choices.pick(Chance.ORDER, len(tasks), weights, lambda i: self._equivalence_key(tasks[i]), harm)

    def agenda(self) -> Iterator[tuple[Hashable, Task]]:
        """Every task to come, with when."""
        for tasks in self._lanes:
            yield from ((self.now, task) for task in tasks)
        for time, timers in self._timers.items():
            yield from ((time, task) for _, task in timers)
        yield from (((since, period), task) for since, period, _, task in self._sleepers)
