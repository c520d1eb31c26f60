"""Remedies that add, harden or soften a rule for spreading. Several causes offer them."""

from typing import Any, ClassVar

from podplan.cluster.terms import Term
from podplan.diagnosis.causes.placement.owner import CONSTRAINTS, Owner
from podplan.diagnosis.model import Remedy
from podplan.objects import labels
from podplan.objects.affinity import PREFERRED, REQUIRED
from podplan.objects.edits import Edit
from podplan.objects.origin import FieldPath
from podplan.objects.workloads import Deployment


class SpreadBy(Remedy, frozen=True):
    """A new constraint with maxSkew 1."""

    key: str
    hard: bool


class HardenSpread(Remedy, frozen=True):
    key: str
    # The fields that are set with it, so that drains and rollouts still work.
    safeguards: tuple[str, ...]


class RequireTerm(Remedy, frozen=True):
    key: str
    anti: bool


class Soften(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    key: str
    anti_affinity: bool


def safeguards(owner: Owner, path: FieldPath | None = None) -> dict[str, Any]:
    """What keeps a hard constraint from counting a drained node, or an old revision, as far as the release allows."""
    fields: dict[str, Any] = {}
    if owner.release.spread_node_policies:
        fields["nodeTaintsPolicy"] = "Honor"
    if owner.release.spread_match_label_keys and isinstance(owner.written, Deployment):
        fields["matchLabelKeys"] = [labels.POD_TEMPLATE_HASH]
    return {name: value for name, value in fields.items() if not (path and owner.value_at((*path, name)))}


def spread_by(owner: Owner, key: str, *, hard: bool) -> list[SpreadBy]:
    """Empty if the pod has such a constraint already: the API server refuses a second."""
    when, present = "DoNotSchedule" if hard else "ScheduleAnyway", owner.spec.topology_spread_constraints
    if any((each.topology_key, each.when_unsatisfiable) == (key, when) for each in present):
        return []
    constraint = {"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": when, "labelSelector": owner.selector}
    edits = owner.edit((CONSTRAINTS, len(present)), constraint | (safeguards(owner) if hard else {}))
    return [SpreadBy(key, hard, edits=edits)]


def harden_spread(owner: Owner, key: str, path: FieldPath | None) -> list[HardenSpread]:
    if path is None or not spread_by(owner, key, hard=True):
        return []
    fields = safeguards(owner, path)
    return [HardenSpread(key, tuple(fields), edits=owner.setting(path, whenUnsatisfiable="DoNotSchedule", **fields))]


def require_term(owner: Owner, term: Term, **changed: Any) -> list[RequireTerm]:
    path = owner.term_path(term)
    if path is None:
        return []
    edits = _move_term(owner, path, REQUIRED, owner.value_at(path) | changed)
    return [RequireTerm(term.topology_key, term.anti, edits=edits)]


def prefer_term(owner: Owner, term: Term) -> list[Remedy]:
    path = owner.term_path(term)
    if path is None:
        return []
    edits = _move_term(owner, path, PREFERRED, {"weight": 100, "podAffinityTerm": owner.value_at(path)})
    return [Soften(term.topology_key, True, edits=edits)]


def without_term(owner: Owner, path: FieldPath) -> tuple[Edit, ...]:
    """The last term of a list takes the list with it."""
    return owner.edit(path[:3] if len(owner.value_at(path[:3]) or ()) == 1 else path[:4], None)


def _move_term(owner: Owner, path: FieldPath, to_list: str, entry: dict[str, Any]) -> tuple[Edit, ...]:
    destination = (*path[:2], to_list)
    return owner.edit((*destination, len(owner.value_at(destination) or ())), entry) + without_term(owner, path)
