"""When two nodes or pods are interchangeable, so that a search need try only one of them."""

from collections import Counter
from collections.abc import Hashable

from msgspec import msgpack

from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.cluster.template import NAME_FIELD
from podplan.cluster.volumes import volume_terms
from podplan.objects import labels
from podplan.objects.node import Node
from podplan.objects.storage import CSINode, PersistentVolume


def pod_equivalence_key(pod: LivePod) -> Hashable:
    """All but its name and its node. A pod that was read keeps its identity, since its uid can break a tie."""
    identity = pod.id if pod.found else None
    times = (pod.created, pod.started, pod.ready_since, pod.terminating_since)
    return identity, pod.template, times, pod.ready, pod.terminating, pod.nominated


def node_equivalence_key(row: int, state: ClusterState) -> Hashable:
    """Equal for nodes that differ only in name and hold like pods."""
    node = state.nodes.objects[row]
    names = {node.name, node.metadata.labels.get(labels.HOSTNAME)}
    if not names.isdisjoint(named_nodes(state)):
        return node.name
    return node_body(node, state), frozenset(Counter(map(pod_equivalence_key, state.pods_on(node.name))).items())


def node_body(node: Node, state: ClusterState) -> bytes:
    """All that bears on scheduling but its name and its pods."""
    own_labels = {key: "" if key == labels.HOSTNAME else value for key, value in node.metadata.labels.items()}
    drivers = getattr(state.inventory.get(CSINode, node.name), "spec", None)
    marks = (own_labels, node.metadata.annotations.get(labels.PREFER_AVOID_PODS), node.spec.taints, node.ready)
    body = (marks, node.spec.unschedulable, node.allocatable, node.status.images, drivers)
    return msgpack.encode(body)


def named_nodes(state: ClusterState) -> set[str]:
    """The nodes that some pod or volume speaks of by name."""
    terms = [term for volume in state.inventory.all(PersistentVolume) for term in volume_terms(volume)]
    named = {pod.nominated for pod in state.pods_on("")}
    for template in {pod.template for pod in state.all_pods() if not pod.is_daemon or not pod.node}:
        terms += template.node_terms
        for preferred in template.node_affinity.preferred:
            for requirement in preferred.preference.match_expressions + preferred.preference.match_fields:
                named.update(requirement.values)
    for clause in (clause for term in terms for clause in term):
        if clause.key in (NAME_FIELD, labels.HOSTNAME):
            named.update(clause.values)
    return named
