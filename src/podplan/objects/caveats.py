"""What an answer rests on: defaults that were taken, and facts that are missing."""

from collections.abc import Iterable

from msgspec import Struct


class Assumption(Struct, frozen=True):
    """Something that the input does not say, and the option that sets it."""

    summary: str
    option: str | None = None


class Unknown(Struct, frozen=True):
    """Something that bears on the answer but is missing or not modelled."""

    summary: str
    subjects: tuple[str, ...] = ()
    remedy: str | None = None


def merged_unknowns(unknowns: Iterable[Unknown]) -> list[Unknown]:
    """Those that differ only in their subjects become one."""
    subjects: dict[tuple[str, str | None], dict[str, None]] = {}
    for unknown in unknowns:
        subjects.setdefault((unknown.summary, unknown.remedy), {}).update(dict.fromkeys(unknown.subjects))
    return [Unknown(summary, tuple(named), remedy) for (summary, remedy), named in subjects.items()]
