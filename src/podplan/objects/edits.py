"""A change to one field of one object: what fixes are made of."""

from typing import Any, TypeVar

from msgspec import Struct, ValidationError, convert, to_builtins
from msgspec.structs import replace

from podplan.objects.meta import KubeObject
from podplan.objects.origin import FieldPath
from podplan.objects.values import without_nulls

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


def whole_document(obj: KubeObject) -> dict[str, Any] | None:
    """The object as it is now, with the fields that podplan does not read. None if those are lost."""
    document = obj.origin.document() if obj.origin else None
    if document is None:
        return None
    try:
        as_read = convert(without_nulls(document), type(obj), strict=False)
    except ValidationError:
        return None
    _carry_changes(as_read, obj, document)
    return document


def _carry_changes(old: Any, new: Any, block: dict[str, Any]) -> None:
    """Make the changes between two structs in the block that the old one was read from."""
    for name, key in zip(old.__struct_fields__, old.__struct_encode_fields__, strict=True):
        before, after, inner = getattr(old, name), getattr(new, name), block.get(key)
        if key.startswith("podplan.") or before == after:
            continue
        if after is None:
            block.pop(key, None)
        elif isinstance(after, Struct) and before is not None:
            block[key] = inner or {}
            _carry_changes(before, after, block[key])
        elif _is_block_list(after) and len(after) == len(inner or ()) == len(before):
            for items in zip(before, after, block[key], strict=True):
                _carry_changes(*items)
        else:
            block[key] = _with_lists(to_builtins(after))


def _is_block_list(value: Any) -> bool:
    return isinstance(value, tuple) and bool(value) and isinstance(value[0], Struct)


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
