"""Where an object came from, so that errors, findings and patches can point at a line."""

from collections.abc import Sequence
from typing import Any, Protocol

FieldPath = tuple[str | int, ...]


class Origin(Protocol):
    """A place in the input. Lines are looked up on demand, so a large dump pays nothing for them."""

    @property
    def file(self) -> str: ...

    def line(self, path: FieldPath = ()) -> int | None:
        """The line of this field, or of its nearest parent that the file holds."""

    def document(self) -> dict[str, Any] | None:
        """The object as written, with the fields that podplan does not read; None if those are lost."""


def dotted(path: Sequence[str | int]) -> str:
    """A field path as the API server prints it: spec.containers[0].image."""
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path).lstrip(".")


def place(origin: Origin, path: FieldPath = ()) -> str:
    """`file:line` of a field, as far as it is known."""
    line = origin.line(path)
    return f"{origin.file}:{line}" if line else origin.file
