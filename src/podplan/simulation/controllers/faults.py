"""Which pods will never be ready: those of a revision that is broken, and those whose image cannot be pulled."""

from collections.abc import Sequence

from podplan.cluster.attachments import attached_elsewhere
from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.objects.pod import PodSpec
from podplan.objects.quantity import amounts


def all_broken(pods: list[LivePod], state: ClusterState, now: float) -> bool:
    """Whether none is ready, and one is unready by a fault of its own."""
    nodes = state.nodes
    if any(pod.ready for pod in pods):
        return False
    running = [pod for pod in pods if not pod.terminating and pod.node in nodes.row_of and nodes[pod.node].ready]
    return any(pod.is_broken(now) and not attached_elsewhere(pod, state) for pod in running)


def unpullable_images(pods: Sequence[LivePod]) -> frozenset[str]:
    """An image that one of the pods runs is only a problem of some node."""
    failing = frozenset(image for pod in pods if pod.found and not pod.ready for image in pod.found.unpullable_images)
    return failing and failing.difference(
        *(images_of(each.spec) for each in {pod.template for pod in pods if pod.ready})
    )


def images_of(spec: PodSpec) -> set[str]:
    return {each.image for each in (*spec.containers, *spec.init_containers)}


def runs_alike(one: PodSpec, other: PodSpec) -> bool:
    """Whether they agree in all that podplan reads and that could make a container fail."""
    return _what_runs(one) == _what_runs(other)


def _what_runs(spec: PodSpec) -> object:
    containers = [
        (each.image, amounts(each.resources.limits), each.security_context, each.ports)
        for each in (*spec.containers, *spec.init_containers)
    ]
    volumes = [each for each in spec.volumes if each.bears_on_placement]
    return containers, volumes, spec.security_context, spec.service_account_name, spec.host_network
