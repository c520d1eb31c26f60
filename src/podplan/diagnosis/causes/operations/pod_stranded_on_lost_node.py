"""A pod on a lost node is never evicted, and so never replaced."""

from podplan.cluster.live_pod import LivePod
from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.remedies.edit_target import POD_SPEC, editable, location_in_pod_spec
from podplan.diagnosis.remedies.lost_nodes import fence_node
from podplan.diagnosis.scene import Scene
from podplan.diagnosis.wording.phrases import named
from podplan.objects import labels
from podplan.objects.admission import DEFAULT_TOLERATION_SECONDS
from podplan.objects.edits import Edit
from podplan.objects.node import Taint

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


class LimitToleration(Remedy, frozen=True):
    harm = Harm.MINOR

    seconds: int

    def describe(self) -> str:
        return f"Tolerate node.kubernetes.io/unreachable for {self.seconds} seconds only"


def detect_stranded_pod(pod: LivePod, scene: Scene) -> list[Link]:
    first = next((each for each in pod.template.spec.tolerations if each.tolerates(_UNREACHABLE)), None)
    tolerates = first is not None and first.toleration_seconds is None
    if not (tolerates or any(event.event == "EvictionsHalted" for event in scene.world.timeline)):
        return []
    ref, remedies = scene.workload_of(pod), fence_node(pod.node, scene)
    if tolerates and (workload := editable(ref, scene)):
        written = workload.spec.template.spec.tolerations
        if first and first in written and first.key == labels.UNREACHABLE and first.effect == "NoExecute":
            path = (*POD_SPEC, "tolerations", written.index(first), "tolerationSeconds")
            edits = (Edit(ref, path, DEFAULT_TOLERATION_SECONDS),)
            remedies.insert(0, LimitToleration(DEFAULT_TOLERATION_SECONDS, edits=edits))
        else:
            remedies.insert(0, LimitToleration(DEFAULT_TOLERATION_SECONDS))
    location = location_in_pod_spec(pod, scene, "tolerations") if tolerates else None
    return [Link(PodStranded(pod.ref, pod.node, tolerates, subject=ref), location, remedies)]
