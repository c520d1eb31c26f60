"""What was given beside a cluster when its snapshot was taken. Each is the default of the option that gave it."""

from typing import Any

from podplan.objects.caveats import Assumption, Unknown
from podplan.objects.instance_types import WrittenType
from podplan.objects.meta import Fields
from podplan.objects.node_groups import Late, NodeGroup


class RecordedAutoscaler(Fields, forbid_unknown_fields=True):
    # None where the autoscaler's own Deployment says it.
    args: tuple[str, ...] | None = None
    version: str | None = None
    groups: tuple[NodeGroup, ...] = ()
    # Those of reading the groups.
    assumptions: tuple[Assumption, ...] = ()
    unknowns: tuple[Unknown, ...] = ()


class RecordedOptions(Fields, forbid_unknown_fields=True):
    scheduler_config: dict[str, Any] | None = None
    autoscaler: RecordedAutoscaler | None = None
    late: tuple[Late, ...] = ()
    pod_startup: str | None = None
    pod_shutdown: str | None = None
    node_startup: str | None = None
    instance_types: tuple[WrittenType, ...] = ()
