"""How many processes are worth starting."""

import math
import os
from contextlib import suppress
from pathlib import Path

# The folder of the CPU controller, and its files with the quota and the period: under cgroup v2, and v1.
_QUOTA_FILES = (("", ("cpu.max",)), ("cpu", ("cpu.cfs_quota_us", "cpu.cfs_period_us")))


def core_count(cgroup: Path = Path("/sys/fs/cgroup"), membership: Path = Path("/proc/self/cgroup")) -> int:
    """A container sees all of its host's cores, however few its CPU limit lets it use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for controller, names in _QUOTA_FILES:
        own = _own_group(membership, controller)
        for folder in (cgroup / controller / group for group in (own, *own.parents)):
            # Without a limit, the quota is `max` or -1.
            with suppress(OSError, ValueError):
                quota, period = (int(word) for name in names for word in (folder / name).read_text().split())
                if quota > 0 and period > 0:
                    cores = min(cores, math.ceil(quota / period))
    return cores


def _own_group(membership: Path, controller: str) -> Path:
    """A privileged container or a systemd unit sees the whole tree, and its limit is on its own group or one above."""
    with suppress(OSError, ValueError):
        for _, controllers, group in (line.split(":", 2) for line in membership.read_text().splitlines()):
            if controller in controllers.split(","):
                return Path(group.lstrip("/"))
    return Path()
