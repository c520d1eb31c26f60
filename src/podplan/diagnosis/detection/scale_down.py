"""Finds why scale-down leaves a nearly empty node."""

from podplan.autoscaler.scale_down.evidence import Reason
from podplan.diagnosis.causes.autoscaling.scale_down_blocked_by_pod import detect_blocking_pods
from podplan.diagnosis.causes.autoscaling.scale_down_no_destination import (
    detect_group_minimum,
    detect_no_destination,
)
from podplan.diagnosis.causes.autoscaling.scale_down_threshold_unreachable import detect_unreachable_threshold
from podplan.diagnosis.causes.base import Link
from podplan.diagnosis.scene import Scene
from podplan.simulation.addons.cluster_autoscaler.concerns import NodesKept


def why_nodes_kept(symptom: NodesKept, scene: Scene) -> list[Link]:
    assert scene.scan_loop is not None
    if symptom.hold == "minimum":
        return [detect_group_minimum(symptom, scene)]
    by_node = scene.scan_loop.scale_down.explained_unremovable
    blockers = [each for node in symptom.nodes for each in by_node[node]]
    if symptom.hold == "threshold":
        readings = [each.utilisation for each in blockers if each.utilisation]
        return [detect_unreachable_threshold(symptom, readings, scene)]
    own = [each for each in blockers if each.pod and scene.workload_of(each.pod) == symptom.subject]
    if symptom.hold == "pod":
        unevictable = [each for each in own if each.reason is not Reason.NO_DESTINATION]
        return [detect_blocking_pods(symptom, unevictable, scene)]
    immovable = [each for each in own if each.reason is Reason.NO_DESTINATION]
    return [detect_no_destination(symptom, each, scene) for each in immovable[:1]]
