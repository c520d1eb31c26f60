"""One file for each cause or close family, and the table of which detectors look at which symptom."""

from collections.abc import Callable
from typing import Any

from podplan.diagnosis.causes import autoscaling, operations, placement
from podplan.diagnosis.model import Link
from podplan.diagnosis.scene import Scene
from podplan.simulation.symptoms import Symptom

Detector = Callable[[Any, Scene], list[Link]]

DETECTORS: dict[type[Symptom], Detector] = {**placement.DETECTORS, **operations.DETECTORS, **autoscaling.DETECTORS}
