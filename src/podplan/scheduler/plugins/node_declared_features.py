"""A pod that uses a new kubelet feature needs a node that declares it.

Upstream: nodedeclaredfeatures/nodedeclaredfeatures.go.
"""

import numpy as np

from podplan.cluster.arrays import Mask
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.objects.node import Node
from podplan.scheduler.evidence import FeatureMissing, Rejection
from podplan.scheduler.framework import Explainer, Filter


class NodeDeclaredFeatures(Filter):
    name = "NodeDeclaredFeatures"
    static = True

    def node_key(self, node: Node, state: ClusterState) -> object:
        return node.status.declared_features, node.status.node_info is None

    def applies_to(self, pod: Template) -> bool:
        return bool(_features_used(pod))

    def filter(self, pod: Template, state: ClusterState) -> Mask | None:
        if not state.release.declared_features:
            return None
        used, nodes = _features_used(pod), state.nodes
        return nodes.memo.once(used, lambda: np.array([not _lacking(used, node) for node in nodes.objects], np.bool_))

    def explainer(self, pod: Template, state: ClusterState) -> Explainer:
        reason, used = "node(s) didn't match Pod's required features", _features_used(pod)
        return lambda row: [Rejection(self.name, reason, FeatureMissing(_lacking(used, state.nodes.objects[row])[0]))]


def _features_used(pod: Template) -> tuple[str, ...]:
    rules = (rule for each in (*pod.spec.containers, *pod.spec.init_containers) for rule in each.restart_policy_rules)
    uses = {
        "RestartAllContainersOnContainerExits": any(rule.action == "RestartAllContainers" for rule in rules),
        "UserNamespacesHostNetworkSupport": pod.spec.host_network and not pod.spec.host_users,
    }
    return tuple(feature for feature, used in uses.items() if used)


def _lacking(features: tuple[str, ...], node: Node) -> list[str]:
    """A described node has no kubelet that could declare anything, and is taken to be as new as the cluster."""
    described = node.status.node_info is None and not node.status.declared_features
    return [] if described else [each for each in features if each not in node.status.declared_features]
