"""A pod on a lost node is never evicted, and so never replaced."""

from podplan.cluster.live_pod import LivePod
from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.remedies.edit_target import PodTarget
from podplan.diagnosis.remedies.lost_nodes import fence_node
from podplan.diagnosis.scene import Scene
from podplan.objects import labels
from podplan.objects.admission import DEFAULT_TOLERATION_SECONDS
from podplan.objects.affinity import Toleration
from podplan.objects.node import Taint
from podplan.objects.phrases import named

_UNREACHABLE = Taint(labels.UNREACHABLE, "", "NoExecute")


class PodStranded(Cause, frozen=True):
    id = "pod-stranded-on-lost-node"
    title = "Nothing evicts a pod from a node that is down"

    pod: str
    node: str
    # If not, so much is down that the node controller holds back its evictions.
    tolerates: bool

    def describe(self) -> str:
        why = "it tolerates an unreachable node without a time limit"
        if not self.tolerates:
            why = "so many nodes are down that the node controller has stopped evicting"
        return f"{named(self.pod)} stays on the lost node {self.node} and is not replaced: {why}."


def detect_stranded_pod(pod: LivePod, scene: Scene) -> list[Link]:
    first = next((each for each in pod.template.spec.tolerations if each.tolerates(_UNREACHABLE)), None)
    tolerates = first is not None and first.toleration_seconds is None
    if not (tolerates or scene.events("EvictionsHalted")):
        return []
    target, remedies = PodTarget.of(pod, scene), fence_node(pod.node, scene)
    if first and tolerates and target.workload and target.editable:
        remedies.insert(0, _limit_toleration(target, first))
    location = target.location(("tolerations",)) if tolerates else None
    return [Link(PodStranded(pod.ref, pod.node, tolerates, subject=target.ref), location, remedies)]


def _limit_toleration(target: PodTarget, toleration: Toleration) -> Remedy:
    """Set tolerationSeconds. It is advice if admission added the toleration, or it covers other taints too."""
    written, path = target.spec.tolerations, None
    if toleration in written and toleration.key == labels.UNREACHABLE and toleration.effect == "NoExecute":
        path = ("tolerations", written.index(toleration), "tolerationSeconds")
    summary = f"Tolerate node.kubernetes.io/unreachable for {DEFAULT_TOLERATION_SECONDS} seconds only"
    return Remedy(summary, harm=Harm.MINOR, edits=target.edit(path, DEFAULT_TOLERATION_SECONDS))
