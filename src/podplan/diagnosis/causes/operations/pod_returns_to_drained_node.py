"""A pod tolerates the cordon, so its replacement lands on the node that was just drained."""

from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.remedies.base import Remedy
from podplan.diagnosis.remedies.edit_target import EditTarget
from podplan.diagnosis.scene import Scene
from podplan.objects import labels
from podplan.objects.phrases import named
from podplan.simulation.symptoms import ReturnedToNode


class PodReturnsToDrainedNode(Cause, frozen=True):
    id = "pod-returns-to-drained-node"
    title = "A replacement lands on the node that was drained"

    node: str
    names_node: bool

    def describe(self) -> str:
        why = "names its node" if self.names_node else f"tolerates {labels.UNSCHEDULABLE}"
        return (
            f"{named(self.subject)} {why}, so the cordon does not keep it off {self.node}. "
            "kubectl reports the node as drained, but it is not empty."
        )


def detect_return(symptom: ReturnedToNode, scene: Scene) -> list[Link]:
    target = EditTarget.of_workload(symptom.subject, scene)
    cause = PodReturnsToDrainedNode(symptom.node, bool(target.spec.node_name), subject=symptom.subject)
    if cause.names_node:
        return [Link(cause, target.location(("nodeName",)), [Remedy("Use a nodeSelector in place of nodeName")])]
    remedy = Remedy(f"Let {named(symptom.subject)} tolerate only the taints that it needs, each by its key")
    return [Link(cause, target.location(("tolerations",)), [remedy])]
