"""Budgets, classes, limits, quotas and the other objects that bear on pods without owning them."""

from itertools import combinations

from podplan.objects.admission import BUILT_IN_PRIORITIES
from podplan.objects.origin import FieldPath
from podplan.objects.policies import (
    LimitRange,
    LimitRangeItem,
    PodDisruptionBudget,
    PriorityClass,
    ResourceQuota,
    RuntimeClass,
    Service,
    WebhookConfiguration,
)
from podplan.objects.quantity import amount, parse_quantity
from podplan.objects.validation.expressions import check_expressions
from podplan.objects.validation.names import KEY, check_labels
from podplan.objects.validation.placement import check_tolerations
from podplan.objects.validation.pods import PREEMPTION_POLICIES
from podplan.objects.validation.resources import check_container_resources, check_quantities
from podplan.objects.validation.rules import Invalid, Rules
from podplan.objects.validation.selectors import SET_OPERATORS, check_label_selector, check_operands
from podplan.objects.validation.values import INT32, check_choice, check_count_or_percent, check_range, check_unique

_HIGHEST_USER_PRIORITY = 1_000_000_000
_SCOPES = (
    "Terminating",
    "NotTerminating",
    "BestEffort",
    "NotBestEffort",
    "PriorityClass",
    "CrossNamespacePodAffinity",
    "VolumeAttributesClass",
)
_QUOTA_NAMES = {
    *("cpu", "memory", "ephemeral-storage", "storage", "requests.storage"),
    *(f"{side}.{name}" for side in ("requests", "limits") for name in ("cpu", "memory", "ephemeral-storage")),
    *("pods", "services", "services.nodeports", "services.loadbalancers", "replicationcontrollers"),
    *("resourcequotas", "secrets", "configmaps", "persistentvolumeclaims"),
}


def check_budget(budget: PodDisruptionBudget, rules: Rules) -> None:
    spec = budget.spec
    check_label_selector(spec.selector, ("spec", "selector"), rules)
    check_count_or_percent(spec.min_available, ("spec", "minAvailable"))
    check_count_or_percent(spec.max_unavailable, ("spec", "maxUnavailable"))
    if spec.min_available is not None and spec.max_unavailable is not None:
        raise Invalid(("spec", "maxUnavailable"), "cannot be set together with minAvailable")
    policies = ("IfHealthyBudget", "AlwaysAllow")
    check_choice(spec.unhealthy_pod_eviction_policy, policies, ("spec", "unhealthyPodEvictionPolicy"))


def check_service(service: Service, rules: Rules) -> None:
    if rules.strict:
        check_labels(service.spec.selector or {}, ("spec", "selector"))


def check_priority_class(priority: PriorityClass, rules: Rules) -> None:
    check_choice(priority.preemption_policy, PREEMPTION_POLICIES, ("preemptionPolicy",))
    check_range(priority.value, ("value",), -INT32 - 1)
    if not rules.strict or BUILT_IN_PRIORITIES.get(priority.name) == priority.value:
        return
    if priority.name.startswith("system-"):
        raise Invalid(("metadata", "name"), "the prefix system- is kept for the built-in classes")
    if priority.value > _HIGHEST_USER_PRIORITY:
        raise Invalid(("value",), f"must be {_HIGHEST_USER_PRIORITY} or less, not {priority.value}")


def check_runtime_class(runtime: RuntimeClass, rules: Rules) -> None:
    check_container_resources(runtime.overhead.pod_fixed, ("overhead", "podFixed"), rules)
    check_tolerations(runtime.scheduling.tolerations, ("scheduling", "tolerations"), rules)
    if rules.strict:
        check_labels(runtime.scheduling.node_selector, ("scheduling", "nodeSelector"))


def check_limit_range(limits: LimitRange, rules: Rules) -> None:
    for index, item in enumerate(limits.spec.limits):
        _check_limit(item, ("spec", "limits", index), rules)
    if rules.strict:
        check_unique((item.type for item in limits.spec.limits), ("spec", "limits"), "type")


def _check_limit(item: LimitRangeItem, path: FieldPath, rules: Rules) -> None:
    ascending = {"min": item.min, "defaultRequest": item.default_request, "default": item.default, "max": item.max}
    for field, resources in (*ascending.items(), ("maxLimitRequestRatio", item.max_limit_request_ratio)):
        if item.type in ("Pod", "Container"):
            check_container_resources(resources, (*path, field), rules)
        else:
            check_quantities(resources, (*path, field))
    if not rules.strict:
        return
    if "/" not in item.type:
        check_choice(item.type, ("Container", "Pod", "PersistentVolumeClaim"), (*path, "type"))
    for field in ("default", "defaultRequest"):
        if item.type == "Pod" and ascending[field]:
            raise Invalid((*path, field), "cannot be set for the type Pod")
    for (field, lower), (other, upper) in combinations(ascending.items(), 2):
        for name, quantity in lower.items():
            if name in upper and amount(name, quantity) > amount(name, upper[name]):
                raise Invalid((*path, field, name), f"{quantity} is above the {other} of {upper[name]}")
    for name, ratio in item.max_limit_request_ratio.items():
        if parse_quantity(ratio, milli=True) < 1000:
            raise Invalid((*path, "maxLimitRequestRatio", name), f"must be 1 or more, not {ratio}")


def check_quota(quota: ResourceQuota, rules: Rules) -> None:
    check_quantities(quota.spec.hard, ("spec", "hard"))
    for index, requirement in enumerate(quota.spec.scope_selector.match_expressions):
        path = ("spec", "scopeSelector", "matchExpressions", index)
        check_choice(requirement.operator, SET_OPERATORS, (*path, "operator"))
        check_operands(requirement.operator, requirement.values, (*path, "values"))
        if rules.strict:
            check_choice(requirement.scope_name, _SCOPES, (*path, "scopeName"))
    if not rules.strict:
        return
    for index, scope in enumerate(quota.spec.scopes):
        check_choice(scope, _SCOPES, ("spec", "scopes", index))
        if f"Not{scope}" in quota.spec.scopes:
            raise Invalid(("spec", "scopes"), f"{scope} cannot go with Not{scope}")
    for name in quota.spec.hard:
        KEY.check(name, ("spec", "hard", name))
        if "/" not in name and name not in _QUOTA_NAMES and not name.startswith(("hugepages-", "requests.hugepages-")):
            raise Invalid(("spec", "hard", name), "is nothing that a quota counts; write it like requests.cpu or pods")


def check_webhooks(configuration: WebhookConfiguration, rules: Rules) -> None:
    for index, webhook in enumerate(configuration.webhooks):
        check_choice(webhook.failure_policy, ("Fail", "Ignore"), ("webhooks", index, "failurePolicy"))
        check_label_selector(webhook.namespace_selector, ("webhooks", index, "namespaceSelector"), rules)
        check_label_selector(webhook.object_selector, ("webhooks", index, "objectSelector"), rules)
        check_expressions(webhook.match_conditions, ("webhooks", index, "matchConditions"), rules)
