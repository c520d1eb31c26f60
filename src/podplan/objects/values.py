"""Plain JSON values."""

from typing import Any, TypeVar, cast

T = TypeVar("T")


def without_nulls(value: Any) -> Any:
    """A null field counts as absent, as it does for the programs that really read these files."""
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


def copied(value: T) -> T:
    """As `deepcopy`, several times as fast."""
    if isinstance(value, dict):
        return cast("T", {key: copied(item) for key, item in value.items()})
    return cast("T", [copied(item) for item in value]) if isinstance(value, list) else value


def dig(value: Any, *path: str) -> Any:
    """Return the value below these keys, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value
