"""The objects that set a workload's replicas or requests: HPAs, KEDA's ScaledObjects and VPAs."""

from msgspec import MsgspecError, convert, field, json

from podplan.objects.meta import Fields, KubeObject, Resources
from podplan.objects.refs import make_ref, qualify_kind

# autoscaling/v1 has no field for an HPA's behavior, so the API server puts it here.
BEHAVIOR = "autoscaling.alpha.kubernetes.io/behavior"
PAUSED = "autoscaling.keda.sh/paused"
PAUSED_REPLICAS = "autoscaling.keda.sh/paused-replicas"
PAUSED_SCALE_IN = "autoscaling.keda.sh/paused-scale-in"
PAUSED_SCALE_OUT = "autoscaling.keda.sh/paused-scale-out"
SCALER_ANNOTATIONS = frozenset({BEHAVIOR, PAUSED, PAUSED_REPLICAS, PAUSED_SCALE_IN, PAUSED_SCALE_OUT})

_FALSE = ("0", "f", "F", "false", "False", "FALSE")


class ScaleTargetRef(Fields):
    api_version: str = ""
    kind: str = ""
    name: str = ""

    def ref_in(self, namespace: str) -> str:
        """Only KEDA lets the kind be left out, and takes it for a Deployment."""
        return make_ref(qualify_kind(self.kind or "Deployment", self.api_version), namespace, self.name)


class ScalingPolicy(Fields):
    # Pods or Percent.
    type: str = ""
    value: int = 0
    period_seconds: int = 0


class ScalingRules(Fields):
    stabilization_window_seconds: int | None = None
    select_policy: str = "Max"
    policies: tuple[ScalingPolicy, ...] = ()


class Behavior(Fields):
    scale_up: ScalingRules = field(default_factory=ScalingRules)
    scale_down: ScalingRules = field(default_factory=ScalingRules)


class AutoscalerSpec(Fields):
    scale_target_ref: ScaleTargetRef = field(default_factory=ScaleTargetRef)
    min_replicas: int = 1
    max_replicas: int = 1
    behavior: Behavior | None = None


class HorizontalPodAutoscaler(KubeObject):
    spec: AutoscalerSpec = field(default_factory=AutoscalerSpec)

    @property
    def target(self) -> str:
        """The ref of the workload that it scales."""
        return self.spec.scale_target_ref.ref_in(self.namespace)

    @property
    def behavior(self) -> Behavior | None:
        """From the field, or else from the annotation. Like the API server, it passes over one that is malformed."""
        if self.spec.behavior or BEHAVIOR not in self.metadata.annotations:
            return self.spec.behavior
        try:
            return convert(_with_field_names(json.decode(self.metadata.annotations[BEHAVIOR])), Behavior)
        except MsgspecError:
            return None


class AutoscalerConfig(Fields):
    behavior: Behavior | None = None


class Advanced(Fields):
    horizontal_pod_autoscaler_config: AutoscalerConfig = field(default_factory=AutoscalerConfig)


class ScaledObjectSpec(Fields):
    scale_target_ref: ScaleTargetRef = field(default_factory=ScaleTargetRef)
    idle_replica_count: int | None = None
    min_replica_count: int = 0
    max_replica_count: int = 100
    cooldown_period: int = 300
    advanced: Advanced = field(default_factory=Advanced)


class ScaledObject(KubeObject):
    group = "keda.sh"

    spec: ScaledObjectSpec = field(default_factory=ScaledObjectSpec)

    @property
    def target(self) -> str:
        return self.spec.scale_target_ref.ref_in(self.namespace)

    @property
    def paused_replicas(self) -> int | None:
        text = self.metadata.annotations.get(PAUSED_REPLICAS, "")
        return int(text) if text.isdecimal() and len(text) <= 10 else None

    def is_on(self, annotation: str) -> bool:
        """KEDA takes whatever is not a Go false for true."""
        return self.metadata.annotations.get(annotation, "false") not in _FALSE


class UpdatePolicy(Fields):
    update_mode: str = "Recreate"


class ContainerPolicy(Fields):
    container_name: str = ""
    mode: str = "Auto"
    min_allowed: Resources = {}
    max_allowed: Resources = {}
    controlled_resources: tuple[str, ...] = ("cpu", "memory")
    controlled_values: str = "RequestsAndLimits"


class ResourcePolicy(Fields):
    container_policies: tuple[ContainerPolicy, ...] = ()


class VerticalSpec(Fields):
    target_ref: ScaleTargetRef = field(default_factory=ScaleTargetRef)
    update_policy: UpdatePolicy = field(default_factory=UpdatePolicy)
    resource_policy: ResourcePolicy = field(default_factory=ResourcePolicy)


class ContainerRecommendation(Fields):
    container_name: str = ""
    target: Resources = {}


class Recommendation(Fields):
    container_recommendations: tuple[ContainerRecommendation, ...] = ()


class VerticalStatus(Fields):
    recommendation: Recommendation = field(default_factory=Recommendation)


class VerticalPodAutoscaler(KubeObject):
    group = "autoscaling.k8s.io"

    spec: VerticalSpec = field(default_factory=VerticalSpec)
    status: VerticalStatus = field(default_factory=VerticalStatus)

    @property
    def target(self) -> str:
        return self.spec.target_ref.ref_in(self.namespace)


def _with_field_names(value: object) -> object:
    """The annotation spells its keys as Go's fields, with a capital, and has nulls."""
    if isinstance(value, dict):
        return {key[:1].lower() + key[1:]: _with_field_names(item) for key, item in value.items() if item is not None}
    return list(map(_with_field_names, value)) if isinstance(value, list) else value
