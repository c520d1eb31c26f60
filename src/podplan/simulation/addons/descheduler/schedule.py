"""How often the descheduler runs, going by its Deployment or CronJob."""

import re
from typing import NamedTuple

from podplan.objects.inventory import Inventory
from podplan.objects.refs import parse_ref
from podplan.objects.times import parse_duration
from podplan.objects.workloads import Workload

_INTERVAL = re.compile(r"--descheduling-interval[= ]((?:[0-9.]+(?:ms|[smh]))+)")
_DRY_RUN = re.compile(r"--dry-run(?:=true)?(?!\S)")
ASSUMED_INTERVAL = 300.0


class Schedule(NamedTuple):
    running: bool
    # None if the input does not say.
    interval: float | None


def schedule_of(inventory: Inventory) -> Schedule:
    for ref in sorted(inventory.arguments, key=lambda ref: parse_ref(ref).is_pod):
        line, obj = " ".join(inventory.arguments[ref]), inventory.find(ref)
        if "descheduler" in line or "--policy-config-file" in line:
            stopped = _DRY_RUN.search(line) or (isinstance(obj, Workload) and not obj.replicas)
            interval = _INTERVAL.search(line)
            return Schedule(not stopped, (parse_duration(interval[1]) or None) if interval else None)
    return Schedule(running=True, interval=None)
