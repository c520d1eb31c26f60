"""What an answer rests on: defaults that were taken, and facts that are missing."""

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
