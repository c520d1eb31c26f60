"""Hard spread constraints filter; soft ones, and the defaults, score."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from podplan.cluster.arrays import Floats, Ints, Mask, all_of, highest, lowest
from podplan.cluster.label_columns import Domains
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.objects import labels
from podplan.objects.affinity import SpreadConstraint
from podplan.objects.meta import Kinds
from podplan.objects.node import Node
from podplan.objects.policies import Service
from podplan.objects.selectors import matches
from podplan.scheduler.evidence import MissingTopologyKey, Rejection, TooSkewed
from podplan.scheduler.framework import MAX_SCORE, Explainer, Filter, Scorer
from podplan.scheduler.plugins.spread_rules import SYSTEM_DEFAULTS, SpreadRule, default_selector_kinds, spread_rules

_REASON = "node(s) didn't match pod topology spread constraints"


class _Standing(NamedTuple):
    """How a hard rule's pods lie over its domains."""

    domains: Domains
    counts: Ints
    least: int
    # 0 when there are fewer domains than minDomains.
    least_code: int

    def admits(self, rule: SpreadRule) -> Mask:
        """By domain code."""
        allowed = self.counts <= rule.max_skew + self.least - rule.counts_itself
        allowed[0] = False
        return allowed


class PodTopologySpread(Filter, Scorer):
    name = "PodTopologySpread"

    def __init__(self, defaults: tuple[SpreadConstraint, ...] = SYSTEM_DEFAULTS) -> None:
        self._defaults = defaults

    def rules(self, pod: Template, state: ClusterState) -> list[SpreadRule]:
        memo = state.store.memo(Service)
        return memo.once((self, pod), lambda: spread_rules(pod, state, self._defaults))

    def node_key(self, node: Node, state: ClusterState) -> object:
        return None

    def kinds_read(self, pod: Template, state: ClusterState) -> Kinds:
        return default_selector_kinds(pod)

    def applies_to(self, pod: Template) -> bool:
        constraints = pod.spec.topology_spread_constraints or self._defaults
        return any(each.when_unsatisfiable == "DoNotSchedule" for each in constraints)

    def filter(self, pod: Template, state: ClusterState) -> Mask | None:
        standings = self._standings(pod, state)
        return all_of([standing.domains.by_node(standing.admits(rule)) for rule, standing in standings])

    def explainer(self, pod: Template, state: ClusterState) -> Explainer:
        standings = self._standings(pod, state)
        failing = [(~standing.domains.by_node(standing.admits(rule))).tolist() for rule, standing in standings]

        @cache
        def in_domain(position: int, code: int) -> Rejection:
            rule, (domains, counts, least, least_code) = standings[position]
            domain, emptiest = domains.values[code], domains.values[least_code]
            if domain is None:
                return Rejection(self.name, f"{_REASON} (missing required label)", MissingTopologyKey(rule.key))
            skew = TooSkewed(rule.key, domain, rule.selector, int(counts[code]), least, emptiest, rule.max_skew)
            return Rejection(self.name, _REASON, skew, resolvable=True)

        def explain(row: int) -> list[Rejection]:
            position = [fails[row] for fails in failing].index(True)
            return [in_domain(position, int(standings[position][1].domains.codes[row]))]

        return explain

    def score(self, pod: Template, state: ClusterState, rows: Ints) -> Ints | int:
        rules = [rule for rule in self.rules(pod, state) if not rule.hard]
        if not rules:
            return MAX_SCORE if state.release.spread_scores_without_constraints else 0
        labelled = rules[0].labelled(state)
        if labelled is None:
            return _normalised_scores(rules, pod, state, rows)
        scored = labelled.take(rows)
        scores = np.zeros(len(rows), np.int64)
        if scored.any():
            scores[scored] = _normalised_scores(rules, pod, state, rows[scored])
        return scores

    def _standings(self, pod: Template, state: ClusterState) -> list[tuple[SpreadRule, _Standing]]:
        return [(rule, _standing(rule, pod, state)) for rule in self.rules(pod, state) if rule.hard]


def _standing(rule: SpreadRule, pod: Template, state: ClusterState) -> _Standing:
    domains, eligible = state.nodes.labels.domains(rule.key), rule.counted_domains(pod, state)
    counted = _whole_domains(domains, eligible, state) if state.release.spread_counts_whole_domain else eligible
    counts = rule.counts(counted, state)
    for other, sign in state.assumed.values():
        # The real what-ifs count by the selector alone, so also a terminating pod, or any under an empty selector.
        uncounted = other.terminating or rule.members not in other.template.sets
        if uncounted and other.namespace == pod.namespace and matches(rule.selector, other.template.labels):
            counts = counts.copy()
            counts[counted.codes[state.nodes.row_of[other.node]]] += sign
    if len(eligible.occupied) < rule.min_domains:
        return _Standing(domains, counts, 0, 0)
    least_code = int(eligible.occupied[counts.take(eligible.occupied).argmin()])
    return _Standing(domains, counts, int(counts[least_code]), least_code)


def _whole_domains(domains: Domains, eligible: Domains, state: ClusterState) -> Domains:
    """Every node of each eligible domain. A node without the label passes for one whose value is empty."""

    def widen() -> Domains:
        codes = np.where(domains.codes > 0, domains.codes, domains.code_of.get("", 0))
        return Domains(codes * np.isin(codes, eligible.occupied), domains.code_of)

    return state.nodes.labels.memo.once(("whole", eligible), widen)


def _normalised_scores(rules: list[SpreadRule], pod: Template, state: ClusterState, rows: Ints) -> Ints | int:
    crowding = _crowding(rules[0], pod, state, rows)
    for rule in rules[1:]:
        crowding += _crowding(rule, pod, state, rows)
    if state.release.spread_rounds_score:
        crowding += 0.5
    raw = crowding.astype(np.int64)
    least, most = lowest(raw), highest(raw)
    return MAX_SCORE * (most + least - raw) // most if most > least else MAX_SCORE


def _crowding(rule: SpreadRule, pod: Template, state: ClusterState, rows: Ints) -> Floats:
    """One rule's share of the raw score. A node without the key pays nothing."""
    domains = state.nodes.labels.domains(rule.key)
    if rule.key == labels.HOSTNAME:
        own = domains if domains.one_node_each else state.nodes.labels.each_node
        crowding = own.by_node(rule.counts(own, state), rows).astype(np.float64)
        crowding *= math.log(len(rows) + 2)
        crowding += rule.max_skew - 1.0
        return crowding if domains.labelled is None else crowding * domains.labelled.take(rows)
    codes = domains.codes.take(rows)
    weight = math.log(np.count_nonzero(np.bincount(codes)) + 2)
    by_domain = rule.counts(rule.counted_domains(pod, state), state).astype(np.float64)
    by_domain *= weight
    by_domain += rule.max_skew - 1.0
    by_domain[0] = 0
    return by_domain.take(codes)
