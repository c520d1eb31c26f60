"""Remedies that add, harden or soften a rule for spreading pods."""

from typing import Any

from podplan.cluster.terms import Term
from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.remedies.edit_target import CONSTRAINTS, EditTarget, PodTarget
from podplan.objects.affinity import PREFERRED, REQUIRED
from podplan.objects.edits import Edit
from podplan.objects.origin import FieldPath
from podplan.objects.phrases import domain_noun, listed, named

_WAITS = "A pod that cannot keep the rule stays Pending."


def rebalance(workload: str) -> Remedy:
    return Remedy(f"Run the descheduler's RemovePodsViolatingTopologySpreadConstraint for {named(workload)}")


def loosened(summary: str, key: str, edits: tuple[Edit, ...]) -> Remedy:
    """Return a remedy that keeps pods less strictly apart by that key."""
    cost = f"More replicas may then share a {domain_noun(key)}, and they do not move apart later."
    return Remedy(summary, harm=Harm.MINOR, costs=(cost,), edits=edits)


def spread_by(target: EditTarget, key: str, *, hard: bool) -> list[Remedy]:
    """Add a constraint, unless the pod has such a one already: the API server refuses a second."""
    if target.constraint_path(key, hard=hard):
        return []
    end = len(target.spec.topology_spread_constraints)
    edits = target.edit((CONSTRAINTS, end), _constraint(target, key, hard=hard))
    summary = f"Add a {'hard' if hard else 'soft'} spread constraint by {domain_noun(key)} with maxSkew 1"
    return [Remedy(summary, costs=(_WAITS,) if hard else (), edits=edits)]


def harden_spread(target: PodTarget, key: str, path: FieldPath | None) -> list[Remedy]:
    if path is None or target.constraint_path(key, hard=True):
        return []
    fields = _safeguards(target, path)
    edits = target.setting(path, whenUnsatisfiable="DoNotSchedule", **fields)
    safeguards = f", with {listed(fields)}" if fields else ""
    summary = f"Make the {domain_noun(key)} spread hard (DoNotSchedule){safeguards}"
    return [Remedy(summary, costs=(_WAITS,), edits=edits)]


def require_term(target: PodTarget, term: Term, **changed: Any) -> list[Remedy]:
    path = target.term_path(term)
    if path is None:
        return []
    edits = _move_term(target, path, REQUIRED, target.value_at(path) | changed)
    cost = _WAITS
    return [Remedy(f"Make the {'anti-affinity' if term.anti else 'pod affinity'} required", costs=(cost,), edits=edits)]


def prefer_term(target: PodTarget, term: Term) -> list[Remedy]:
    path = target.term_path(term)
    if path is None:
        return []
    edits = _move_term(target, path, PREFERRED, {"weight": 100, "podAffinityTerm": target.value_at(path)})
    return [loosened("Make the anti-affinity preferred instead of required", term.topology_key, edits)]


def without_term(target: PodTarget, path: FieldPath) -> tuple[Edit, ...]:
    """Return the edit that removes an affinity term. The last term of a list takes the list with it."""
    return target.edit(path[:3] if len(target.value_at(path[:3]) or ()) == 1 else path[:4], None)


def hard_spread_edits(target: EditTarget, key: str) -> tuple[Edit, ...]:
    """Return edits that give the pods a hard constraint with maxSkew 1, in place of any soft one by that key."""
    if target.constraint_path(key, hard=True):
        return ()
    end = (CONSTRAINTS, len(target.spec.topology_spread_constraints))
    return target.edit(target.constraint_path(key, hard=False) or end, _constraint(target, key, hard=True))


def _move_term(target: PodTarget, path: FieldPath, to_list: str, entry: dict[str, Any]) -> tuple[Edit, ...]:
    destination = (*path[:2], to_list)
    return target.edit((*destination, len(target.value_at(destination) or ())), entry) + without_term(target, path)


def _constraint(target: EditTarget, key: str, *, hard: bool) -> dict[str, Any]:
    when = "DoNotSchedule" if hard else "ScheduleAnyway"
    constraint = {"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": when, "labelSelector": target.selector}
    return constraint | _safeguards(target) if hard else constraint


def _safeguards(target: EditTarget, path: FieldPath | None = None) -> dict[str, Any]:
    """Return the fields of this release that keep a hard constraint from counting a drained node or an old revision."""
    fields: dict[str, Any] = {}
    if target.release.spread_node_policies:
        fields["nodeTaintsPolicy"] = "Honor"
    if target.release.spread_match_label_keys and target.owns_replica_sets:
        fields["matchLabelKeys"] = [target.revision_label]
    return {name: value for name, value in fields.items() if not (path and target.value_at((*path, name)))}
