"""Pods that have finished. They hold no room, but budgets and `count/pods` count them until they are deleted."""

from podplan.cluster.live_pod import LivePod
from podplan.cluster.object_store import pod_selector
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Owner, Template
from podplan.objects.pod import Pod
from podplan.objects.policies import PodDisruptionBudget, ResourceQuota
from podplan.objects.requests import demand_of
from podplan.objects.selectors import matches
from podplan.objects.validation.dispatch import validate


def finished_in(namespace: str, state: ClusterState) -> list[LivePod]:
    """They are in no catalog and on no node's books, so nothing else sees them."""
    pods = state.catalog.finished.get(namespace, ())
    return [_read(pod, state) for pod in pods if _is_there(pod, state)]


def finished_under(budget: PodDisruptionBudget, state: ClusterState) -> list[LivePod]:
    if budget.namespace not in state.catalog.finished:
        return []

    def selected() -> list[LivePod]:
        selector, pods = pod_selector(budget), state.catalog.finished[budget.namespace]
        return [_read(pod, state) for pod in pods if matches(selector, pod.metadata.labels)]

    pods = state.store.memo(PodDisruptionBudget).once(("finished", budget.ref), selected)
    return [pod for pod in pods if pod.found and _is_there(pod.found, state)]


def counted_pods(state: ClusterState, node: str | None = None) -> list[Pod]:
    """Return the finished pods that a budget or a quota counts, of one node or of all."""
    inventory = state.inventory
    pods = [pod for each in state.catalog.finished.values() for pod in each if node in (None, pod.spec.node_name)]
    if not pods:
        return []
    namespaces = {pod.namespace for pod in pods}
    limited = {each.namespace for each in inventory.all(ResourceQuota) if "count/pods" in each.spec.hard}
    budgets = (each for each in inventory.all(PodDisruptionBudget) if each.namespace in namespaces)
    selected = {pod.ref for each in budgets for pod in finished_under(each, state)}
    return [pod for pod in pods if (pod.namespace in limited or pod.ref in selected) and _is_there(pod, state)]


def _is_there(pod: Pod, state: ClusterState) -> bool:
    """The pods of a node that is gone are collected."""
    on_a_node = not pod.spec.node_name or pod.spec.node_name in state.nodes.row_of
    return on_a_node and state.inventory.get(Pod, pod.name, pod.namespace) is not None


def _read(pod: Pod, state: ClusterState) -> LivePod:
    release = state.release
    try:
        template = Template(
            pod.namespace,
            pod.metadata.labels,
            pod.spec,
            Owner(pod.controller_ref),
            demand_of(pod.spec, release),
            release,
        )
    except ValueError:
        # Validation names the field that could not be read.
        validate(pod, release)
        raise
    return LivePod(pod.name, template, pod.metadata.annotations, 0.0, pod.spec.node_name, found=pod)
