"""Which nodes are so alike that draining or losing one of them stands for all."""

from collections import Counter
from collections.abc import Hashable

from msgspec import msgpack

from podplan.cluster.finished import counted_pods
from podplan.cluster.live_pod import LivePod
from podplan.objects import labels
from podplan.scheduler.equivalence import named_nodes, node_key
from podplan.simulation.engine.start import Start


def group_equivalent_nodes(start: Start) -> list[list[str]]:
    """Group the nodes whose drain or loss gives the same result, so that `check` tries one of each."""
    state, named = start.state, named_nodes(start.state)
    # Draining such a node deletes a finished pod, which may free a budget.
    named = named | {pod.spec.node_name for pod in counted_pods(state)}
    classes: dict[Hashable, list[str]] = {}
    for node in state.nodes.objects:
        equivalence_key: Hashable = node.name
        if named.isdisjoint((node.name, node.metadata.labels.get(labels.HOSTNAME))):
            pods = Counter(_pod_role(pod, start) for pod in state.pods_on(node.name))
            equivalence_key = node_key(node, start.setup, state), frozenset(pods.items())
        classes.setdefault(equivalence_key, []).append(node.name)
    return list(classes.values())


def _pod_role(pod: LivePod, start: Start) -> Hashable:
    """Return what a trial can tell about a pod. Unlike a search, it does not care how old the pod is."""
    template = pod.template
    if pod.is_daemon or pod.is_mirror:
        # Its template names its node, so what counts is compared instead.
        owner = pod.owner if pod.is_daemon else ""
        return owner, msgpack.encode((template.namespace, template.labels, template.demand.real)), pod.ready
    finalizers = pod.found.metadata.finalizers if pod.found else ()
    return start.owners.workload_of(pod), template, pod.ready, pod.terminating, finalizers
