"""Pod affinity and anti-affinity: the pod's own terms, and those of the pods already placed."""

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
from podplan.scheduler.framework import MAX_SCORE, Explainer, Filter, Scorer

_AFFINITY_UNMET = "node(s) didn't match pod affinity rules"
_OWN_RULE = "node(s) didn't match pod anti-affinity rules"
_THEIR_RULE = "node(s) didn't satisfy existing pods anti-affinity rules"


class _Pull(NamedTuple):
    """A term, and the placed pods at its other end."""

    term: Term
    others: PodSet
    own_rule: bool

    def domains(self, state: ClusterState) -> Domains:
        return state.nodes.labels.domains(self.term.topology_key)

    def counts(self, state: ClusterState) -> Ints:
        return state.counts(self.others, self.domains(state))


class InterPodAffinity(Filter, Scorer):
    name = "InterPodAffinity"

    def __init__(self, hard_weight: int = 1, ignore_existing_preferences: bool = False) -> None:
        self._hard_weight = hard_weight
        self._ignore_existing_preferences = ignore_existing_preferences

    def node_key(self, node: Node, state: ClusterState) -> object:
        return None

    def kinds_read(self, pod: Template, state: ClusterState) -> Kinds:
        return {Namespace} if any(scope.selector for term in pod.terms for scope in term.query.scopes) else set()

    def filter(self, pod: Template, state: ClusterState) -> Mask | None:
        if not pod.terms and not any(members.terms for members in pod.sets):
            return None
        return all_of([mask for _, mask in _requirements(pod, state)])

    def explainer(self, pod: Template, state: ClusterState) -> Explainer:
        requirements = _requirements(pod, state)
        blockers = {pull: _blockers(pull, state) for pull, _ in requirements if pull.term.anti}
        preamble = state.release.pod_affinity_preamble

        def explain(row: int) -> list[Rejection]:
            pull = next(pull for pull, mask in requirements if mask is not None and not mask[row])
            term, domain = pull.term, pull.domains(state).value_at(row)
            evidence: Evidence
            if domain is None:
                reason, evidence = _AFFINITY_UNMET, MissingTopologyKey(term.topology_key)
            elif not term.anti:
                reason, evidence = _AFFINITY_UNMET, AffinityUnmet(term, domain)
            else:
                other = blockers[pull][domain]
                reason = _OWN_RULE if pull.own_rule else _THEIR_RULE
                evidence = AntiAffinityConflict(term, domain, other.key, pull.own_rule, other.terminating)
            first = [Rejection(self.name, preamble, None, term.anti)] if preamble else []
            return [*first, Rejection(self.name, reason, evidence, term.anti)]

        return explain

    def score(self, pod: Template, state: ClusterState, rows: Ints) -> Ints | int:
        pulls = [_own_pull(term, state) for term in pod.terms if term.weight]
        if pulls or not self._ignore_existing_preferences:
            pulls += [pull for pull in _pulls_of_others(pod, state) if pull.term.weight or not pull.term.anti]
        if not pulls:
            return 0
        raw = np.zeros(len(rows), np.int64)
        for pull in pulls:
            weight = -pull.term.weight if pull.term.anti else pull.term.weight or self._hard_weight
            raw += weight * pull.domains(state).by_node(pull.counts(state), rows)
        least, most = lowest(raw), highest(raw)
        if state.release.affinity_range_includes_zero:
            least, most = min(least, 0), max(most, 0)
        return (MAX_SCORE * ((raw - least) / (most - least))).astype(np.int64) if most > least else 0


def _own_pull(term: Term, state: ClusterState) -> _Pull:
    return _Pull(term, state.catalog.matching(term.sought(state.release)), True)


def _pulls_of_others(pod: Template, state: ClusterState) -> list[_Pull]:
    return [_Pull(term, state.catalog.carrying(term), False) for members in pod.sets for term in members.terms]


def _requirements(pod: Template, state: ClusterState) -> list[tuple[_Pull, Mask | None]]:
    """Each required term with the nodes that meet it, in the order in which the real filter tries them."""
    required = [term for term in pod.terms if not term.weight]
    requirements = _companions([term for term in required if not term.anti], pod, state) if required else []
    repelling = [_own_pull(term, state) for term in required if term.anti]
    repelling += [pull for pull in _pulls_of_others(pod, state) if pull.term.anti and not pull.term.weight]
    if state.assumed and not required and state.release.idle_affinity_filter_skipped:
        # Whether the filter runs at all was decided before any pod was supposed on or off.
        repelling = repelling if any(_really_placed(pull, state) for pull in repelling) else []
    for pull in repelling:
        requirements.append((pull, pull.domains(state).by_node(pull.counts(state) == 0)))
    return requirements


def _really_placed(pull: _Pull, state: ClusterState) -> int:
    codes, row_of = pull.domains(state).codes, state.nodes.row_of
    assumed = (
        sign * pod.template.sets.count(pull.others) for pod, sign in state.assumed.values() if codes[row_of[pod.node]]
    )
    return int(pull.counts(state).sum()) - sum(assumed)


def _companions(terms: list[Term], pod: Template, state: ClusterState) -> list[tuple[_Pull, Mask | None]]:
    if not terms:
        return []
    # A placed pod counts only if it matches all the terms.
    scopes = tuple(scope for term in terms for scope in term.sought(state.release).scopes)
    query = PodQuery(combine(*(term.query.selector for term in terms)), scopes)
    pulls = [_Pull(term, state.catalog.matching(query), True) for term in terms]
    if not any(pull.counts(state).any() for pull in pulls) and state.catalog.selects(query, pod):
        # The first of a kind that wants its own company may go anywhere.
        return [(pull, pull.domains(state).labelled) for pull in pulls]
    return [(pull, pull.domains(state).by_node(pull.counts(state) > 0)) for pull in pulls]


def _blockers(pull: _Pull, state: ClusterState) -> dict[str | None, LivePod]:
    """One pod for each domain that has any, a live one for choice."""
    domains, row_of = pull.domains(state), state.nodes.row_of
    pods = sorted(state.pods_in(pull.others), key=lambda pod: (not pod.terminating, -pod.id))
    return {domains.value_at(row_of[pod.node]): pod for pod in pods if pod.node in row_of}
