"""Reads the taints and labels of a pool in each cloud's spelling, and checks that a kubelet could register them."""

from msgspec import Struct

from podplan.objects.meta import Labels
from podplan.objects.node import Taint
from podplan.objects.node_groups import EFFECTS, check_label, parse_taint
from podplan.objects.origin import FieldPath
from podplan.sources.groups.entry import Entry, Scalar, Scalars, as_text, scalar_text

_EFFECTS = {effect.upper(): effect for effect in EFFECTS}


class CloudTaint(Struct):
    key: str
    effect: str = ""
    value: Scalar | None = None


def read_taints(entry: Entry, path: FieldPath, taints: tuple[CloudTaint | str, ...]) -> tuple[Taint, ...]:
    return tuple(entry.checked((*path, index), _parsed, taint) for index, taint in enumerate(taints))


def read_labels(entry: Entry, path: FieldPath, given: Scalars) -> Labels:
    result = as_text(given)
    for key, value in result.items():
        entry.checked((*path, key), check_label, key, value)
    return result


def _parsed(taint: CloudTaint | str) -> Taint:
    """Convert to a Kubernetes taint. Raises ValueError with a sentence fit for the user."""
    if isinstance(taint, str):
        return parse_taint(taint)
    effect = _EFFECTS.get(taint.effect.replace("_", ""), taint.effect)
    return parse_taint(f"{taint.key}={'' if taint.value is None else scalar_text(taint.value)}:{effect}")
