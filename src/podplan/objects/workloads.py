"""The objects that own pods."""

import math
from typing import Any, ClassVar

from msgspec import convert, field

from podplan.objects.failure_policy import PodFailurePolicy
from podplan.objects.meta import Fields, IntOrPercent, KubeObject, LabelSelector
from podplan.objects.pod import PodTemplateSpec
from podplan.objects.refs import parse_ref
from podplan.objects.storage import ClaimTemplate


class RollingUpdate(Fields):
    max_surge: IntOrPercent | None = None
    max_unavailable: IntOrPercent | None = None
    partition: int = 0


class Strategy(Fields):
    type: str = "RollingUpdate"
    rolling_update: RollingUpdate = field(default_factory=RollingUpdate)


class Ordinals(Fields):
    start: int = 0


class WorkloadSpec(Fields):
    """The fields of every workload kind; each kind sets its own."""

    replicas: int | None = None
    # A LabelSelector, or plain labels in a ReplicationController. Read it through `Workload.selector`.
    selector: dict[str, Any] | None = None
    template: PodTemplateSpec = field(default_factory=PodTemplateSpec)
    min_ready_seconds: int = 0
    paused: bool = False
    strategy: Strategy = field(default_factory=Strategy)
    update_strategy: Strategy = field(default_factory=Strategy)
    pod_management_policy: str = "OrderedReady"
    ordinals: Ordinals | None = None
    volume_claim_templates: tuple[ClaimTemplate, ...] = ()
    parallelism: int = 1
    completions: int | None = None
    backoff_limit: int | None = None
    backoff_limit_per_index: int | None = None
    max_failed_indexes: int | None = None
    pod_failure_policy: PodFailurePolicy | None = None
    pod_replacement_policy: str = ""
    suspend: bool = False


class WorkloadCondition(Fields):
    type: str = ""
    status: str = ""


class WorkloadStatus(Fields):
    current_revision: str = ""
    update_revision: str = ""
    succeeded: int = 0
    failed: int = 0
    # Such as "1,3-5".
    failed_indexes: str = ""
    conditions: tuple[WorkloadCondition, ...] = ()
    observed_generation: int = 0
    desired_number_scheduled: int = 0


class Workload(KubeObject):
    # Where its manifest has the pod template.
    template_path: ClassVar[tuple[str, ...]] = ("spec", "template")

    spec: WorkloadSpec = field(default_factory=WorkloadSpec)
    status: WorkloadStatus = field(default_factory=WorkloadStatus)

    @property
    def replicas(self) -> int:
        return 1 if self.spec.replicas is None else self.spec.replicas

    @property
    def template_holder(self) -> str:
        """The ref of the object in which its pod template is written."""
        return self.ref

    @property
    def schedule(self) -> tuple[str, str] | None:
        """The cron expression and the time zone, as written, of one that runs on a schedule."""
        return None

    @property
    def feeds_default_spread(self) -> bool:
        return isinstance(self, SPREAD_OWNERS)

    @property
    def selector(self) -> LabelSelector:
        if self.spec.selector is None:
            return LabelSelector(self.spec.template.metadata.labels)
        return convert({key: value for key, value in self.spec.selector.items() if value}, LabelSelector)


class Deployment(Workload):
    pass


class ReplicaSet(Workload):
    pass


class ReplicationController(Workload):
    @property
    def selector(self) -> LabelSelector:
        return LabelSelector(self.spec.selector or self.spec.template.metadata.labels)


class StatefulSet(Workload):
    pass


class DaemonSet(Workload):
    pass


class Job(Workload):
    pass


# The owners whose selector the scheduler's default spreading uses.
SPREAD_OWNERS = (ReplicaSet, ReplicationController, StatefulSet)
# The built-in kinds that create pods themselves. To cluster-autoscaler, any other owner is a custom controller.
BUILT_IN_POD_OWNERS = {kind.kind_key: kind for kind in (*SPREAD_OWNERS, Job, DaemonSet)}


def name_leaves_no_room(owner: str) -> bool:
    """Whether it is a StatefulSet whose name, with a dash and a hash of ten characters, is too long for a label."""
    parts = parse_ref(owner)
    return parts.qualified_kind == StatefulSet.kind_key and len(parts.name) > 52


def scaled(amount: IntOrPercent, total: int, *, round_up: bool) -> int:
    """A count, or a percentage of `total`."""
    if isinstance(amount, int):
        return amount
    share = int(amount.removesuffix("%")) * total / 100
    return math.ceil(share) if round_up else math.floor(share)
