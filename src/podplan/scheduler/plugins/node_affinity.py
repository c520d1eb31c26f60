"""nodeSelector and node affinity, with whatever the profile adds to every pod.

The score is the sum of the weights of the preferred terms that a node matches, scaled so that the best node has 100.

Upstream: nodeaffinity/node_affinity.go.
"""

import numpy as np

from podplan.cluster.arrays import Ints, Mask, all_of, highest
from podplan.cluster.label_columns import label_of
from podplan.cluster.state import ClusterState
from podplan.cluster.template import NAME_FIELD, Template, node_terms
from podplan.objects import affinity
from podplan.objects.node import Node
from podplan.objects.selectors import Clause, Selector
from podplan.scheduler.evidence import LabelMismatch, Rejection
from podplan.scheduler.framework import MAX_SCORE, Explainer, Filter, Scorer

_ENFORCED = "node(s) didn't match scheduler-enforced node affinity"


class NodeAffinity(Filter, Scorer):
    name = "NodeAffinity"
    static = True
    has_pre_filter = True

    def __init__(self, added: affinity.NodeAffinity | None = None) -> None:
        self._added = added or affinity.NodeAffinity()
        self._added_terms = node_terms(self._added.required)

    def node_key(self, node: Node, state: ClusterState) -> object:
        return None

    def applies_to(self, pod: Template) -> bool:
        return pod.node_terms != ((),) or self._added_terms != ((),)

    def pre_filter(self, pod: Template, state: ClusterState) -> Rejection | None:
        if state.release.pinned_pods_skip_nodes and pinned_names(pod) == set():
            return Rejection(self.name, "pod affinity terms conflict")
        return None

    def filter(self, pod: Template, state: ClusterState) -> Mask | None:
        labels = state.nodes.labels
        return all_of([labels.matching(self._added_terms), labels.matching(pod.node_terms)])

    def explainer(self, pod: Template, state: ClusterState) -> Explainer:
        allowed = state.nodes.labels.matching(self._added_terms)

        def explain(row: int) -> list[Rejection]:
            enforced = allowed is not None and not allowed[row]
            clause, actual = nearest_miss(self._added_terms if enforced else pod.node_terms, state.nodes.objects[row])
            reason = _ENFORCED if enforced else state.release.node_affinity_reason
            return [Rejection(self.name, reason, LabelMismatch(clause, actual))]

        return explain

    def score(self, pod: Template, state: ClusterState, rows: Ints) -> Ints | int:
        preferred = self._added.preferred + pod.node_affinity.preferred
        if not preferred:
            return 0
        column = state.nodes.labels.memo.once((self, pod), lambda: preference_weights(preferred, state))
        weights = column.take(rows)
        return MAX_SCORE * weights // max(highest(weights), 1)


def preference_weights(preferred: tuple[affinity.PreferredNodeTerm, ...], state: ClusterState) -> Ints:
    weights = np.zeros(len(state.nodes), np.int64)
    for each in preferred:
        weights += each.weight * state.nodes.labels.mask(node_terms(affinity.NodeSelector((each.preference,))))
    return weights


def pinned_names(pod: Template) -> set[str] | None:
    """The only nodes that the pod names in all its terms, as a DaemonSet's pod does; None if it is not pinned."""
    names: set[str] = set()
    for term in pod.node_terms:
        listed = [set(clause.values) for clause in term if clause.key == NAME_FIELD and clause.operator == "In"]
        if not listed:
            return None
        names |= set.intersection(*listed)
    # An empty term matches no node, but it names none either.
    written = pod.node_affinity.required.node_selector_terms if pod.node_affinity.required else ()
    return names if pod.node_terms and len(pod.node_terms) == len(written) else None


def nearest_miss(terms: tuple[Selector, ...], node: Node) -> tuple[Clause | None, str | None]:
    """The first failing clause of the term with the fewest, and the node's value for it."""
    misses = ([clause for clause in term if not clause.admits(label_of(node, clause.key))] for term in terms)
    nearest = min(misses, key=len, default=None)
    return (nearest[0], label_of(node, nearest[0].key)) if nearest else (None, None)
