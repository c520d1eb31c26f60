"""Why the autoscaler adds no node, adds too many, or keeps one."""

from collections.abc import Callable
from typing import Any

from podplan.diagnosis.causes.autoscaling.early import why_twice
from podplan.diagnosis.causes.autoscaling.in_vain import why_in_vain
from podplan.diagnosis.causes.autoscaling.kept_nodes import why_kept
from podplan.diagnosis.causes.autoscaling.zones import why_absent, why_uneven
from podplan.diagnosis.model import Link
from podplan.diagnosis.scene import Scene
from podplan.simulation.addons.cluster_autoscaler import concerns
from podplan.simulation.symptoms import AddedInVain, Symptom

DETECTORS: dict[type[Symptom], Callable[[Any, Scene], list[Link]]] = {
    AddedInVain: why_in_vain,
    concerns.MayGrowTwice: why_twice,
    concerns.NodesKept: why_kept,
    concerns.GroupsUneven: why_uneven,
    concerns.ZonesAbsent: why_absent,
}
