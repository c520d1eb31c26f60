"""Spread constraints and anti-affinity terms whose selector catches no pod, so that they do nothing."""

from typing import Any, ClassVar, Literal

from podplan.cluster.terms import PodQuery, Term
from podplan.diagnosis.causes.placement.owner import Owner
from podplan.diagnosis.causes.placement.spreading import harden_spread, require_term
from podplan.diagnosis.model import Cause, Link, Remedy
from podplan.diagnosis.scene import Scene
from podplan.objects.selectors import NOTHING, Selector, from_labels, matches
from podplan.scheduler.plugins.spread_rules import SpreadRule
from podplan.simulation.controllers.workload import WorkloadController

Fault = Literal["absent", "empty", "labels", "namespaces"]


class SelectorMatchesNothing(Cause, frozen=True):
    id: ClassVar[str] = "selector-matches-nothing"

    anti_affinity: bool
    key: str
    fault: Fault
    wanted: Selector
    # The labels by which the workload selects its own pods.
    own: Selector


class SelectOwnPods(Remedy, frozen=True):
    own: Selector
    # Whether the rule is made hard too.
    hardened: bool = False


def idle_selectors(owner: Owner, scene: Scene) -> list[Link]:
    pod = owner.pod.template
    links = []
    for rule in scene.world.start.setup.profile_for(pod).spread_rules(pod, scene.state):
        query = PodQuery.within(pod.namespace, rule.selector or NOTHING)
        if rule.position is not None and rule.members not in pod.sets and not _matches_any(query, scene):
            links.append(_idle_rule(rule, owner))
    for term in pod.terms:
        if term.anti and not scene.state.catalog.selects(term.query, pod) and not _matches_any(term.query, scene):
            links.append(_idle_term(term, owner))
    return links


def _matches_any(query: PodQuery, scene: Scene) -> bool:
    """A workload that has no pod just now counts too."""
    if scene.state.pods_in(scene.state.catalog.matching(query)):
        return True
    scope = query.scopes[0]
    return any(
        isinstance(each, WorkloadController)
        and each.workload.kind != "ReplicaSet"
        and (each.workload.namespace in scope.names or scope.selector is not None)
        and matches(query.selector, each.workload.spec.template.metadata.labels)
        for each in scene.world.owners.controllers.values()
    )


def _own(owner: Owner) -> Selector:
    return from_labels(owner.selector.get("matchLabels") or owner.pod.template.labels)


def _idle_rule(rule: SpreadRule, owner: Owner) -> Link:
    fault: Fault = "absent" if rule.selector == NOTHING else "labels" if rule.selector else "empty"
    path, own = owner.rule_path(rule), _own(owner)
    edits = owner.setting(path, labelSelector=owner.selector)
    remedies: list[Remedy] = [SelectOwnPods(own, edits=edits)]
    remedies += [SelectOwnPods(own, True, edits=edits + each.edits) for each in harden_spread(owner, rule.key, path)]
    cause = SelectorMatchesNothing(False, rule.key, fault, rule.selector, own, subject=owner.ref)
    return Link(cause, owner.place(path and (*path, "labelSelector")), remedies if own else [])


def _idle_term(term: Term, owner: Owner) -> Link:
    selector, path, own = term.query.selector, owner.term_path(term), _own(owner)
    fault: Fault = "absent" if selector == NOTHING else "labels"
    fields: dict[str, Any] = {"labelSelector": owner.selector}
    if matches(selector, owner.pod.template.labels):
        fault, fields = "namespaces", {"namespaces": [*term.query.scopes[0].names, owner.pod.namespace]}
    remedies: list[Remedy] = [SelectOwnPods(own, edits=owner.setting(path, **fields))]
    if term.weight:
        remedies += [SelectOwnPods(own, True, edits=each.edits) for each in require_term(owner, term, **fields)]
    cause = SelectorMatchesNothing(True, term.topology_key, fault, selector, own, subject=owner.ref)
    return Link(cause, owner.place(path and (*path, *fields)), remedies if own else [])
