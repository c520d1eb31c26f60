"""Why a placed pod went where it is. The cluster of that moment is gone, so this is a reconstruction."""

from collections.abc import Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.scheduler.assessment import Assessment, assess
from podplan.scheduler.plugins.image_locality import images_of
from podplan.scheduler.profile import SchedulerSetup


@dataclass
class Reconstruction:
    node: str
    # With the node's images as they are now, and without the pod's own, which it may have brought there.
    as_now: Assessment
    without_image: Assessment
    state: ClusterState

    @property
    def deciding_plugin(self) -> str | None:
        """Named only if the node wins outright, and for the same reason, both ways."""
        both = (self.as_now, self.without_image)
        plugins = {decisive_plugin(each) if each.best == [self.node] else None for each in both}
        return plugins.pop() if len(plugins) == 1 else None


def decisive_plugin(assessment: Assessment) -> str | None:
    """What lifts the best nodes above the next best."""
    others = (node for node in assessment.scores if node not in assessment.best)
    runner_up = max(others, key=assessment.total, default=None)
    return None if runner_up is None else assessment.deciding_plugin(assessment.best[0], runner_up)


def reconstruct(
    pods: list[LivePod], setup: SchedulerSetup, state: ClusterState
) -> Iterator[tuple[LivePod, Reconstruction]]:
    """Youngest first. Each is judged with itself and every younger pod taken off their nodes."""
    for pod in sorted(pods, key=lambda pod: -pod.created):
        state = state.without([other for other in state.all_pods() if other.created > pod.created or not other.node])
        then = state.without([each for each in state.pods[pod.id : pod.id + 1] if each])
        unplaced = replace(pod, node="", nominated="", terminating=False)
        as_now = assess(unplaced, setup, then, preemption=False)
        bare = _without_images(pod, then)
        without_image = assess(unplaced, setup, bare, preemption=False) if bare else as_now
        yield pod, Reconstruction(pod.node, as_now, without_image, then)


def _without_images(pod: LivePod, state: ClusterState) -> ClusterState | None:
    if pod.node not in state.nodes.row_of:
        return None
    node, names = state.nodes[pod.node], set(images_of(pod.template, state.release)[0])
    others = tuple(image for image in node.status.images if names.isdisjoint(image.names))
    if len(others) == len(node.status.images):
        return None
    bare = state.fork()
    bare.update_nodes([replace(node, status=replace(node.status, images=others))])
    return bare
