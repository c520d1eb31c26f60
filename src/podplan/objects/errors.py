"""The one error that users see."""

from podplan.objects.meta import KubeObject
from podplan.objects.origin import FieldPath, dotted, place


class InputError(Exception):
    """Bad input or usage. The message names the file and line, or the object and field."""


def field_error(obj: KubeObject, path: FieldPath, problem: str) -> InputError:
    where = place(obj.origin, path) if obj.origin else ""
    return InputError(": ".join(part for part in (where, obj.ref, dotted(path), problem) if part))
