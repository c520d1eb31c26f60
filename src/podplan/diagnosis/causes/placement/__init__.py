"""Why pods stay Pending, or land where they should not."""

from collections.abc import Callable
from typing import Any

from podplan.diagnosis.causes.placement.latent import latent_causes
from podplan.diagnosis.causes.placement.misplaced import piled_up, preference_broken, skewed
from podplan.diagnosis.causes.placement.pending import pods_pending, why_pending
from podplan.diagnosis.model import Link
from podplan.diagnosis.scene import Scene
from podplan.simulation.symptoms import PiledUp, PodsPending, PreferenceBroken, Skewed, Symptom

__all__ = ["DETECTORS", "latent_causes", "why_pending"]

DETECTORS: dict[type[Symptom], Callable[[Any, Scene], list[Link]]] = {
    PodsPending: pods_pending,
    PiledUp: piled_up,
    Skewed: skewed,
    PreferenceBroken: preference_broken,
}
