"""An `expect` entry of a scenario does not hold."""

from podplan.diagnosis.causes.unexplained import Unexplained


class ExpectationNotMet(Unexplained, frozen=True):
    id = "expectation-failed"
    title = "What a scenario expects does not hold"
