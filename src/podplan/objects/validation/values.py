"""Single values: choices, numbers, percentages and times."""

import re
from collections.abc import Iterable, Sequence

from podplan.objects.meta import Condition, IntOrPercent
from podplan.objects.origin import FieldPath
from podplan.objects.times import parse_time
from podplan.objects.validation.rules import Invalid

INT32 = 2**31 - 1
INT64 = 2**63 - 1
# The most pods that Kubernetes supports in one cluster.
MOST_REPLICAS = 150_000

_PERCENT = re.compile(r"[0-9]{1,9}%")


def check_set(value: object, path: FieldPath) -> None:
    if not value:
        raise Invalid(path, "is required")


def check_choice(value: str | None, choices: Sequence[str], path: FieldPath) -> None:
    """None stands for a field that is absent; "" passes only if it is among the choices."""
    if value is None or value in choices:
        return
    listed = ", ".join(choice for choice in choices if choice)
    raise Invalid(path, f"{value!r} is not one of {listed}" if value else f"is required: one of {listed}")


def check_range(value: int | None, path: FieldPath, least: int = 0, most: int = INT32) -> None:
    if value is None or least <= value <= most:
        return
    if value < least and most >= INT32:
        raise Invalid(path, f"must be {least} or more, not {value}")
    raise Invalid(path, f"must be from {least} to {most}, not {value}")


def check_replicas(count: int | None, path: FieldPath) -> None:
    if count is not None and count > MOST_REPLICAS:
        raise Invalid(path, f"{count} is above podplan's limit of {MOST_REPLICAS} replicas")
    check_range(count, path)


def check_count_or_percent(value: IntOrPercent | None, path: FieldPath, *, above_all: bool = False) -> None:
    if not isinstance(value, str):
        check_range(value, path)
    elif not _PERCENT.fullmatch(value):
        raise Invalid(path, f"{value!r} is neither a number nor a percentage; write it like 1 (without quotes) or 25%")
    elif not above_all and int(value[:-1]) > 100:
        raise Invalid(path, f"must be 100% or less, not {value}")


def is_zero(value: IntOrPercent) -> bool:
    return int(str(value).removesuffix("%")) == 0


def check_unique(values: Iterable[str], path: FieldPath, field: str) -> None:
    seen = set()
    for index, value in enumerate(values):
        if value in seen:
            raise Invalid((*path, index, field), f"{value!r} appears twice")
        seen.add(value)


def check_time(text: str | None, path: FieldPath) -> None:
    if text is None:
        return
    try:
        parse_time(text)
    except ValueError as error:
        raise Invalid(path, str(error)) from None


def check_conditions(conditions: tuple[Condition, ...]) -> None:
    for index, condition in enumerate(conditions):
        check_time(condition.last_transition_time, ("status", "conditions", index, "lastTransitionTime"))
