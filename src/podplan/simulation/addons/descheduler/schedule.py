"""When the descheduler runs, going by the command line and the spec of its Deployment or CronJob."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from podplan.objects.errors import field_error
from podplan.objects.meta import KubeObject
from podplan.objects.refs import parse_ref
from podplan.objects.times import CRON_MACROS, parse_duration
from podplan.simulation.controllers.workload import WorkloadController
from podplan.simulation.world import World
from podplan.sources.collecting.addons import command_line, may_be_addon

ASSUMED_INTERVAL = 300.0
CommandLines = Mapping[str, Sequence[str]]

_INTERVAL = re.compile(r"--descheduling-interval[= ]((?:[0-9]{1,9}(?:\.[0-9]{1,9})?(?:ms|[smh]))+)")
_DRY_RUN = re.compile(r"--dry-run(?:=true)?(?!\S)")
_ZONE_PREFIX = re.compile(r"(?:(?:CRON_)?TZ=(\S+)\s+)?(.*)", re.DOTALL)


class Schedule(NamedTuple):
    running: bool = True
    # With neither an interval nor a cron expression, the input does not say.
    interval: float | None = None
    cron: str = ""
    time_zone: str = ""

    @property
    def period(self) -> float:
        return self.interval or ASSUMED_INTERVAL

    def wait(self, now: float) -> float:
        """Return the seconds until the next pass."""
        if not self.cron:
            return self.period
        from zoneinfo import ZoneInfo

        from cronsim import CronSim

        moment = datetime.fromtimestamp(now, ZoneInfo(self.time_zone) if self.time_zone else UTC)
        following: datetime | None = next(CronSim(self.cron, moment), None)
        return following.timestamp() - now if following else math.inf


def deciding_words(words: Sequence[str]) -> tuple[str, ...]:
    """Return all that podplan reads of a command line, and nothing if it is not a descheduler's."""
    line = " ".join(words)
    if "descheduler" not in line and "--policy-config-file" not in line:
        return ()
    interval = [f"--descheduling-interval={text}" for text in _INTERVAL.findall(line)]
    return "--policy-config-file", *interval[-1:], *(["--dry-run"] if _DRY_RUN.search(line) else [])


def command_lines_in(manifests: Iterable[KubeObject]) -> dict[str, tuple[str, ...]]:
    """Return the deciding words of each descheduler among the manifests, by its ref."""
    documents = ((obj, obj.origin.document()) for obj in manifests if obj.origin and may_be_addon(obj))
    lines = {obj.ref: deciding_words(command_line(obj.kind, value or {}) or ()) for obj, value in documents}
    return {ref: words for ref, words in lines.items() if words}


def schedule_of(lines: CommandLines, world: World) -> Schedule:
    """A workload says more than its pod, and a descheduler that runs counts before one that does not."""
    workloads = [ref for ref in lines if not parse_ref(ref).is_pod] or list(lines)
    schedules = [_schedule(" ".join(lines[ref]), ref, world) for ref in workloads]
    return max(schedules, key=lambda each: each.running, default=Schedule())


def _schedule(line: str, ref: str, world: World) -> Schedule:
    controller = world.owners.controllers.get(ref)
    workload = controller.workload if isinstance(controller, WorkloadController) else None
    deleted = isinstance(controller, WorkloadController) and controller.deleted
    if _DRY_RUN.search(line) or deleted or (workload and not workload.replicas):
        return Schedule(running=False)
    # With an interval it never exits, whatever started it.
    if (interval := _INTERVAL.search(line)) and (seconds := parse_duration(interval[1])):
        return Schedule(interval=seconds)
    return _by_cron(workload, *workload.schedule, world.clock.now) if workload and workload.schedule else Schedule()


def _by_cron(cron_job: KubeObject, expression: str, zone: str, now: float) -> Schedule:
    """Takes the spellings of robfig/cron, which the CronJob controller uses."""
    from cronsim import CronSimError

    written = _ZONE_PREFIX.fullmatch(expression.strip())
    assert written
    zone, text = zone or written[1] or "", written[2]
    schedule = Schedule(cron=CRON_MACROS.get(text, text).replace("?", "*"), time_zone=zone)
    try:
        if text.startswith("@every "):
            return Schedule(interval=max(1.0, parse_duration(text.removeprefix("@every ").strip())))
        if len(schedule.cron.split()) != 5:
            raise ValueError("it needs five fields")
        schedule._replace(time_zone="").wait(now)
    except (CronSimError, ValueError) as error:
        # People switch a CronJob off with a day that never comes, such as 31 February.
        if re.fullmatch(r"\S+ \S+ 3[01] \S+ \*", schedule.cron) and "day-of-month" in str(error):
            return Schedule(running=False)
        raise field_error(cron_job, ("spec", "schedule"), f"{text!r} is not a cron schedule: {error}") from None
    try:
        schedule.wait(now)
    except (KeyError, ValueError, OSError):
        raise field_error(cron_job, ("spec", "timeZone"), f"{zone!r} is not a time zone") from None
    return schedule
