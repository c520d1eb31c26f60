"""The scheduler does not read `spec.os`, and the kubelet refuses a pod for another operating system."""

from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.remedies.base import Remedy
from podplan.diagnosis.remedies.edit_target import EditTarget
from podplan.diagnosis.scene import Scene
from podplan.objects import labels
from podplan.objects.phrases import named
from podplan.simulation.symptoms import PodsRejected


class KubeletRefusesPod(Cause, frozen=True):
    id = "kubelet-refuses-pod"
    title = "A pod is placed on a node whose kubelet refuses it"

    node: str
    pod_os: str
    node_os: str

    def describe(self) -> str:
        return (
            f"{named(self.subject)} has os {self.pod_os}, which the scheduler does not read. "
            f"It places a pod on {self.node}, which runs {self.node_os}, and the kubelet fails that pod."
        )


def detect_rejected_pod(symptom: PodsRejected, scene: Scene) -> list[Link]:
    target = EditTarget.of_workload(symptom.subject, scene)
    edits = target.edit(("nodeSelector", labels.OS), symptom.pod_os)
    remedy = Remedy(f"Add the nodeSelector {labels.OS}={symptom.pod_os}", edits=edits)
    cause = KubeletRefusesPod(symptom.node, symptom.pod_os, symptom.node_os, subject=symptom.subject)
    return [Link(cause, target.location(("os",)), [remedy])]
