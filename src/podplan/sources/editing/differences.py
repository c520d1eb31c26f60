"""Finds the next small change that takes one value towards another."""

import json
from typing import Any, Literal, NamedTuple

from podplan.objects.origin import FieldPath


class ValueChange(NamedTuple):
    """`set` also adds a key or appends an item. `rename` gives the key at `path` its `new_key`."""

    action: Literal["set", "remove", "rename"]
    path: FieldPath
    new_key: str = ""


def same(one: Any, other: Any) -> bool:
    """Compare two values. Unlike `==`, this tells true from 1."""
    return bool(one == other) and json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


def next_change(old: Any, new: Any, path: FieldPath = ()) -> ValueChange | None:
    if same(old, new):
        return None
    if isinstance(old, dict) and isinstance(new, dict) and old and new:
        return _in_mapping(old, new, path)
    if isinstance(old, list) and isinstance(new, list) and old and new:
        return _in_list(old, new, path)
    return ValueChange("set", path)


def _in_mapping(old: dict[str, Any], new: dict[str, Any], path: FieldPath) -> ValueChange | None:
    gone = [key for key in old if key not in new]
    added = [key for key in new if key not in old]
    for key in gone:
        # A corrected key keeps its place and its comment.
        if new_key := next((other for other in added if same(old[key], new[other])), None):
            return ValueChange("rename", (*path, key), new_key)
    if added or gone:
        return ValueChange("set", (*path, added[0])) if added else ValueChange("remove", (*path, gone[0]))
    key = next(key for key in old if not same(old[key], new[key]))
    return next_change(old[key], new[key], (*path, key))


def _in_list(old: list[Any], new: list[Any], path: FieldPath) -> ValueChange | None:
    if len(old) > len(new):
        cheapest = min(range(len(old)), key=lambda index: _cost_of_removing(index, old, new))
        return ValueChange("remove", (*path, cheapest))
    for index, item in enumerate(old):
        if step := next_change(item, new[index], (*path, index)):
            return step
    return ValueChange("set", (*path, len(old)))


def _cost_of_removing(index: int, old: list[Any], new: list[Any]) -> tuple[bool, int]:
    rest = old[:index] + old[index + 1 :]
    is_still_wanted = new.count(old[index]) >= old.count(old[index])
    return is_still_wanted, sum(_distance(one, other) for one, other in zip(rest, new, strict=False))


def _distance(one: Any, other: Any) -> int:
    if isinstance(one, dict) and isinstance(other, dict):
        return sum(one.get(key) != other.get(key) for key in one.keys() | other.keys())
    return int(one != other)
