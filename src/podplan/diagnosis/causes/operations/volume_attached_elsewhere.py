"""A pod is placed but never starts, because its ReadWriteOnce volume is attached to another node."""

from podplan.cluster.attachments import attached_elsewhere
from podplan.cluster.live_pod import LivePod
from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.causes.operations.pod_stuck_terminating import why_still_there
from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.remedies.edit_target import PodTarget
from podplan.diagnosis.scene import Scene
from podplan.objects import labels
from podplan.objects.affinity import REQUIRED
from podplan.objects.phrases import named


class VolumeAttachedElsewhere(Cause, frozen=True):
    id = "volume-attached-elsewhere"
    title = "A pod waits for a volume that is attached to another node"

    pod: str
    node: str
    claim: str
    holder: str
    holder_node: str

    def describe(self) -> str:
        return (
            f"{named(self.pod)} is on {self.node}, but {named(self.holder)} has the ReadWriteOnce claim {self.claim} "
            f"attached to {self.holder_node} (Multi-Attach)."
        )


def detect_attached_volume(pod: LivePod, scene: Scene) -> list[Link]:
    held = attached_elsewhere(pod, scene.state)
    if held is None:
        return []
    target, holder = PodTarget.of(pod, scene), held.holder
    remedies = [Remedy(f"Give each pod its own claim, or replace {held.claim} with a ReadWriteMany one")]
    other = PodTarget.of(holder, scene)
    if target.workload and target.editable and other.workload and holder.node not in scene.world.dead:
        affinity = target.spec.affinity
        index = len(affinity.pod_affinity.required) if affinity and affinity.pod_affinity else 0
        term = {"labelSelector": other.selector, "topologyKey": labels.HOSTNAME}
        summary = f"Require the same node as the pods of {named(other.ref)}"
        cost = "Losing that node takes all of these pods."
        edits = target.edit(("affinity", "podAffinity", REQUIRED, index), term)
        remedies.append(Remedy(summary, harm=Harm.DOWNTIME, costs=(cost,), edits=edits))
    cause = VolumeAttachedElsewhere(pod.ref, pod.node, held.claim, holder.ref, holder.node, subject=target.ref)
    return [Link(cause, target.location(("volumes",)), remedies, why_still_there(holder, scene))]
