"""How strictly an object is judged, and how a check says no."""

from typing import NamedTuple

from podplan.objects.errors import FieldProblem
from podplan.objects.releases import Release


class Rules(NamedTuple):
    """A server has already accepted an object that has a uid, perhaps under older rules.

    Such an object is not judged `strict`ly: it is refused only for what podplan would crash on or misread.
    """

    release: Release
    strict: bool


class Invalid(FieldProblem):
    """The API server would refuse this field. `path` starts at the object."""
