"""A change to one field of one object: what fixes are made of."""

from typing import Any, TypeVar

from msgspec import Struct, convert, to_builtins
from msgspec.structs import replace

from podplan.objects.meta import KubeObject
from podplan.objects.origin import FieldPath

T = TypeVar("T", bound=KubeObject)


class Edit(Struct, frozen=True):
    """Set the field at `path` to `value`, or remove it for None.

    Missing parents are created, and an index one past the end of a list appends.
    """

    ref: str
    path: FieldPath
    value: Any = None


def as_document(obj: KubeObject) -> dict[str, Any]:
    """The fields that podplan reads, as plain JSON values."""
    return {"kind": obj.kind, **_with_lists(to_builtins(replace(obj, source=None)))}


def edited(obj: T, edits: list[Edit]) -> T:
    document = as_document(obj)
    for edit in edits:
        set_field(document, edit.path, edit.value)
    return replace(convert(document, type(obj)), source=obj.source)


def set_field(parent: Any, path: FieldPath, value: Any) -> None:
    step, rest = path[0], path[1:]
    exists = step < len(parent) if isinstance(step, int) else parent.get(step) is not None
    if not exists and value is None:
        return
    if not exists and isinstance(step, int):
        parent.append(None)
        step = len(parent) - 1
    if rest:
        if not exists:
            parent[step] = [] if isinstance(rest[0], int) else {}
        set_field(parent[step], rest, value)
    elif value is None:
        del parent[step]
    else:
        parent[step] = _with_lists(value)


def _with_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_lists(item) for key, item in value.items()}
    return [_with_lists(item) for item in value] if isinstance(value, list | tuple) else value
