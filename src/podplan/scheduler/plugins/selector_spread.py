"""The spreading score that PodTopologySpread replaced. Old configurations can still turn it on.

A node and its zone each score 100 * (most - own) / most by their counts of sibling pods. The zone weighs two thirds.

Upstream: selectorspread/selector_spread.go, up to 1.27.
"""

import numpy as np

from podplan.cluster.arrays import Floats, Ints
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.cluster.terms import PodQuery
from podplan.objects.meta import Kinds
from podplan.objects.node import Node
from podplan.objects.selectors import NOTHING
from podplan.scheduler.framework import MAX_SCORE, Scorer
from podplan.scheduler.plugins.spread_rules import default_selector, default_selector_kinds

_ZONE_SHARE = 2 / 3


class SelectorSpread(Scorer):
    name = "SelectorSpread"

    def node_key(self, node: Node, state: ClusterState) -> object:
        return None

    def kinds_read(self, pod: Template, state: ClusterState) -> Kinds:
        return default_selector_kinds(pod)

    def score(self, pod: Template, state: ClusterState, rows: Ints) -> Ints | int:
        if pod.spec.topology_spread_constraints:
            return 0
        siblings = state.catalog.matching(PodQuery.within(pod.namespace, default_selector(pod, state) or NOTHING))
        counts = state.counts(siblings, state.nodes.labels.each_node, terminating=False).take(rows + 1)
        zones = state.nodes.labels.memo.once(self.name, lambda: _zone_codes(state)).take(rows)
        by_node = _fewer_is_better(counts.astype(np.float64))
        by_zone = _fewer_is_better(np.bincount(zones, weights=counts * (zones > 0)).astype(np.float64)).take(zones)
        return np.where(zones > 0, by_node * (1 - _ZONE_SHARE) + _ZONE_SHARE * by_zone, by_node).astype(np.int64)


def _fewer_is_better(counts: Floats) -> Floats:
    most = float(counts.max()) or 1.0
    return MAX_SCORE * ((most - counts) / most)


def _zone_codes(state: ClusterState) -> Ints:
    code_of = {("", ""): 0}
    return np.array([code_of.setdefault(node.failure_domain, len(code_of)) for node in state.nodes.objects], np.int64)
