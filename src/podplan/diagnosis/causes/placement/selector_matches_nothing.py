"""The selector of a spread constraint or an anti-affinity term catches no pod, so the rule does nothing."""

from typing import Any, Literal

from msgspec.structs import replace

from podplan.cluster.terms import PodQuery, Term
from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.remedies.base import Remedy
from podplan.diagnosis.remedies.edit_target import PodTarget
from podplan.diagnosis.remedies.spreading import harden_spread, require_term
from podplan.diagnosis.scene import Scene
from podplan.objects import labels
from podplan.objects.edits import Edit
from podplan.objects.phrases import domain_noun, named
from podplan.objects.refs import parse_ref
from podplan.objects.selectors import NOTHING, Selector, format_selector, from_labels, matches
from podplan.scheduler.plugins.spread_rules import SpreadRule

Fault = Literal["absent", "empty", "labels", "namespaces"]


class SelectorMatchesNothing(Cause, frozen=True):
    id = "selector-matches-nothing"
    title = "A spread or anti-affinity rule selects no pod"

    anti_affinity: bool
    key: str
    fault: Fault
    wanted: Selector
    # The labels by which the workload selects its own pods.
    own: Selector

    def describe(self) -> str:
        fault = {
            "absent": "it has no labelSelector",
            "empty": "its labelSelector is empty, which counts no pod",
            "labels": f"it wants {format_selector(self.wanted)}, and the pods have {format_selector(self.own)}",
            "namespaces": "it looks only in other namespaces, where no pod matches",
        }[self.fault]
        if self.anti_affinity:
            return f"The anti-affinity of {named(self.subject)} does nothing: {fault}."
        rule = f"{domain_noun(self.key)} spread constraint"
        return f"The {rule} of {named(self.subject)} does nothing: {fault}. It also turns default spreading off."


def detect_idle_selectors(target: PodTarget, scene: Scene) -> list[Link]:
    pod = target.pod.template
    links = []
    for rule in scene.profile_for(pod).spread_rules(pod, scene.state):
        query = PodQuery.within(pod.namespace, rule.selector or NOTHING)
        if rule.position is not None and rule.members not in pod.sets and not _matches_any(query, scene):
            links.append(_idle_rule(rule, target))
    # A term against one revision has done its work once that revision is gone.
    for term in (
        each for each in pod.terms if all(clause.key != labels.ROLLOUT_HASH for clause in each.query.selector)
    ):
        if term.anti and not scene.state.catalog.selects(term.query, pod) and not _matches_any(term.query, scene):
            links.append(_idle_term(term, target))
    return links


def _matches_any(query: PodQuery, scene: Scene) -> bool:
    """Whether the query selects a pod, or would select those of a workload that has none just now."""
    if scene.state.pods_in(scene.state.catalog.matching(query)):
        return True
    scope, owners = query.scopes[0], scene.world.owners
    # A ReplicaSet that is a part of another workload may be an old revision.
    refs = (ref for ref in owners.controllers if not (ref in owners.parents and parse_ref(ref).is_replica_set))
    return any(
        (workload.namespace in scope.names or scope.selector is not None)
        and matches(query.selector, workload.spec.template.metadata.labels)
        for workload in filter(None, map(scene.workload, refs))
    )


def _own(target: PodTarget) -> Selector:
    return from_labels(target.selector.get("matchLabels") or target.pod.template.labels)


def _idle_rule(rule: SpreadRule, target: PodTarget) -> Link:
    fault: Fault = "absent" if rule.selector == NOTHING else "labels" if rule.selector else "empty"
    path, own = target.rule_path(rule), _own(target)
    edits = target.setting(path, labelSelector=target.selector)
    hardened = [replace(each, edits=edits + each.edits) for each in harden_spread(target, rule.key, path)]
    remedies = _select_own_pods(own, edits, hardened)
    cause = SelectorMatchesNothing(False, rule.key, fault, rule.selector, own, subject=target.ref)
    return Link(cause, target.location(path and (*path, "labelSelector")), remedies)


def _idle_term(term: Term, target: PodTarget) -> Link:
    selector, path, own = term.query.selector, target.term_path(term), _own(target)
    fault: Fault = "absent" if selector == NOTHING else "labels"
    fields: dict[str, Any] = {"labelSelector": target.selector}
    if matches(selector, target.pod.template.labels):
        fault, fields = "namespaces", {"namespaces": [*term.query.scopes[0].names, target.pod.namespace]}
    hardened = require_term(target, term, **fields) if term.weight else []
    remedies = _select_own_pods(own, target.setting(path, **fields), hardened)
    cause = SelectorMatchesNothing(True, term.topology_key, fault, selector, own, subject=target.ref)
    return Link(cause, target.location(path and (*path, *fields)), remedies)


def _select_own_pods(own: Selector, edits: tuple[Edit, ...], hardened: list[Remedy]) -> list[Remedy]:
    """Offer the edits that mend the selector, and then the remedies that also make the rule hard."""
    if not own:
        return []
    summary = f"Have the rule select the workload's own pods ({format_selector(own)})"
    both = (replace(each, summary=f"{summary}, and make it a hard rule") for each in hardened)
    return [Remedy(summary, edits=edits), *both]
