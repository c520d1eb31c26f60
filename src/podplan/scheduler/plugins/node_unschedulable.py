"""Keeps pods off cordoned nodes, unless they tolerate the cordon.

Upstream: nodeunschedulable/node_unschedulable.go.
"""

from podplan.cluster.arrays import Mask, unless_full
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.objects import labels
from podplan.objects.affinity import untolerated
from podplan.objects.node import Node, Taint
from podplan.scheduler.evidence import Cordoned, Rejection
from podplan.scheduler.framework import Explainer, Filter

CORDON = Taint(labels.UNSCHEDULABLE, "", "NoSchedule")


class NodeUnschedulable(Filter):
    name = "NodeUnschedulable"
    static = True

    def node_key(self, node: Node, state: ClusterState) -> object:
        return node.spec.unschedulable

    def applies_to(self, pod: Template) -> bool:
        return bool(untolerated((CORDON,), pod.spec.tolerations))

    def filter(self, pod: Template, state: ClusterState) -> Mask | None:
        return state.nodes.memo.once(self.name, lambda: unless_full(~state.nodes.cordoned))

    def explainer(self, pod: Template, state: ClusterState) -> Explainer:
        return lambda row: [Rejection(self.name, "node(s) were unschedulable", Cordoned())]
