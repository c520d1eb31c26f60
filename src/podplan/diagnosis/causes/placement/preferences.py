"""A pod's soft rules in one form: how far each node goes against them, and what would make them hold."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from msgspec import to_builtins

from podplan.cluster.arrays import Ints
from podplan.cluster.state import ClusterState
from podplan.cluster.terms import Term
from podplan.diagnosis.causes.base import Cause
from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.remedies.edit_target import PodTarget
from podplan.diagnosis.remedies.spreading import harden_spread, require_term, spread_by
from podplan.objects.affinity import PREFERRED, REQUIRED
from podplan.objects.origin import FieldPath
from podplan.objects.phrases import domain_noun
from podplan.scheduler.plugins.node_affinity import preference_weights
from podplan.scheduler.plugins.spread_rules import SpreadRule

PreferenceKind = Literal["spread", "default-spread", "anti-affinity", "affinity", "node-affinity"]
_TOP_WEIGHT = 100


@dataclass(frozen=True)
class Preference:
    kind: PreferenceKind
    key: str
    path: FieldPath | None
    # For each node of a state; lower is better.
    cost: Callable[[ClusterState], Ints]
    # A node honours the preference if its cost is lower than the chosen node's by this much.
    margin: int
    # What gives it more say in the score, and what makes it a hard rule.
    louder: list[Remedy]
    harder: list[Remedy]


class SoftRuleBroken(Cause, frozen=True):
    rule: PreferenceKind
    key: str
    pod: str
    node: str


def spread_preference(rule: SpreadRule, target: PodTarget, margin: int) -> Preference:
    def cost(state: ClusterState) -> Ints:
        domains = state.nodes.labels.domains(rule.key)
        counts = rule.counts(domains, state).take(domains.codes)
        return np.where(domains.codes > 0, counts, len(state.pods))

    if rule.position is None:
        soft, hard = (spread_by(target, rule.key, hard=each) for each in (False, True))
        return Preference("default-spread", rule.key, None, cost, margin, soft, hard)
    path = target.rule_path(rule)
    tighter = Remedy(f"Lower maxSkew to 1 on the {domain_noun(rule.key)} spread", edits=target.setting(path, maxSkew=1))
    louder = [tighter] if rule.max_skew > 1 else []
    return Preference("spread", rule.key, path, cost, margin, louder, harden_spread(target, rule.key, path))


def term_preference(term: Term, target: PodTarget) -> Preference:
    def cost(state: ClusterState) -> Ints:
        domains = state.nodes.labels.domains(term.topology_key)
        counts = state.counts(state.catalog.matching(term.query), domains).take(domains.codes)
        return np.where((counts > 0) == term.anti, 1, 0)

    path = target.term_path(term)
    louder: list[Remedy] = []
    if path and term.weight < _TOP_WEIGHT:
        summary = f"Raise the term's weight to {_TOP_WEIGHT}"
        louder.append(Remedy(summary, edits=target.setting(path[:-1], weight=_TOP_WEIGHT)))
    harder = require_term(target, term)
    if term.anti and any(term in members.terms for members in target.pod.template.sets):
        harder = [*spread_by(target, term.topology_key, hard=True), *harder]
    return Preference("anti-affinity" if term.anti else "affinity", term.topology_key, path, cost, 1, louder, harder)


def node_preference(target: PodTarget) -> Preference:
    affinity, block = target.pod.template.node_affinity, ("affinity", "nodeAffinity")

    def cost(state: ClusterState) -> Ints:
        return -preference_weights(affinity.preferred, state)

    harder: list[Remedy] = []
    if affinity.required is None and affinity.preferred:
        term = to_builtins(max(affinity.preferred, key=lambda each: each.weight).preference)
        edits = target.edit((*block, REQUIRED), {"nodeSelectorTerms": [term]})
        costs = ("Pods stay Pending when those nodes are full or gone.",)
        harder.append(Remedy("Require the most preferred kind of node", harm=Harm.MINOR, costs=costs, edits=edits))
    return Preference("node-affinity", "", (*block, PREFERRED), cost, 1, [], harder)


def goes_against(cause: SoftRuleBroken) -> str:
    rule = {
        "spread": f"its soft {domain_noun(cause.key)} spread",
        "default-spread": "default spreading",
        "anti-affinity": "its preferred anti-affinity",
        "affinity": "its preferred pod affinity",
        "node-affinity": "its preferred node affinity",
    }[cause.rule]
    return f"{cause.pod} goes to {cause.node} despite {rule}"
