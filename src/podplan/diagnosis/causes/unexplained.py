"""A symptom that no cause accounts for is reported as such. The nearest cause would mislead."""

from typing import ClassVar

from podplan.diagnosis.model import Cause
from podplan.simulation.symptoms import Symptom


class Unexplained(Cause, frozen=True):
    id: ClassVar[str] = "unexplained"

    symptom: Symptom


class WaitsForUnreadyPod(Unexplained, frozen=True):
    """Why a placed pod is not ready is no matter of placement."""

    pod: str


class ExpectationNotMet(Unexplained, frozen=True):
    id: ClassVar[str] = "expectation-failed"
