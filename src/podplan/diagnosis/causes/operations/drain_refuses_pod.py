"""A drain lacks the flag that one of the node's pods needs, or `--force` deletes a pod for good."""

from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.location import location_in
from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.remedies.edit_target import PodTarget
from podplan.diagnosis.remedies.replicas import give_controller
from podplan.diagnosis.scene import Scene
from podplan.objects.phrases import agreeing, listed, named
from podplan.objects.refs import parse_ref
from podplan.simulation.operations.drain import Drain
from podplan.simulation.operations.upgrade import Upgrade
from podplan.simulation.symptoms import DrainRefused, LostForGood

_FIELDS = {
    "--ignore-daemonsets": "ignore_daemonsets",
    "--delete-emptydir-data": "delete_emptydir_data",
    "--force": "force",
}
# What is true of one pod, and of several.
_NEEDS = {
    "--ignore-daemonsets": ("belongs to a DaemonSet", "belong to DaemonSets"),
    "--delete-emptydir-data": ("has an emptyDir, whose data is lost", "have emptyDirs, whose data is lost"),
    "--force": ("has no controller, and is lost for good", "have no controller, and are lost for good"),
}
_LOSSES = {
    "--delete-emptydir-data": "The data in the evicted pods' emptyDirs is lost.",
    "--force": "Pods without a controller do not come back.",
}


class DrainRefusesPod(Cause, frozen=True):
    id = "drain-refuses-pod"
    title = "kubectl drain refuses a pod without a further flag"


class DrainRefusesPods(DrainRefusesPod, frozen=True):
    # Each missing flag, with the pods that need it.
    needs: tuple[tuple[str, tuple[str, ...]], ...]

    def describe(self) -> str:
        return " ".join(
            f"{listed(map(named, pods), 2)} {agreeing(len(pods), *_NEEDS[flag])} with {flag}."
            if flag in _LOSSES
            else f"{listed(map(named, pods), 2)} {agreeing(len(pods), *_NEEDS[flag])}, which takes {flag}."
            for flag, pods in self.needs
        )


class ForcedOut(DrainRefusesPod, frozen=True):
    node: str

    def describe(self) -> str:
        return (
            f"{named(self.subject)} has no controller, so --force deletes it from {self.node} and nothing recreates it."
        )


def detect_refused_drain(symptom: DrainRefused, scene: Scene) -> list[Link]:
    by_flag = {flag: tuple(pod for needed, pod in symptom.needs if needed == flag) for flag in _FIELDS}
    needs = {flag: pods for flag, pods in by_flag.items() if pods}
    remedies = [_drain_with(list(needs))]
    if "--force" in needs:
        remedies.insert(0, give_controller(*needs["--force"]))
    flag, pods = list(needs.items())[-1]
    there = scene.state.pods_on(parse_ref(symptom.subject).name)
    pod, location = next((each for each in there if each.ref == pods[0]), None), None
    if pod and flag == "--delete-emptydir-data":
        location = PodTarget.of(pod, scene).location(("volumes",))
    elif pod and flag == "--force":
        location = location_in(pod.found)
    return [Link(DrainRefusesPods(tuple(needs.items()), subject=symptom.subject), location, remedies)]


def _was_forced_out(pod: str, scene: Scene) -> bool:
    forced = any(isinstance(step.operation, Drain | Upgrade) and step.operation.force for step in scene.rehearsal.steps)
    cordoned = {event.node for event in scene.events("Cordoned")}
    removals = scene.events("Evicted") + scene.events("Deleted")
    return forced and any(event.subject == pod and event.node in cordoned for event in removals)


def detect_forced_out(symptom: LostForGood, scene: Scene) -> list[Link]:
    """Find a pod without a controller that a drain with `--force` has deleted."""
    ref = symptom.subject
    if ref not in scene.world.owners.bare or not _was_forced_out(ref, scene):
        return []
    location = location_in(scene.rehearsal.start.state.inventory.find(ref))
    return [Link(ForcedOut(symptom.node, subject=ref), location, [give_controller(ref)])]


def _drain_with(flags: list[str]) -> Remedy:
    losses = tuple(_LOSSES[flag] for flag in flags if flag in _LOSSES)
    harm, fields = Harm.DATA_LOSS if losses else Harm.NONE, {_FIELDS[flag]: True for flag in flags}
    return Remedy(f"Drain with {' '.join(flags)}", harm=harm, costs=losses, operation_fields=fields)
