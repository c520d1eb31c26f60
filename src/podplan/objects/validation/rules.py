"""How strictly an object is judged, and how a check says no."""

from functools import cache
from typing import NamedTuple

from podplan.objects.origin import FieldPath
from podplan.objects.releases import Release
from podplan.objects.versions import Version, Versioned, between, since


class Tightenings(Versioned):
    """Checks that the API server makes only in some releases."""

    stateful_set_name_without_dots = since("1.27")
    spread_keys_apart_from_selector = between("1.27", "1.34")
    restart_policy_only_for_sidecars = between("1.29", "1.34")
    node_affinity_values_are_labels = since("1.33")


@cache
def _tightenings(version: Version) -> Tightenings:
    return Tightenings(version)


class Rules(NamedTuple):
    """A server has already accepted an object that has a uid, perhaps under older rules.

    Such an object is not judged `strict`ly: it is refused only for what podplan would crash on or misread.
    """

    release: Release
    strict: bool

    @property
    def tightenings(self) -> Tightenings:
        return _tightenings(self.release.version)


class Invalid(Exception):
    def __init__(self, path: FieldPath, problem: str) -> None:
        self.path = path
        self.problem = problem
