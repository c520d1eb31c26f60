"""How many processes are worth starting."""

import math
import os
from contextlib import suppress
from pathlib import Path

# The files that hold a container's CPU quota and its period, under cgroup v2 and v1.
_QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))


def core_count(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """A container sees all of its host's cores, however few its CPU limit lets it use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in _QUOTA_FILES:
        # Without a limit, the quota is `max` or -1.
        with suppress(OSError, ValueError):
            quota, period = (int(word) for name in names for word in (cgroup / name).read_text().split())
            if quota > 0 and period > 0:
                return min(cores, math.ceil(quota / period))
    return cores
