"""From a KubeSchedulerConfiguration, a legacy Policy or nothing at all to the scheduler's profiles.

`assembly.py` has the default plugins and weights, and `arguments.py` builds each plugin by name. The resulting
`SchedulerSetup` is shared by every decision of an answer.
"""

from typing import Any

from podplan.objects.errors import InputError
from podplan.objects.origin import Origin
from podplan.objects.releases import Release
from podplan.scheduler.config.configuration import from_configuration
from podplan.scheduler.config.policy import from_policy
from podplan.scheduler.profile import SchedulerSetup


def scheduler_setup(release: Release, document: Any = None, origin: Origin | None = None) -> SchedulerSetup:
    if document is None:
        return from_configuration({"apiVersion": release.config_versions[-1]}, release)
    kind = document.get("kind") if isinstance(document, dict) else None
    try:
        if kind == "Policy":
            return from_policy(document, release)
        if kind == "KubeSchedulerConfiguration":
            return from_configuration(document, release)
        raise InputError(f"kind: expected KubeSchedulerConfiguration or Policy, not {kind or 'a document without one'}")
    except InputError as error:
        raise InputError(f"{origin.file if origin else 'scheduler configuration'}: {error}") from None
