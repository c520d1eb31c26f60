"""Plain JSON values."""

from typing import Any


def without_nulls(value: Any) -> Any:
    """A null field counts as absent, as it does for the programs that really read these files."""
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value
