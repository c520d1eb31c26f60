"""Hard spread constraints filter; soft ones, and the defaults, score.

A constraint counts the pods that its selector matches in each domain, which is one value of its topology key.

DoNotSchedule filters. A node passes if count in its domain + 1 for the new pod - lowest count <= maxSkew.

ScheduleAnyway scores, in two steps. `_raw_scorer` gives each node a cost that grows with the count in its domain,
summed over the constraints. `_normalise` then turns the costs round, so that the cheapest node has 100. maxSkew is no
limit here: it only adds a constant to every cost, which makes the differences between nodes matter less.

Upstream: podtopologyspread/filtering.go and scoring.go.
"""

import math
from collections.abc import Callable, Hashable
from functools import cache, partial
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
from podplan.scheduler.framework import MAX_SCORE, Explainer, Filter, RowFilter, RowScorer, Scorer
from podplan.scheduler.plugins.spread_rules import SYSTEM_DEFAULTS, SpreadRule, default_selector_kinds, spread_rules

_REASON = "node(s) didn't match pod topology spread constraints"


class _PreFilterState(NamedTuple):
    """How the pods that a hard constraint counts lie over its domains."""

    rule: SpreadRule
    domains: Domains
    # By domain code.
    counts: Ints
    # The codes of the eligible domains; none if they are fewer than minDomains, so that the lowest count is 0.
    compared: Ints

    @property
    def lowest_count(self) -> int:
        return lowest(self.counts.take(self.compared)) if len(self.compared) else 0

    @property
    def emptiest_domain(self) -> str | None:
        codes = self.compared
        return self.domains.values[codes[self.counts.take(codes).argmin()]] if len(codes) else None

    def passing_nodes(self, rows: Ints | None = None) -> Mask:
        within_skew = self.counts <= self.rule.max_skew + self.lowest_count - self.rule.counts_itself
        # Code 0 stands for the nodes without the topology key.
        within_skew[0] = False
        return self.domains.by_node(within_skew, rows)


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

    def surroundings(self, pod: Template, state: ClusterState) -> Hashable | None:
        if state.release.spread_counts_whole_domain:
            return None  # A new node can bring the pods of other nodes into the count.
        return tuple(_skews(rule, pod, state) for rule in self.rules(pod, state) if rule.hard)

    def filter(self, pod: Template, state: ClusterState) -> Mask | None:
        return all_of([_pre_filter(rule, pod, state).passing_nodes() for rule in self.rules(pod, state) if rule.hard])

    def row_filters(self, pod: Template, state: ClusterState) -> list[RowFilter]:
        return [_pre_filter(rule, pod, state).passing_nodes for rule in self.rules(pod, state) if rule.hard]

    def explainer(self, pod: Template, state: ClusterState) -> Explainer:
        counted = [_pre_filter(rule, pod, state) for rule in self.rules(pod, state) if rule.hard]
        passing = [each.passing_nodes().tolist() for each in counted]
        lows = [(each.lowest_count, each.emptiest_domain) for each in counted]

        @cache
        def in_domain(position: int, code: int) -> Rejection:
            (rule, domains, counts, _), (lowest_count, emptiest) = counted[position], lows[position]
            domain = domains.values[code]
            if domain is None:
                return Rejection(self.name, f"{_REASON} (missing required label)", MissingTopologyKey(rule.key))
            skew = TooSkewed(rule.key, domain, rule.selector, int(counts[code]), lowest_count, emptiest, rule.max_skew)
            return Rejection(self.name, _REASON, skew, resolvable=True)

        def explain(row: int) -> list[Rejection]:
            first_failing = [passes[row] for passes in passing].index(False)
            return [in_domain(first_failing, int(counted[first_failing].domains.codes[row]))]

        return explain

    def score(self, pod: Template, state: ClusterState, rows: Ints) -> Ints | int:
        if score := self.row_scorer(pod, state):
            return score(rows)
        return MAX_SCORE if state.release.spread_scores_without_constraints else 0

    def row_scorer(self, pod: Template, state: ClusterState) -> RowScorer | None:
        """A node that lacks the topology key of any constraint scores 0, and the others are compared without it."""
        rules = [rule for rule in self.rules(pod, state) if not rule.hard]
        if not rules:
            return None
        first, *others = [_raw_scorer(rule, pod, state) for rule in rules]
        labelled, rounds = rules[0].labelled(state), state.release.spread_rounds_score

        def score(rows: Ints) -> Ints | int:
            total = first(rows)
            for other in others:
                total += other(rows)
            # The sum is rounded from 1.24, and cut off before.
            if rounds:
                total += 0.5
            return _normalise(total.astype(np.int64))

        return score if labelled is None else partial(_score_only, labelled, score)


def _score_only(labelled: Mask, score: RowScorer, rows: Ints) -> Ints:
    scored = labelled.take(rows)
    scores = np.zeros(len(rows), np.int64)
    if scored.any():
        scores[scored] = score(rows[scored])
    return scores


def _pre_filter(rule: SpreadRule, pod: Template, state: ClusterState) -> _PreFilterState:
    """Count the matching pods in each eligible domain. Upstream: calPreFilterState."""
    domains, eligible = state.nodes.labels.domains(rule.key), rule.counted_domains(pod, state)
    counted = _whole_domains(domains, eligible, state) if state.release.spread_counts_whole_domain else eligible
    counts = rule.counts(counted, state)
    for other, sign in state.assumed.values():
        # For a victim or a nominated pod, upstream's AddPod and RemovePod go by the selector alone. So they also count
        # a terminating pod, and any pod under an empty selector.
        uncounted = other.terminating or rule.members not in other.template.sets
        if uncounted and other.namespace == pod.namespace and matches(rule.selector, other.template.labels):
            counts = counts.copy()
            counts[counted.codes[state.nodes.row_of[other.node]]] += sign
    compared = eligible.occupied
    return _PreFilterState(rule, domains, counts, compared if len(compared) >= rule.min_domains else compared[:0])


def _skews(rule: SpreadRule, pod: Template, state: ClusterState) -> Hashable:
    """Return the lowest count, and how far each domain is above it. Far beyond maxSkew, all numbers act alike."""
    # A new node comes with daemons, which may be one pod of each template that the rule counts.
    domains, far = rule.counted_domains(pod, state), rule.max_skew + 1 + len(rule.members.templates)
    counts = rule.counts(domains, state).take(domains.occupied)
    least = lowest(counts) if len(counts) else 0
    above = np.minimum(counts - least, far)
    return rule.members, tuple(domains.code_of), domains.occupied.tobytes(), far, min(least, far), above.tobytes()


def _whole_domains(domains: Domains, eligible: Domains, state: ClusterState) -> Domains:
    """Return every node of each eligible domain. A node without the label passes for one whose value is empty."""

    def widen() -> Domains:
        codes = np.where(domains.codes > 0, domains.codes, domains.code_of.get("", 0))
        return Domains(codes * np.isin(codes, eligible.occupied), domains.code_of)

    return state.nodes.labels.memo.once(("whole", eligible), widen)


def _raw_scorer(rule: SpreadRule, pod: Template, state: ClusterState) -> Callable[[Ints], Floats]:
    """Score each node by the matching pods in its domain; lower is better.

    count * log(domains + 2) + (maxSkew - 1), and 0 without the topology key. `domains` is their number among the nodes
    that are scored, so a pod weighs more where there are many. Upstream: scoreForCount, topologyNormalizingWeight.
    """
    domains, offset = state.nodes.labels.domains(rule.key), rule.max_skew - 1.0

    def by_node(rows: Ints) -> Floats:
        costs = counts[1:].take(rows).astype(np.float64)
        costs *= math.log(len(rows) + 2)
        if offset:
            costs += offset
        return costs if domains.labelled is None else np.where(domains.labelled.take(rows), costs, 0)

    def by_domain(rows: Ints) -> Floats:
        codes = domains.codes.take(rows)
        costs = counts.astype(np.float64)
        costs *= math.log(np.count_nonzero(np.bincount(codes)) + 2)
        costs += offset
        costs[0] = 0
        return costs.take(codes)

    if rule.key == labels.HOSTNAME:
        # For this key each node is a domain of its own, whatever its label says.
        counts = rule.counts(domains if domains.one_node_each else state.nodes.labels.each_node, state)
        return by_node
    counts = rule.counts(rule.counted_domains(pod, state), state)
    return by_domain


def _normalise(raw: Ints) -> Ints | int:
    """Return 100 * (highest + lowest - raw) / highest. Upstream: NormalizeScore.

    The worst node keeps 100 * lowest / highest. So once every domain holds some pods, one more makes little difference.
    """
    least, most = lowest(raw), highest(raw)
    return MAX_SCORE * (most + least - raw) // most if most > least else MAX_SCORE
