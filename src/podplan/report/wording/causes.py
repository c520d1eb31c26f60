"""The entry points for the wording of causes and remedies. Each family registers its own sentences with them."""

from functools import singledispatch

from podplan.diagnosis.causes.unexplained import Unexplained, WaitsForUnreadyPod
from podplan.diagnosis.model import Cause, Remedy
from podplan.report.wording.phrases import sentence
from podplan.report.wording.symptoms import describe_symptom


@singledispatch
def describe_cause(cause: Cause) -> str:
    """One to three sentences that name the objects, the field and the numbers."""
    raise NotImplementedError(type(cause))


@singledispatch
def describe_remedy(remedy: Remedy) -> str:
    """An instruction without a full stop: `Set maxUnavailable to 1 and maxSurge to 0`."""
    raise NotImplementedError(type(remedy))


@singledispatch
def remedy_costs(remedy: Remedy) -> list[str]:
    """What it costs that no rehearsal shows, as sentences."""
    return []


@singledispatch
def remedy_command(remedy: Remedy) -> str | None:
    """A shell command, for a remedy whose fields do not imply one."""
    return None


@describe_cause.register
def _(cause: Unexplained) -> str:
    return sentence(describe_symptom(cause.symptom))


@describe_cause.register
def _(cause: WaitsForUnreadyPod) -> str:
    return sentence(f"{describe_symptom(cause.symptom)}: {cause.pod} has a node but is not ready, so look at its logs")
