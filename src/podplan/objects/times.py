"""Timestamps and durations, both as seconds."""

import re
from datetime import UTC, datetime
from functools import lru_cache

CRON_MACROS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_UNITS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600, "d": 86400}
_PART = r"([0-9]{1,12}(?:\.[0-9]{0,12})?|\.[0-9]{1,12})(ns|us|ms|s|m|h|d)"

# The years 1 to 9999 in UTC: what can be printed again.
_EARLIEST, _LATEST = -62_135_596_800, 253_402_300_799


@lru_cache(maxsize=65536)
def parse_time(text: str) -> float:
    """Raises ValueError with a sentence fit for the user."""
    try:
        moment = datetime.fromisoformat(text)
        seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except ValueError:
        seconds = None
    if seconds is None or not _EARLIEST <= seconds <= _LATEST:
        raise ValueError(f"{text!r} is not a time; write it like 2025-01-15T12:00:00Z")
    return seconds


def format_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def parse_duration(text: str) -> float:
    """A Go duration, with days allowed. Raises ValueError with a sentence fit for the user."""
    if text != "0" and not re.fullmatch(f"(?:{_PART})+", text):
        raise ValueError(f"{text!r} is not a duration; write it like 3s, 1.5s, 2m or 1h30m")
    return float(sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, text)))


def format_duration(seconds: float) -> str:
    if round(seconds, 1) < 60:
        return f"{round(seconds, 1):g}s"
    rest, parts = round(seconds), []
    for unit in "dhms":
        count, rest = divmod(rest, int(_UNITS[unit]))
        if count:
            parts.append(f"{count}{unit}")
    return "".join(parts[:2])
