"""Reads single values as kubectl prints them. Each reader gives None for text that it cannot read."""

import re
from collections.abc import Iterable
from datetime import datetime

from podplan.objects.affinity import SpreadConstraint, Toleration
from podplan.objects.errors import InputError
from podplan.objects.meta import Labels, LabelSelector, Requirement
from podplan.objects.node import Taint
from podplan.objects.quantity import parse_quantity
from podplan.objects.selectors import parse_selector

NAME = r"[a-z0-9][-a-z0-9.]{0,252}"
AGE = r"(?:(?:[0-9]{1,4}[smhdy]){1,2}|<unknown>|<invalid>)"
TIME = r"[A-Z][a-z]{2}, ([0-9]{2}) ([A-Z][a-z]{2}) ([0-9]{4}) ([0-9:]{8}) ([-+][0-9]{4})"

_KEY = r"[A-Za-z0-9][-A-Za-z0-9_./]*"
_VALUE = r"[-A-Za-z0-9_.]*"
_EFFECT = r"NoSchedule|PreferNoSchedule|NoExecute"
_LABEL = re.compile(rf"({_KEY})=({_VALUE})")
_ANNOTATION = re.compile(rf"({_KEY})(?:: |=)(.*)")
_TAINT = re.compile(rf"({_KEY})(?:=({_VALUE}))?:({_EFFECT})")
_TOLERATION = re.compile(
    rf"({_KEY})?(?:=({_VALUE}))?(:Exists|:Equal)?(?::({_EFFECT}))?( ?op=Exists)?(?: for (-?[0-9]{{1,18}})s)?"
)
_SPREAD = re.compile(
    r"(\S+):(DoNotSchedule|ScheduleAnyway) when max skew ([1-9][0-9]{0,8}) is exceeded(?: for selector (.+))?"
)
_RESOURCE = re.compile(r"([a-z][-A-Za-z0-9_./]*):\s+(\S+)")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "y": 365 * 86400}
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def is_name(text: str) -> bool:
    return re.fullmatch(NAME, text) is not None


def name_or_none(text: str) -> str | None:
    return text if is_name(text) else None


def is_quantity(text: str) -> bool:
    try:
        return parse_quantity(text) >= 0
    except ValueError:
        return False


def read_integer(text: str) -> int | None:
    return int(text) if re.fullmatch(r"-?[0-9]{1,10}", text) and -(2**31) <= int(text) < 2**31 else None


def read_age(text: str) -> float | None:
    parts = re.findall(r"([0-9]+)([smhdy])", text) if re.fullmatch(AGE, text) else []
    return float(sum(int(count) * _SECONDS[unit] for count, unit in parts)) if parts else None


def read_times(text: str) -> list[float | None]:
    """Return every time in a line. Go's zero time, in the year 1, stands for none."""
    return [_read_time(*parts) for parts in re.findall(TIME, text)]


def read_time(text: str) -> float | None:
    return next(iter(read_times(text)), None)


def _read_time(day: str, month: str, year: str, clock: str, offset: str) -> float | None:
    try:
        moment = datetime.fromisoformat(f"{year}-{_MONTHS.index(month) + 1:02}-{day}T{clock}{offset}")
    except ValueError:
        return None
    return moment.timestamp() if 2000 <= moment.year < 3000 else None


def read_label(text: str) -> tuple[str, str] | None:
    match = _LABEL.fullmatch(text)
    return (match[1], match[2]) if match else None


def read_annotations(entries: Iterable[str]) -> Labels:
    """Read the one-line annotations whose keys have a prefix. That finds podplan's and skips long values."""
    matches = (_ANNOTATION.fullmatch(entry) for entry in entries)
    return {match[1]: match[2].strip() for match in matches if match and "/" in match[1]}


def read_resource(text: str) -> tuple[str, str] | None:
    match = _RESOURCE.fullmatch(text)
    return (match[1], match[2]) if match and is_quantity(match[2]) else None


def read_taint(text: str) -> Taint | None:
    match = _TAINT.fullmatch(text)
    return Taint(match[1], match[2] or "", match[3]) if match else None


def read_toleration(text: str, shows_operators: bool) -> Toleration | None:
    """Parse a toleration. Before 1.19 kubectl printed no operator; without a value it is nearly always Exists."""
    match = _TOLERATION.fullmatch(text if text != "op=Exists" else " op=Exists")
    if not match:
        return None
    key, value, old_operator, effect, exists, seconds = match.groups("")
    any_value = exists or old_operator == ":Exists" or not (value or shows_operators or old_operator)
    return Toleration(key, "Exists" if any_value else "", value, effect, int(seconds) if seconds else None)


def read_spread(text: str) -> SpreadConstraint | None:
    match = _SPREAD.fullmatch(text)
    if not match:
        return None
    try:
        selector = _read_selector(match[4]) if match[4] else None
    except InputError:
        return None
    return SpreadConstraint(int(match[3]), match[1], match[2], selector)


def _read_selector(text: str) -> LabelSelector:
    labels, expressions = {}, []
    for key, operator, values in parse_selector("" if text == "<none>" else text):
        if operator in ("Gt", "Lt"):
            raise InputError(f"a label selector has no operator {operator}")
        if operator == "In" and len(values) == 1 and key not in labels:
            labels[key] = values[0]
        else:
            expressions.append(Requirement(key, operator, values))
    return LabelSelector(labels, tuple(expressions))
