"""Why scale-down leaves a nearly empty node."""

import math
from typing import ClassVar

from podplan.autoscaler.scale_down.evidence import Reason, Unremovable, Utilisation
from podplan.diagnosis.causes.autoscaling import levers
from podplan.diagnosis.causes.autoscaling.holding_pods import blocked_by_pods
from podplan.diagnosis.causes.placement.owner import CONSTRAINTS, Owner
from podplan.diagnosis.model import Cause, Link, Remedy
from podplan.diagnosis.scene import Scene
from podplan.objects.affinity import REQUIRED
from podplan.objects.node_groups import GPU
from podplan.scheduler import evidence as e
from podplan.simulation.addons.cluster_autoscaler.concerns import NodesKept, resident_requests

_MOST_SHOWN = 3


class ThresholdUnreachable(Cause, frozen=True):
    id: ClassVar[str] = "scale-down-threshold-unreachable"

    nodes: tuple[str, ...]
    # Of DaemonSet and mirror pods alone.
    empty: Utilisation


class NoDestination(Cause, frozen=True):
    id: ClassVar[str] = "scale-down-no-destination"

    nodes: tuple[str, ...]
    # For the first of them: the closest other nodes, each with its first objection, and how many there are in all.
    refusals: tuple[tuple[str, e.Rejection], ...]
    others: int


class HeldAtMinimum(Cause, frozen=True):
    id: ClassVar[str] = "scale-down-no-destination"

    nodes: tuple[str, ...]
    minimum: int


class RelaxRule(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    workload: str
    rule: str


class MakeRoom(Remedy, frozen=True):
    pod: str


class UseLargerNodes(Remedy, frozen=True):
    group: str


def why_kept(symptom: NodesKept, scene: Scene) -> list[Link]:
    assert scene.scan_loop is not None
    stays = scene.scan_loop.scale_down.explained_unremovable
    own = [stay for node in symptom.nodes for stay in stays[node]]
    if symptom.hold == "minimum":
        group = levers.group_named(symptom.subject, scene)
        lower = levers.resize(group, least=max(1, group.min_size - len(symptom.nodes)))
        return [Link(HeldAtMinimum(symptom.nodes, group.min_size, subject=group.ref), levers.place_of(group), [lower])]
    if symptom.hold == "threshold":
        return [_threshold(symptom, [stay.utilisation for stay in own if stay.utilisation], scene)]
    own = [stay for stay in own if stay.pod and scene.workload_of(stay.pod) == symptom.subject]
    if symptom.hold == "pod":
        return [blocked_by_pods(symptom, [stay for stay in own if stay.reason is not Reason.NO_DESTINATION], scene)]
    return [_no_destination(symptom, stay, scene) for stay in own if stay.reason is Reason.NO_DESTINATION][:1]


def _threshold(symptom: NodesKept, readings: list[Utilisation], scene: Scene) -> Link:
    group, setup, first = levers.group_named(symptom.subject, scene), levers.setup_of(scene), readings[0]
    empty = first._replace(requested=resident_requests(symptom.nodes[0], first.resource, group, setup, scene.world))
    remedies: list[Remedy] = []
    if empty.requested and not setup.group_settings[group.name].ignore_daemonsets_utilization:
        remedies += levers.set_flags("measure", ["--ignore-daemonsets-utilization=true"], group, scene)
    higher = max(0.5, math.floor(max(each.ratio for each in readings) * 20 + 2) / 20)
    if higher < 1:
        flag = f"--scale-down-{'gpu-' * (first.resource == GPU)}utilization-threshold={higher:g}"
        remedies += levers.set_flags("measure", [flag], group, scene)
    remedies += [UseLargerNodes(group.name)] if empty.requested else []
    return Link(ThresholdUnreachable(symptom.nodes, empty, subject=group.ref), levers.place_of(group), remedies)


def _no_destination(symptom: NodesKept, stay: Unremovable, scene: Scene) -> Link:
    assert stay.pod is not None
    owner, found = Owner.of(stay.pod, scene), stay.rejections or {}
    closest = sorted(found, key=lambda node: e.distance(found[node]))[:_MOST_SHOWN]
    refusals = tuple((node, next((each for each in found[node] if each.evidence), found[node][0])) for node in closest)
    cause = NoDestination(symptom.nodes, refusals, len(found), subject=symptom.subject)
    remedies = _relaxed(owner, refusals[0][1]) if refusals else []
    return Link(cause, owner.place(), remedies or [MakeRoom(stay.pod.name)])


def _relaxed(owner: Owner, rejection: e.Rejection) -> list[Remedy]:
    match rejection.evidence:
        case e.Shortfall() as shortfall:
            return levers.lower_request(owner, shortfall)
        case e.LabelMismatch(clause) if clause and clause.key in owner.spec.node_selector:
            return [RelaxRule(owner.ref, "selector", edits=owner.edit(("nodeSelector", clause.key), None))]
        case e.AntiAffinityConflict(term, own_rule=True) if (path := owner.term_path(term)) and REQUIRED in path:
            return [RelaxRule(owner.ref, "anti-affinity", edits=owner.edit(path, None))]
        case e.TooSkewed(key):
            keys = [each.topology_key for each in owner.spec.topology_spread_constraints]
            path = (CONSTRAINTS, keys.index(key)) if key in keys else None
            return [RelaxRule(owner.ref, "spread", edits=owner.setting(path, whenUnsatisfiable="ScheduleAnyway"))]
    return []
