"""Hard taints filter; PreferNoSchedule taints lower the score.

The score is 100 - 100 * count / highest count, of the PreferNoSchedule taints that the pod does not tolerate.

Upstream: tainttoleration/taint_toleration.go.
"""

from functools import cache

from podplan.cluster.arrays import Ints, Mask, highest
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.objects.affinity import untolerated
from podplan.objects.node import Node, Taint
from podplan.scheduler.evidence import Rejection, Untolerated
from podplan.scheduler.framework import MAX_SCORE, Explainer, Filter, Scorer

_SOFT = ("PreferNoSchedule",)


class TaintToleration(Filter, Scorer):
    name = "TaintToleration"
    static = True

    def node_key(self, node: Node, state: ClusterState) -> object:
        return None

    def filter(self, pod: Template, state: ClusterState) -> Mask | None:
        return state.nodes.tolerated_by(pod.spec.tolerations)

    def explainer(self, pod: Template, state: ClusterState) -> Explainer:
        @cache
        def under(taints: tuple[Taint, ...]) -> Rejection:
            taint = untolerated(taints, pod.spec.tolerations)[0]
            reason = state.release.taint_reason.format(key=taint.key, value=taint.value)
            return Rejection(self.name, reason, Untolerated(taint))

        return lambda row: [under(state.nodes.objects[row].spec.taints)]

    def score(self, pod: Template, state: ClusterState, rows: Ints) -> Ints | int:
        def count_soft_taints() -> Ints | None:
            counts = state.nodes.by_taints(lambda taints: len(untolerated(taints, pod.spec.tolerations, _SOFT)))
            return counts if counts.any() else None

        column = state.nodes.memo.once((self.name, pod.spec.tolerations), count_soft_taints)
        if column is None:
            return MAX_SCORE
        counts = column.take(rows)
        return MAX_SCORE - MAX_SCORE * counts // max(highest(counts), 1)
