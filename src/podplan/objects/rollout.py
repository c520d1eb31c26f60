"""A Rollout of Argo Rollouts: a Deployment that moves to a new revision in steps.

Upstream: argoproj/argo-rollouts, pkg/apis/rollouts/v1alpha1/types.go.
"""

from typing import ClassVar

from msgspec import field

from podplan.objects.meta import Fields, IntOrPercent
from podplan.objects.refs import make_ref, qualify_kind
from podplan.objects.workloads import RollingUpdate, Strategy, Workload, WorkloadSpec, WorkloadStatus


class Present(Fields):
    """A block of which only the presence matters."""


class Pause(Fields):
    # Without one, it lasts until someone promotes the Rollout.
    duration: int | str | None = None


class CanaryScale(Fields):
    weight: int | None = None
    replicas: int | None = None


class CanaryStep(Fields):
    """A step that sets none of these, such as an analysis, moves no pod."""

    set_weight: int | None = None
    set_canary_scale: CanaryScale | None = None
    pause: Pause | None = None


class Weighted(Fields):
    weight: int = 1


class RevisionAntiAffinity(Fields):
    """Keeps the new revision's pods off the nodes of the stable one's."""

    required: Present | None = field(default=None, name="requiredDuringSchedulingIgnoredDuringExecution")
    preferred: Weighted | None = field(default=None, name="preferredDuringSchedulingIgnoredDuringExecution")


class TrafficRouting(Fields):
    max_traffic_weight: int = 100


class Canary(RollingUpdate):
    steps: tuple[CanaryStep, ...] = ()
    traffic_routing: TrafficRouting | None = None
    dynamic_stable_scale: bool = False
    min_pods_per_replica_set: int = 0
    anti_affinity: RevisionAntiAffinity | None = None


class BlueGreen(Fields):
    preview_replica_count: int | None = None
    auto_promotion_enabled: bool = True
    auto_promotion_seconds: int = 0
    # Only a restart goes by it.
    max_unavailable: IntOrPercent | None = None
    anti_affinity: RevisionAntiAffinity | None = None


class RolloutStrategy(Strategy):
    canary: Canary | None = None
    blue_green: BlueGreen | None = None


class WorkloadRef(Fields):
    api_version: str = ""
    kind: str = ""
    name: str = ""
    scale_down: str = "never"


class RolloutSpec(WorkloadSpec):
    strategy: RolloutStrategy = field(default_factory=RolloutStrategy)
    workload_ref: WorkloadRef | None = None
    restart_at: str | None = None


class BlueGreenStatus(Fields):
    scale_up_preview_check_point: bool = False
    active_selector: str = ""


class RolloutStatus(WorkloadStatus):
    # The hashes of the revision that serves, and of the current template.
    stable_hash: str = field(default="", name="stableRS")
    current_pod_hash: str = ""
    current_step_index: int = 0
    pause_conditions: tuple[Present, ...] = ()
    abort: bool = False
    promote_full: bool = False
    restarted_at: str | None = None
    blue_green: BlueGreenStatus = field(default_factory=BlueGreenStatus)


class Rollout(Workload):
    group: ClassVar[str] = "argoproj.io"

    spec: RolloutSpec = field(default_factory=RolloutSpec)
    status: RolloutStatus = field(default_factory=RolloutStatus)

    @property
    def template_holder(self) -> str:
        lender = self.spec.workload_ref
        return (
            make_ref(qualify_kind(lender.kind, lender.api_version), self.namespace, lender.name) if lender else self.ref
        )

    @property
    def canary(self) -> Canary:
        return self.spec.strategy.canary or Canary()

    @property
    def keeps_stable_pods(self) -> bool:
        """Whether traffic moves by routing, so that new pods come on top of the stable ones, whatever maxSurge says."""
        return self.spec.strategy.blue_green is not None or self.canary.traffic_routing is not None
