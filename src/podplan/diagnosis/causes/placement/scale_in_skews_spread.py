"""Replicas fall, and the pods that are left are skewed: deletion does not check spread."""

from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.remedies.base import Remedy
from podplan.diagnosis.remedies.edit_target import PodTarget
from podplan.diagnosis.remedies.spreading import rebalance
from podplan.diagnosis.scene import Scene
from podplan.diagnosis.wording.symptoms import skew_in_words
from podplan.objects.phrases import named
from podplan.scheduler.plugins.spread_rules import SpreadRule
from podplan.simulation.events import Event
from podplan.simulation.symptoms import PiledUp, Skewed


class ScaleInSkewsSpread(Cause, frozen=True):
    id = "scale-in-skews-spread"
    title = "A scale-in can end above maxSkew"

    skew: Skewed | PiledUp
    before: int
    after: int

    def describe(self) -> str:
        return (
            f"Scaling {named(self.subject)} from {self.before} to {self.after} can "
            f"leave it {skew_in_words(self.skew)}: "
            "spread is not checked when pods are deleted."
        )


def detect_scale_in_skew(skew: Skewed | PiledUp, rule: SpreadRule, target: PodTarget, scene: Scene) -> list[Link]:
    """Blame a scale-in if replicas fell, and no pod has come to the fullest domain since."""
    start, workload = scene.world.start, scene.workload(target.ref)
    peaks = [(event.facts or {})["was"] for event in scene.world.timeline if _is_scale(event, target)]
    at_start = start.owners.controllers.get(target.ref)
    before = max([at_start.replicas if at_start else 0, *peaks])
    if workload is None or skew.severity == "info" or workload.replicas >= before:
        return []
    crowd = {scene.pod(pod_id).ref for pod_id in skew.pod_ids}
    for event in reversed(scene.world.timeline):
        if event.event == "Scheduled" and event.subject in crowd:
            return []
        if _is_scale(event, target):
            break
    remedies: list[Remedy] = [rebalance(target.ref)]
    if target.release.deletion_cost and target.owns_replica_sets:
        summary = "Before scaling in, give the pods that should go a lower controller.kubernetes.io/pod-deletion-cost"
        remedies.append(Remedy(summary))
    cause = ScaleInSkewsSpread(skew, before, workload.replicas, subject=target.ref)
    return [Link(cause, target.location(target.rule_path(rule)), remedies)]


def _is_scale(event: Event, target: PodTarget) -> bool:
    return event.event == "Scaled" and event.subject == target.ref
