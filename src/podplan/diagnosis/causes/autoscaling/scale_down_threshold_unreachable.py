"""DaemonSet and mirror pods alone keep a node near the scale-down threshold."""

import math

from podplan.autoscaler.scale_down.evidence import Utilisation
from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.remedies.autoscaler_flags import set_flags
from podplan.diagnosis.remedies.base import Remedy
from podplan.diagnosis.remedies.node_groups import group_location
from podplan.diagnosis.scene import Scene
from podplan.objects.node_groups import GPU
from podplan.objects.phrases import listed, named
from podplan.simulation.addons.cluster_autoscaler.concerns import NodesKept, resident_requests

_EVERY_GROUP = "It applies to every group, so busier nodes get drained too."


class ThresholdUnreachable(Cause, frozen=True):
    id = "scale-down-threshold-unreachable"
    title = "Even an empty node is above the scale-down threshold"

    nodes: tuple[str, ...]
    # Of DaemonSet and mirror pods alone.
    empty: Utilisation

    def describe(self) -> str:
        empty = self.empty
        return (
            f"With only its DaemonSet and mirror pods, a node of {named(self.subject)} is at {empty.ratio:.0%} of its "
            f"{empty.resource}; the scale-down threshold is {empty.threshold:.0%}. That keeps {listed(self.nodes)}."
        )


def detect_unreachable_threshold(symptom: NodesKept, readings: list[Utilisation], scene: Scene) -> Link:
    group, setup, first = scene.node_group(symptom.subject), scene.autoscaler, readings[0]
    empty = first._replace(requested=resident_requests(symptom.nodes[0], first.resource, group, setup, scene.world))
    remedies: list[Remedy] = []
    if empty.requested and not setup.group_settings[group.name].ignore_daemonsets_utilization:
        remedies += set_flags(["--ignore-daemonsets-utilization=true"], group, scene, _EVERY_GROUP)
    higher = max(0.5, math.floor(max(each.ratio for each in readings) * 20 + 2) / 20)
    if higher < 1:
        flag = f"--scale-down-{'gpu-' if first.resource == GPU else ''}utilization-threshold={higher:g}"
        remedies += set_flags([flag], group, scene, _EVERY_GROUP)
    if empty.requested:
        remedies.append(Remedy(f"Give {group.name} larger nodes, or the DaemonSets smaller requests"))
    return Link(ThresholdUnreachable(symptom.nodes, empty, subject=group.ref), group_location(group), remedies)
