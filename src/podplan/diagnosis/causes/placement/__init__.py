"""Why pods stay Pending, or land where they should not."""

from collections.abc import Callable
from typing import Any

from podplan.diagnosis.model import Link
from podplan.diagnosis.scene import Scene
from podplan.simulation.symptoms import Symptom

DETECTORS: dict[type[Symptom], Callable[[Any, Scene], list[Link]]] = {}
