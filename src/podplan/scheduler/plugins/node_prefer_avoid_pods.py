"""An old annotation by which a node asks not to get the pods of some controllers.

Upstream: nodepreferavoidpods/node_prefer_avoid_pods.go, up to 1.21.
"""

import msgspec
import numpy as np

from podplan.cluster.arrays import Ints
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.objects import labels
from podplan.objects.meta import Fields, OwnerReference
from podplan.objects.node import Node
from podplan.objects.refs import parse_ref
from podplan.scheduler.framework import MAX_SCORE, Scorer


class _Signature(Fields):
    pod_controller: OwnerReference


class _Entry(Fields):
    pod_signature: _Signature


class _Annotation(Fields):
    prefer_avoid_pods: tuple[_Entry, ...] = ()


class NodePreferAvoidPods(Scorer):
    name = "NodePreferAvoidPods"
    local = True

    def node_key(self, node: Node, state: ClusterState) -> object:
        return node.metadata.annotations.get(labels.PREFER_AVOID_PODS)

    def score(self, pod: Template, state: ClusterState, rows: Ints) -> Ints | int:
        owner = parse_ref(pod.owner.ref)
        by_controller = state.nodes.labels.memo.once(self.name, lambda: _avoiding_rows(state))
        avoiding = by_controller.get((owner.kind, pod.owner.uid))
        if not avoiding or not owner.is_replica_set:
            return MAX_SCORE
        return np.where(np.isin(rows, avoiding), 0, MAX_SCORE)


def _avoiding_rows(state: ClusterState) -> dict[tuple[str, str], list[int]]:
    rows: dict[tuple[str, str], list[int]] = {}
    for row, node in enumerate(state.nodes.objects):
        if text := node.metadata.annotations.get(labels.PREFER_AVOID_PODS):
            try:
                entries = msgspec.json.decode(text, type=_Annotation).prefer_avoid_pods
            except msgspec.MsgspecError:
                continue  # The real plugin ignores an annotation that it cannot read.
            for controller in (entry.pod_signature.pod_controller for entry in entries):
                rows.setdefault((controller.kind, controller.uid), []).append(row)
    return rows
