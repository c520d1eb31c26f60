"""Skew that no placement is to blame for: it is left when a rollout or a scale-in takes pods away."""

from typing import ClassVar

from podplan.diagnosis.causes.placement.owner import Owner
from podplan.diagnosis.model import Cause, Link, Remedy
from podplan.diagnosis.scene import Scene
from podplan.objects import labels
from podplan.objects.edits import Edit
from podplan.objects.workloads import Deployment
from podplan.scheduler.plugins.spread_rules import SpreadRule
from podplan.simulation.events import Event
from podplan.simulation.symptoms import PiledUp, Skewed


class RolloutSkewsSpread(Cause, frozen=True):
    id: ClassVar[str] = "rollout-skews-spread"

    skew: Skewed | PiledUp


class ScaleInSkewsSpread(Cause, frozen=True):
    id: ClassVar[str] = "scale-in-skews-spread"

    skew: Skewed | PiledUp
    before: int
    after: int


class CountOneRevision(Remedy, frozen=True):
    key: str


class ReplaceInPlace(Remedy, frozen=True):
    """One old pod goes before each new one comes."""

    harm: ClassVar[int] = 1


class Rebalance(Remedy, frozen=True):
    workload: str


class SetDeletionCost(Remedy, frozen=True):
    pass


def rollout_skews(skew: Skewed | PiledUp, rule: SpreadRule, owner: Owner, scene: Scene) -> list[Link]:
    """True if the rule counts every revision, and one has replaced another."""
    one_revision = any(clause.key == labels.POD_TEMPLATE_HASH for clause in rule.selector)
    if one_revision or not isinstance(owner.written, Deployment) or not _has_rolled(owner, scene):
        return []
    path = owner.rule_path(rule)
    remedies: list[Remedy] = []
    if path and owner.release.spread_match_label_keys:
        keys = [*(owner.value_at((*path, "matchLabelKeys")) or ()), labels.POD_TEMPLATE_HASH]
        remedies.append(CountOneRevision(rule.key, edits=owner.setting(path, matchLabelKeys=keys)))
    rolling = ("spec", "strategy", "rollingUpdate")
    in_place = Edit(owner.ref, (*rolling, "maxSurge"), 0), Edit(owner.ref, (*rolling, "maxUnavailable"), 1)
    remedies += [ReplaceInPlace(edits=in_place), Rebalance(owner.ref)]
    return [Link(RolloutSkewsSpread(skew, subject=owner.ref), owner.place(path), remedies)]


def scale_in_skews(skew: Skewed | PiledUp, rule: SpreadRule, owner: Owner, scene: Scene) -> list[Link]:
    """True if replicas fell, and no pod has come to the fullest domain since."""
    start, workload = scene.world.start, scene.workload(owner.ref)
    peaks = [(event.facts or {})["was"] for event in scene.world.timeline if _is_scale(event, owner)]
    at_start = start.owners.controllers.get(owner.ref)
    before = max([at_start.replicas if at_start else 0, *peaks])
    if workload is None or skew.severity == "info" or workload.replicas >= before:
        return []
    crowd = {scene.pod(pod_id).ref for pod_id in skew.pod_ids}
    for event in reversed(scene.world.timeline):
        if event.event == "Scheduled" and event.subject in crowd:
            return []
        if _is_scale(event, owner):
            break
    remedies: list[Remedy] = [Rebalance(owner.ref)]
    if owner.release.deletion_cost and isinstance(workload, Deployment):
        remedies.append(SetDeletionCost())
    cause = ScaleInSkewsSpread(skew, before, workload.replicas, subject=owner.ref)
    return [Link(cause, owner.place(owner.rule_path(rule)), remedies)]


def _is_scale(event: Event, owner: Owner) -> bool:
    return event.event == "Scaled" and event.subject == owner.ref


def _has_rolled(owner: Owner, scene: Scene) -> bool:
    start = scene.world.start
    then, now = (owners.controllers.get(owner.ref) for owners in (start.owners, scene.world.owners))
    if getattr(now, "generation", 0) > getattr(then, "generation", 0):
        return True
    gone = (pod for pod in start.owners.pods_of(owner.ref, start.state) if not scene.state.pods[pod.id])
    return any(pod.node and pod.owner != owner.pod.owner for pod in gone)
