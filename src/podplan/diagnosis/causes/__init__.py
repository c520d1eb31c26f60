"""One file for each cause or close family, and the table of which detectors look at which symptom."""

from collections.abc import Callable
from typing import Any

from podplan.diagnosis.causes import operations, placement
from podplan.diagnosis.model import Link
from podplan.diagnosis.scene import Scene
from podplan.simulation.symptoms import Symptom

Detector = Callable[[Any, Scene], list[Link]]

_DETECTORS: dict[type[Symptom], Detector] = {**placement.DETECTORS, **operations.DETECTORS}


def detector_for(symptom: Symptom) -> Detector | None:
    if type(symptom) in _DETECTORS:
        return _DETECTORS[type(symptom)]
    # It brings the whole autoscaler with it, which most answers do not need.
    from podplan.diagnosis.causes import autoscaling

    return autoscaling.DETECTORS.get(type(symptom))
