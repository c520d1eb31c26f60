"""Reads msgspec's error text, which is the only way to learn where a value does not fit its type."""

import re
from typing import Any, NamedTuple

from msgspec import ValidationError

from podplan.objects.origin import FieldPath

_STEP = re.compile(r"\.([^.\[`]+)|\[([0-9]+|\.\.\.)\]")
_UNKNOWN_FIELD = re.compile(r"Object contains unknown field `(.*)`", re.DOTALL)
_WRONG_TYPE = re.compile(r"Expected `(?P<wanted>.*?)`, got `(?P<got>.*?)`")
_TYPES = {"str": str, "int": int, "float": float, "bool": bool, "object": dict, "array": list}


class Mismatch(NamedTuple):
    path: FieldPath
    # A clause to follow the path in a message.
    problem: str
    # For a value of the wrong type, msgspec's names for the types that would fit, and for the one that it found.
    wanted: tuple[str, ...] = ()
    got: str = ""


def find_mismatch(error: ValidationError, value: Any = None, unknown_field: str = "is not a field here") -> Mismatch:
    """Return the field that the error is about, and its problem.

    msgspec does not say which key of a mapping it means. The path ends at that mapping, unless the `value` that
    failed to convert is given and one of its entries has the wrong type.
    """
    problem, _, where = str(error).partition(" - at `")
    wrong_type = _WRONG_TYPE.match(problem)
    got = wrong_type["got"] if wrong_type else ""
    path = _path(where, value, _TYPES.get(got))
    if unknown := _UNKNOWN_FIELD.fullmatch(problem):
        return Mismatch((*path, unknown[1]), unknown_field)
    wanted = tuple(wrong_type["wanted"].split(" | ")) if wrong_type else ()
    return Mismatch(path, problem[:1].lower() + problem[1:], wanted, got)


def _path(where: str, value: Any, wrong_type: type | None) -> FieldPath:
    path: list[str | int] = []
    for key, index in _STEP.findall(where):
        if index != "...":
            path.append(key or int(index))
        elif suspects := [key for key, item in (value or {}).items() if type(item) is wrong_type]:
            path.append(suspects[0])
        else:
            break
        value = None if value is None else value[path[-1]]
    return tuple(path)
