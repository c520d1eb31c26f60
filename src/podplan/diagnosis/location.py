"""Where in the user's files a finding points."""

from typing import NamedTuple

from podplan.objects.meta import KubeObject
from podplan.objects.origin import FieldPath, Origin


class Location(NamedTuple):
    """The field that a finding points at."""

    origin: Origin | None
    path: FieldPath = ()


def location_in(obj: KubeObject | None, *path: str | int) -> Location | None:
    return Location(obj.origin, path) if obj else None
