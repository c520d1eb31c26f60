"""A change leaves a DaemonSet with no ready pod on any node."""

from podplan.diagnosis.causes.base import Link
from podplan.diagnosis.causes.operations.disruption_takes_all_replicas import DisruptionTakesAllReplicas
from podplan.diagnosis.location import location_in
from podplan.diagnosis.remedies.base import Remedy
from podplan.diagnosis.remedies.edit_target import EditTarget
from podplan.diagnosis.scene import Scene
from podplan.objects.edits import Edit
from podplan.objects.phrases import named
from podplan.simulation.symptoms import DaemonsDown


class DaemonsAllDown(DisruptionTakesAllReplicas, frozen=True):
    ready: int
    # Whether it is left without any pod, ready or not.
    unwanted: bool

    def describe(self) -> str:
        if self.unwanted:
            return f"No node suits the selectors and tolerations of {named(self.subject)} any more, so it has no pod."
        pods = "its only pod" if self.ready <= 1 else f"all {self.ready} ready pods"
        return f"{named(self.subject)} stops {pods} before a new one is ready."


def detect_daemons_down(symptom: DaemonsDown, scene: Scene) -> list[Link]:
    ref = symptom.subject
    target, controller = EditTarget.of_workload(ref, scene), scene.controller(ref)
    cause = DaemonsAllDown(symptom.ready_before, not scene.live_pods(ref), subject=ref)
    limits = controller.rollout_limits() if controller else None
    if cause.unwanted or limits is None:
        remedy = Remedy(f"Compare the selectors and tolerations of {named(ref)} with the nodes")
        return [Link(cause, target.location(("nodeSelector",)), [remedy])]
    path = (*limits.path, "maxUnavailable")
    remedies = [Remedy("Set maxUnavailable to 1", edits=(Edit(ref, path, 1),) if target.editable else ())]
    return [Link(cause, location_in(target.written, *path), remedies if limits.max_unavailable > 1 else [])]
