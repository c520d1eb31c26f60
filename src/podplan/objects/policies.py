"""The objects that constrain, default or select pods without owning them."""

from typing import ClassVar

from msgspec import field

from podplan.objects.admission_policies import NamedExpression
from podplan.objects.affinity import Toleration
from podplan.objects.meta import Condition, Fields, IntOrPercent, KubeObject, Labels, LabelSelector, Resources
from podplan.objects.selectors import from_label_selector, matches
from podplan.objects.storage import ObjectReference, Phase


class Namespace(KubeObject):
    namespaced: ClassVar[bool] = False

    status: Phase | None = None

    @property
    def terminating(self) -> bool:
        return self.metadata.deletion_timestamp is not None or self.status == Phase("Terminating")


class ServiceAccount(KubeObject):
    pass


class ServicePort(Fields):
    name: str = ""
    port: IntOrPercent = 0
    node_port: IntOrPercent = 0


class ServiceSpec(Fields):
    selector: Labels | None = None
    # What quotas count.
    type: str = "ClusterIP"
    ports: tuple[ServicePort, ...] = ()
    allocate_load_balancer_node_ports: bool = True


class Service(KubeObject):
    spec: ServiceSpec = field(default_factory=ServiceSpec)


class BudgetSpec(Fields):
    selector: LabelSelector | None = None
    min_available: IntOrPercent | None = None
    max_unavailable: IntOrPercent | None = None
    unhealthy_pod_eviction_policy: str | None = None


class BudgetStatus(Fields):
    disruptions_allowed: int = 0
    current_healthy: int = 0
    desired_healthy: int = 0
    expected_pods: int = 0
    observed_generation: int = 0
    conditions: tuple[Condition, ...] = ()


class PodDisruptionBudget(KubeObject):
    spec: BudgetSpec = field(default_factory=BudgetSpec)
    status: BudgetStatus | None = None


class PriorityClass(KubeObject):
    namespaced: ClassVar[bool] = False

    value: int = 0
    global_default: bool = False
    preemption_policy: str = "PreemptLowerPriority"


class Overhead(Fields):
    pod_fixed: Resources = {}


class RuntimeScheduling(Fields):
    node_selector: Labels = {}
    tolerations: tuple[Toleration, ...] = ()


class RuntimeClass(KubeObject):
    namespaced: ClassVar[bool] = False

    overhead: Overhead = field(default_factory=Overhead)
    scheduling: RuntimeScheduling = field(default_factory=RuntimeScheduling)


class LimitRangeItem(Fields):
    type: str = ""
    default: Resources = {}
    default_request: Resources = {}
    min: Resources = {}
    max: Resources = {}
    max_limit_request_ratio: Resources = {}


class LimitRangeSpec(Fields):
    limits: tuple[LimitRangeItem, ...] = ()


class LimitRange(KubeObject):
    spec: LimitRangeSpec = field(default_factory=LimitRangeSpec)


class ScopeRequirement(Fields):
    scope_name: str = ""
    operator: str = ""
    values: tuple[str, ...] = ()


class ScopeSelector(Fields):
    match_expressions: tuple[ScopeRequirement, ...] = ()


class QuotaSpec(Fields):
    hard: Resources = {}
    scopes: tuple[str, ...] = ()
    scope_selector: ScopeSelector = field(default_factory=ScopeSelector)


class QuotaStatus(Fields):
    used: Resources = {}


class ResourceQuota(KubeObject):
    spec: QuotaSpec = field(default_factory=QuotaSpec)
    status: QuotaStatus = field(default_factory=QuotaStatus)


class WebhookRule(Fields):
    operations: tuple[str, ...] = ()
    api_groups: tuple[str, ...] = ()
    resources: tuple[str, ...] = ()


class WebhookClient(Fields):
    service: ObjectReference | None = None


class Webhook(Fields):
    name: str = ""
    client_config: WebhookClient = field(default_factory=WebhookClient)
    failure_policy: str = "Fail"
    rules: tuple[WebhookRule, ...] = ()
    namespace_selector: LabelSelector = field(default_factory=LabelSelector)
    object_selector: LabelSelector = field(default_factory=LabelSelector)
    match_conditions: tuple[NamedExpression, ...] = ()

    def intercepts(self, resource: str) -> bool:
        """Whether creating `pods` or `pods/eviction` goes through this webhook."""
        patterns = {resource, "*/*", "pods/*"} | ({"*"} if "/" not in resource else set())
        return any(
            {"CREATE", "*"} & set(rule.operations)
            and {"", "*"} & set(rule.api_groups)
            and patterns & set(rule.resources)
            for rule in self.rules
        )

    def selects(self, namespace_labels: Labels, object_labels: Labels) -> bool:
        selected = ((self.namespace_selector, namespace_labels), (self.object_selector, object_labels))
        return all(matches(from_label_selector(each), found) for each, found in selected)

    @property
    def is_for_evictions(self) -> bool:
        """Whether a rule singles evictions out. A rule for every resource lists them only in passing."""
        return any("pods/eviction" in rule.resources and {"*", "*/*"}.isdisjoint(rule.resources) for rule in self.rules)


class WebhookConfiguration(KubeObject):
    namespaced: ClassVar[bool] = False

    webhooks: tuple[Webhook, ...] = ()


class MutatingWebhookConfiguration(WebhookConfiguration):
    pass


class ValidatingWebhookConfiguration(WebhookConfiguration):
    pass


class ConfigMap(KubeObject):
    """Only those of the autoscaler and the descheduler are kept."""

    data: Labels = {}
