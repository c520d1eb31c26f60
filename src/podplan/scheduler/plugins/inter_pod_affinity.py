"""Pod affinity and anti-affinity: the pod's own terms, and those of the pods already placed.

Required terms filter. For the score, each preferred term adds its weight once for each matching pod in the node's
domain, or takes it away if it is an anti-affinity. Other pods' required affinity counts with `hardPodAffinityWeight`.
The sums are then stretched so that the lowest is 0 and the highest is 100.

Upstream: interpodaffinity/filtering.go and scoring.go.
"""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from podplan.cluster.arrays import Ints, Mask, all_of, highest, lowest
from podplan.cluster.label_columns import Domains
from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.cluster.template import PodSet, Template
from podplan.cluster.terms import PodQuery, Term
from podplan.objects.meta import Kinds
from podplan.objects.node import Node
from podplan.objects.policies import Namespace
from podplan.objects.selectors import combine
from podplan.scheduler.evidence import AffinityUnmet, AntiAffinityConflict, Evidence, MissingTopologyKey, Rejection
from podplan.scheduler.framework import MAX_SCORE, Explainer, Filter, RowFilter, RowScorer, Scorer

_AFFINITY_UNMET = "node(s) didn't match pod affinity rules"
_ANTI_AFFINITY = "node(s) didn't match pod anti-affinity rules"
_EXISTING_ANTI_AFFINITY = "node(s) didn't satisfy existing pods anti-affinity rules"


class _TermMatch(NamedTuple):
    """A term, and the placed pods at its other end."""

    term: Term
    others: PodSet
    own_rule: bool

    def domains(self, state: ClusterState) -> Domains:
        return state.nodes.labels.domains(self.term.topology_key)

    def counts(self, state: ClusterState) -> Ints:
        return state.counts(self.others, self.domains(state))

    def vacant(self, state: ClusterState) -> RowFilter:
        domains, counts = self.domains(state), self.counts(state)
        return lambda rows: domains.by_node(counts, rows) == 0


class InterPodAffinity(Filter, Scorer):
    name = "InterPodAffinity"

    def __init__(self, hard_weight: int = 1, ignore_existing_preferences: bool = False) -> None:
        self._hard_weight = hard_weight
        self._ignore_existing_preferences = ignore_existing_preferences

    def node_key(self, node: Node, state: ClusterState) -> object:
        return None

    def kinds_read(self, pod: Template, state: ClusterState) -> Kinds:
        return {Namespace} if any(scope.selector for term in pod.terms for scope in term.query.scopes) else set()

    def reads_other_nodes(self, pod: Template, state: ClusterState) -> bool:
        against_it = (term for members in pod.sets for term in members.terms if term.anti)
        return any(not term.weight for term in (*pod.terms, *against_it))

    def surroundings(self, pod: Template, state: ClusterState) -> Hashable:
        found = []
        for match, _ in _requirements(pod, state):
            held = match.counts(state).nonzero()[0].tolist()
            found.append((match, frozenset(map(match.domains(state).values.__getitem__, held))))
        return tuple(found)

    def filter(self, pod: Template, state: ClusterState) -> Mask | None:
        if not pod.terms and not any(members.terms for members in pod.sets):
            return None
        return all_of([mask for _, mask in _requirements(pod, state)])

    def row_filters(self, pod: Template, state: ClusterState) -> list[RowFilter]:
        if any(not term.weight and not term.anti for term in pod.terms):
            return super().row_filters(pod, state)
        return [match.vacant(state) for match in _required_anti_affinity(pod, state)]

    def explainer(self, pod: Template, state: ClusterState) -> Explainer:
        requirements = _requirements(pod, state)
        blockers = {match: _blockers(match, state) for match, _ in requirements if match.term.anti}
        preamble = state.release.pod_affinity_preamble

        def explain(row: int) -> list[Rejection]:
            match = next(match for match, mask in requirements if mask is not None and not mask[row])
            term, domain = match.term, match.domains(state).value_at(row)
            evidence: Evidence
            if domain is None:
                reason, evidence = _AFFINITY_UNMET, MissingTopologyKey(term.topology_key)
            elif not term.anti:
                reason, evidence = _AFFINITY_UNMET, AffinityUnmet(term, domain)
            else:
                other = blockers[match][domain]
                reason = _ANTI_AFFINITY if match.own_rule else _EXISTING_ANTI_AFFINITY
                evidence = AntiAffinityConflict(term, domain, other.key, match.own_rule, other.terminating)
            first = [Rejection(self.name, preamble, None, term.anti)] if preamble else []
            return [*first, Rejection(self.name, reason, evidence, term.anti)]

        return explain

    def score(self, pod: Template, state: ClusterState, rows: Ints) -> Ints | int:
        score = self.row_scorer(pod, state)
        return score(rows) if score else 0

    def row_scorer(self, pod: Template, state: ClusterState) -> RowScorer | None:
        found = [_incoming_term(term, state) for term in pod.terms if term.weight]
        if found or not self._ignore_existing_preferences:
            found += [match for match in _existing_pods_terms(pod, state) if match.term.weight or not match.term.anti]
        if not found:
            return None
        (first_weight, first_domains, first_counts), *others = [
            (self._weight(match.term), match.domains(state), match.counts(state)) for match in found
        ]

        def score(rows: Ints) -> Ints | int:
            raw = first_weight * first_domains.by_node(first_counts, rows)
            for weight, domains, counts in others:
                raw += weight * domains.by_node(counts, rows)
            least, most = lowest(raw), highest(raw)
            if state.release.affinity_range_includes_zero:
                least, most = min(least, 0), max(most, 0)
            return (MAX_SCORE * ((raw - least) / (most - least))).astype(np.int64) if most > least else 0

        return score

    def _weight(self, term: Term) -> int:
        return -term.weight if term.anti else term.weight or self._hard_weight


def _incoming_term(term: Term, state: ClusterState) -> _TermMatch:
    return _TermMatch(term, state.catalog.matching(term.sought(state.release)), True)


def _existing_pods_terms(pod: Template, state: ClusterState) -> list[_TermMatch]:
    return [_TermMatch(term, state.catalog.carrying(term), False) for members in pod.sets for term in members.terms]


def _required_anti_affinity(pod: Template, state: ClusterState) -> list[_TermMatch]:
    own = [_incoming_term(term, state) for term in pod.terms if term.anti and not term.weight]
    return own + [match for match in _existing_pods_terms(pod, state) if match.term.anti and not match.term.weight]


def _requirements(pod: Template, state: ClusterState) -> list[tuple[_TermMatch, Mask | None]]:
    """Each required term with the nodes that meet it, in the order in which the real filter tries them."""
    required = [term for term in pod.terms if not term.weight]
    requirements = _affinity_requirements([term for term in required if not term.anti], pod, state) if required else []
    anti_affinity = _required_anti_affinity(pod, state)
    if state.assumed and not required and state.release.idle_affinity_filter_skipped:
        # Whether the filter runs at all was decided before any pod was assumed on or off.
        anti_affinity = anti_affinity if any(_really_placed(match, state) for match in anti_affinity) else []
    for match in anti_affinity:
        requirements.append((match, match.domains(state).by_node(match.counts(state) == 0)))
    return requirements


def _really_placed(match: _TermMatch, state: ClusterState) -> int:
    codes, row_of = match.domains(state).codes, state.nodes.row_of
    assumed = [(pod, sign) for pod, sign in state.assumed.values() if codes[row_of[pod.node]]]
    return int(match.counts(state).sum()) - sum(sign * pod.template.sets.count(match.others) for pod, sign in assumed)


def _affinity_requirements(
    terms: list[Term], pod: Template, state: ClusterState
) -> list[tuple[_TermMatch, Mask | None]]:
    if not terms:
        return []
    # A placed pod counts only if it matches all the terms.
    scopes = tuple(scope for term in terms for scope in term.sought(state.release).scopes)
    query = PodQuery(combine(*(term.query.selector for term in terms)), scopes)
    found = [_TermMatch(term, state.catalog.matching(query), True) for term in terms]
    if not any(match.counts(state).any() for match in found) and state.catalog.selects(query, pod):
        # The first pod of a workload with an affinity to itself may go to any node that has the key.
        return [(match, match.domains(state).labelled) for match in found]
    return [(match, match.domains(state).by_node(match.counts(state) > 0)) for match in found]


def _blockers(match: _TermMatch, state: ClusterState) -> dict[str | None, LivePod]:
    """One pod for each domain that has any, a live one for choice."""
    domains, row_of = match.domains(state), state.nodes.row_of
    pods = sorted(state.pods_in(match.others), key=lambda pod: (not pod.terminating, -pod.id))
    return {domains.value_at(row_of[pod.node]): pod for pod in pods if pod.node in row_of}
