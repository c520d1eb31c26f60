"""The one error that users see."""

from podplan.objects.meta import KubeObject
from podplan.objects.origin import FieldPath, dotted


class InputError(Exception):
    """Bad input or usage. The message names the file and line, or the object and field."""


def field_error(obj: KubeObject, path: FieldPath, problem: str) -> InputError:
    return InputError(": ".join(part for part in (location(obj, path), obj.ref, dotted(path), problem) if part))


def location(obj: KubeObject, path: FieldPath = ()) -> str:
    """`file:line` of a field, as far as it is known."""
    if obj.origin is None:
        return ""
    line = obj.origin.line(path)
    return f"{obj.origin.file}:{line}" if line else obj.origin.file
