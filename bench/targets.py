"""What a row can be held to."""

from collections.abc import Callable
from typing import NamedTuple

from bench.baseline import scheduler_seconds
from bench.measure import Failed, Measurement
from bench.work import PLACEMENT_NODES, Job, Work, placement_in

GIGABYTE = 10**9


class Figure(NamedTuple):
    # Empty where the row's time is all that there is to say.
    measured: str
    target: str
    met: bool


Target = Callable[[Work, Measurement], Figure]


def within(seconds: float) -> Target:
    return lambda _, ours: Figure("", f"{seconds:g} s", ours.seconds <= seconds)


def first_line_within(seconds: float) -> Target:
    def figure(_: Work, ours: Measurement) -> Figure:
        taken = ours.first_line_seconds
        return Figure(f"first line in {taken:.2f} s", f"first line in {seconds:g} s", taken <= seconds)

    return figure


def at_most_times(limit: float, other: Job, name: str) -> Target:
    def figure(work: Work, ours: Measurement) -> Figure:
        theirs = other(work).seconds
        ratio = ours.seconds / theirs
        return Figure(f"{ratio:.2f} times {name} ({theirs:.1f} s)", f"at most {limit:g} times", ratio <= limit)

    return figure


def memory_within(gigabytes: float) -> Target:
    def figure(_: Work, ours: Measurement) -> Figure:
        if not ours.anonymous_bytes:
            raise Failed("memory can only be measured where there is a /proc")
        taken = ours.anonymous_bytes / GIGABYTE
        return Figure(f"{taken:.2f} GB", f"{gigabytes:g} GB", taken <= gigabytes)

    return figure


def beats_the_scheduler(times: float, rule: str) -> Target:
    def figure(work: Work, ours: Measurement) -> Figure:
        real = scheduler_seconds(PLACEMENT_NODES, rule, placement_in(ours), whole=work.whole_baseline)
        ratio = real / ours.seconds
        measured = f"{ratio:.0f} times as fast as kube-scheduler ({real:.0f} s)"
        return Figure(measured, f"at least {times:g} times", ratio >= times)

    return figure
