"""The benchmark's rows: what each one times, and the targets that it is held to."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from bench.layout import RULE_WEIGHTS
from bench.measure import Failed, Measurement
from bench.work import Work

GIGABYTE = 10**9
MOST_GROWTH = 12


@dataclass(frozen=True)
class Figure:
    value: float
    unit: str
    limit: float
    is_floor: bool = False

    @property
    def met(self) -> bool:
        return self.value >= self.limit if self.is_floor else self.value <= self.limit


Targets = Callable[[Work, Measurement], Iterator[Figure]]


@dataclass(frozen=True)
class Row:
    name: str
    run: Callable[[Work], Measurement]
    targets: Targets
    grows: bool = True


def _beats_the_scheduler(rule: str, work: Work, ours: Measurement) -> Iterator[Figure]:
    real = work.real_scheduler(rule)
    yield Figure(real / ours.seconds, f"times as fast as kube-scheduler ({real:.1f} s)", 30, is_floor=True)


def _memory_beyond_the_file(ours: Measurement) -> Figure:
    if not ours.anonymous_bytes:
        raise Failed("memory can only be measured where there is a /proc")
    return Figure(ours.anonymous_bytes / GIGABYTE, "GB beyond the mapped file", 2)


def _beats_json_load(work: Work, ours: Measurement) -> Iterator[Figure]:
    load = work.json_load().seconds
    yield Figure(ours.seconds / load, f"times json.load ({load:.1f} s)", 1)
    yield _memory_beyond_the_file(ours)


def _near_explain(limit: float, work: Work, ours: Measurement) -> Iterator[Figure]:
    explain = work.explain().seconds
    yield Figure(ours.seconds / explain, f"times explain from JSON ({explain:.1f} s)", limit)


def _yaml_near_json(work: Work, ours: Measurement) -> Iterator[Figure]:
    yield from _near_explain(8, work, ours)
    yield _memory_beyond_the_file(ours)


def _within(seconds: float, work: Work, ours: Measurement) -> Iterator[Figure]:
    yield Figure(ours.seconds, "s", seconds)


def growth(row: Row, work: Work, ours: Measurement) -> Iterator[Figure]:
    tenth = row.run(work.tenth())
    yield Figure(
        ours.seconds / tenth.seconds, f"times the time at a tenth of the pods ({tenth.seconds:.2f} s)", MOST_GROWTH
    )
    if tenth.peak_bytes:
        yield Figure(ours.peak_bytes / tenth.peak_bytes, "times the memory at a tenth of the pods", MOST_GROWTH)


ROWS = (
    *(
        Row(f"place-{rule}", partial(Work.place, rule=rule), partial(_beats_the_scheduler, rule))
        for rule in RULE_WEIGHTS
    ),
    Row("explain-json", Work.explain, _beats_json_load),
    Row("explain-yaml", partial(Work.explain, suffix=".yaml"), _yaml_near_json),
    Row("drain-node", Work.drain, partial(_near_explain, 1.5)),
    Row("fail-zone", Work.fail_zone, partial(_near_explain, 4)),
    Row("check", Work.check, partial(_within, 60)),
    Row("upgrade", Work.upgrade, partial(_within, 20)),
    Row("small-help", Work.help, partial(_within, 0.15), grows=False),
    Row("small-explain", Work.small_explain, partial(_within, 0.4), grows=False),
    Row("small-drain-200-runs", Work.small_drains, partial(_within, 2), grows=False),
)
