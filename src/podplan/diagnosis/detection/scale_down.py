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
    blockers = scene.scan_loop.scale_down.explained_unremovable
    own = [blocker for node in symptom.nodes for blocker in blockers[node]]
    if symptom.hold == "minimum":
        return [detect_group_minimum(symptom, scene)]
    if symptom.hold == "threshold":
        return [
            detect_unreachable_threshold(
                symptom, [blocker.utilisation for blocker in own if blocker.utilisation], scene
            )
        ]
    own = [blocker for blocker in own if blocker.pod and scene.workload_of(blocker.pod) == symptom.subject]
    if symptom.hold == "pod":
        return [
            detect_blocking_pods(
                symptom, [blocker for blocker in own if blocker.reason is not Reason.NO_DESTINATION], scene
            )
        ]
    return [
        detect_no_destination(symptom, blocker, scene) for blocker in own if blocker.reason is Reason.NO_DESTINATION
    ][:1]
