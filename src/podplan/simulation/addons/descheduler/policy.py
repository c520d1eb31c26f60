"""A DeschedulerPolicy of either version, in one form."""

from typing import Any, NamedTuple

from msgspec import ValidationError, convert, field

from podplan.objects.errors import field_error
from podplan.objects.inventory import Inventory
from podplan.objects.meta import Fields, LabelSelector
from podplan.objects.policies import ConfigMap
from podplan.objects.values import without_nulls
from podplan.sources.documents import parse_documents


class Namespaces(Fields):
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    def admits(self, namespace: str) -> bool:
        return namespace not in self.exclude and (not self.include or namespace in self.include)


class PriorityThreshold(Fields):
    name: str = ""
    value: int | None = None


class Protections(Fields):
    default_disabled: tuple[str, ...] = ()
    extra_enabled: tuple[str, ...] = ()


class EvictorArgs(Fields):
    evict_local_storage_pods: bool = False
    evict_daemon_set_pods: bool = False
    evict_system_critical_pods: bool = False
    ignore_pvc_pods: bool = False
    ignore_pods_without_pdb: bool = field(default=False, name="ignorePodsWithoutPDB")
    pod_protections: Protections = field(default_factory=Protections)
    label_selector: LabelSelector = field(default_factory=LabelSelector)
    namespace_label_selector: LabelSelector = field(default_factory=LabelSelector)
    priority_threshold: PriorityThreshold = field(default_factory=PriorityThreshold)
    node_fit: bool = False
    min_replicas: int = 0
    min_pod_age: str = "0s"
    no_eviction_policy: str = ""


class StrategyArgs(Fields):
    """The fields of every strategy; each reads its own."""

    namespaces: Namespaces = field(default_factory=Namespaces)
    evictable_namespaces: Namespaces = field(default_factory=Namespaces)
    label_selector: LabelSelector = field(default_factory=LabelSelector)
    exclude_owner_kinds: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ("DoNotSchedule",)
    topology_balance_node_fit: bool = True
    thresholds: dict[str, float] = {}
    target_thresholds: dict[str, float] = {}
    use_deviation_thresholds: bool = False
    number_of_nodes: int = 0
    metrics_utilization: dict[str, Any] = {}
    pod_restart_threshold: int = 0
    including_init_containers: bool = False
    max_pod_life_time_seconds: int | None = None
    states: tuple[str, ...] = ()
    pod_status_phases: tuple[str, ...] = ()
    node_affinity_type: tuple[str, ...] = ()
    include_prefer_no_schedule: bool = False
    excluded_taints: tuple[str, ...] = ()
    included_taints: tuple[str, ...] = ()


class Strategy(NamedTuple):
    name: str
    args: StrategyArgs
    evictor: EvictorArgs


class Limits(Fields):
    node_selector: str = ""
    per_node: int | None = field(default=None, name="maxNoOfPodsToEvictPerNode")
    per_namespace: int | None = field(default=None, name="maxNoOfPodsToEvictPerNamespace")
    total: int | None = field(default=None, name="maxNoOfPodsToEvictTotal")


class Policy(NamedTuple):
    config_map: ConfigMap
    key: str
    document: dict[str, Any]
    strategies: tuple[Strategy, ...]
    limits: Limits


class _PluginSet(Fields):
    enabled: tuple[str, ...] = ()


class _PluginConfig(Fields):
    name: str = ""
    args: dict[str, Any] = {}


class _Profile(Fields):
    plugin_config: tuple[_PluginConfig, ...] = ()
    plugins: dict[str, _PluginSet] = {}


class _OldStrategy(Fields):
    enabled: bool = False
    params: dict[str, Any] = {}


class _Document(Fields):
    profiles: tuple[_Profile, ...] = ()
    strategies: dict[str, _OldStrategy] = {}


def read_policies(inventory: Inventory) -> list[Policy]:
    policies = []
    for config_map in inventory.all(ConfigMap):
        for key, text in config_map.data.items():
            documents = parse_documents(text, f"{config_map.ref} {key}") if "DeschedulerPolicy" in text else []
            for value in (each.value for each in documents):
                if isinstance(value, dict) and value.get("kind") == "DeschedulerPolicy":
                    policies.append(_policy(config_map, key, without_nulls(value)))
    return policies


def _policy(config_map: ConfigMap, key: str, value: dict[str, Any]) -> Policy:
    try:
        document = convert(value, _Document)
        strategies = [strategy for profile in document.profiles for strategy in _strategies(profile)]
        enabled = {name: each for name, each in document.strategies.items() if each.enabled}
        strategies += [_converted(name, each.params, value) for name, each in enabled.items()]
        return Policy(config_map, key, value, tuple(strategies), convert(value, Limits))
    except ValidationError as error:
        raise field_error(config_map, ("data", key), f"is not a DeschedulerPolicy that can be read: {error}") from None


def _strategies(profile: _Profile) -> list[Strategy]:
    args = {each.name: each.args for each in profile.plugin_config}
    evictor = convert(args.get("DefaultEvictor", {}), EvictorArgs)
    names = [name for point in ("deschedule", "balance") for name in profile.plugins.get(point, _PluginSet()).enabled]
    return [Strategy(name, convert(args.get(name, {}), StrategyArgs), evictor) for name in names]


def _converted(name: str, params: dict[str, Any], top: dict[str, Any]) -> Strategy:
    """From v1alpha1, where the evictor's settings are spread over the policy and the strategy."""
    args = dict(params)
    for nested in ("removeDuplicates", "nodeResourceUtilizationThresholds", "podsHavingTooManyRestarts", "podLifeTime"):
        args |= convert(params.get(nested, {}), dict[str, Any])
    if params.get("includeSoftConstraints"):
        args["constraints"] = ["DoNotSchedule", "ScheduleAnyway"]
    threshold = {"name": params.get("thresholdPriorityClassName", ""), "value": params.get("thresholdPriority")}
    evictor = top | {"nodeFit": params.get("nodeFit", False), "priorityThreshold": threshold}
    return Strategy(name, convert(args, StrategyArgs), convert(evictor, EvictorArgs))
