"""Remedies that change a setting of Karpenter itself."""

import shlex

from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.karpenter.settings import Settings
from podplan.objects.phrases import addressed


def set_karpenter(settings: Settings, flag: str, cost: str) -> Remedy:
    """The chart sets each flag through the environment, so the fix does too."""
    name, _, value = flag.partition("=")
    variable = f"{name.removeprefix('--').upper().replace('-', '_')}={value}"
    command = shlex.join(["kubectl", "set", "env", *addressed(settings.source), variable]) if settings.source else None
    where = "Set it in the chart's values too." if settings.source else "That cannot be done where a provider runs it."
    return Remedy(f"Run Karpenter with {variable}", Harm.MINOR, (cost, where), command, karpenter_flags=(flag,))
