"""Finds why scale-down leaves a nearly empty node."""

from podplan.autoscaler.scale_down.evidence import Reason
from podplan.diagnosis.causes.autoscaling.scale_down_blocked_by_pod import detect_blocking_pods
from podplan.diagnosis.causes.autoscaling.scale_down_no_destination import HeldAtMinimum, detect_no_destination
from podplan.diagnosis.causes.autoscaling.scale_down_threshold_unreachable import detect_unreachable_threshold
from podplan.diagnosis.causes.base import Link
from podplan.diagnosis.remedies.node_groups import group_location, group_named, resize
from podplan.diagnosis.scene import Scene
from podplan.simulation.addons.cluster_autoscaler.concerns import NodesKept


def why_nodes_kept(symptom: NodesKept, scene: Scene) -> list[Link]:
    assert scene.scan_loop is not None
    stays = scene.scan_loop.scale_down.explained_unremovable
    own = [stay for node in symptom.nodes for stay in stays[node]]
    if symptom.hold == "minimum":
        group = group_named(symptom.subject, scene)
        lower = resize(group, least=max(1, group.min_size - len(symptom.nodes)))
        return [Link(HeldAtMinimum(symptom.nodes, group.min_size, subject=group.ref), group_location(group), [lower])]
    if symptom.hold == "threshold":
        return [detect_unreachable_threshold(symptom, [stay.utilisation for stay in own if stay.utilisation], scene)]
    own = [stay for stay in own if stay.pod and scene.workload_of(stay.pod) == symptom.subject]
    if symptom.hold == "pod":
        return [
            detect_blocking_pods(symptom, [stay for stay in own if stay.reason is not Reason.NO_DESTINATION], scene)
        ]
    return [detect_no_destination(symptom, stay, scene) for stay in own if stay.reason is Reason.NO_DESTINATION][:1]
