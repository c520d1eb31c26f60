"""When two nodes are interchangeable, so that a search need try only one of them."""

from collections import Counter
from collections.abc import Hashable

from msgspec import msgpack

from podplan.cluster.live_pod import pod_equivalence_key
from podplan.cluster.state import ClusterState
from podplan.cluster.template import NAME_FIELD
from podplan.cluster.volumes import volume_terms
from podplan.objects import labels
from podplan.objects.node import Node
from podplan.objects.storage import PersistentVolume
from podplan.scheduler.profile import SchedulerSetup


def node_equivalence_key(row: int, setup: SchedulerSetup, state: ClusterState) -> Hashable:
    """Return a key that is equal for nodes which differ only in name and hold equivalent pods."""
    node = state.nodes.objects[row]
    names = {node.name, node.metadata.labels.get(labels.HOSTNAME)}
    if not names.isdisjoint(named_nodes(state)):
        return node.name
    pods = Counter(map(pod_equivalence_key, state.pods_on(node.name)))
    return node_key(node, setup, state), frozenset(pods.items())


def node_key(node: Node, setup: SchedulerSetup, state: ClusterState) -> bytes:
    """Return all that is read of a node, but for its name and its pods.

    Controllers read its labels, taints and readiness, and its kubelet its size. Each plugin declares the rest.
    """
    own_labels = {key: "" if key == labels.HOSTNAME else value for key, value in node.metadata.labels.items()}
    declared = [plugin.node_key(node, state) for profile in setup.profiles.values() for plugin in profile.plugins]
    return msgpack.encode((own_labels, node.spec.taints, node.ready, node.allocatable, declared))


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
