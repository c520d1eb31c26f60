"""Karpenter's objects. Upstream: the CRDs in pkg/apis/crds of Karpenter and its providers, with their CEL rules."""

import re
from typing import Any

from podplan.objects import labels
from podplan.objects.karpenter import (
    CAPACITY_TYPE,
    GROUP,
    NEVER,
    NODE_POOL,
    AKSNodeClass,
    Disruption,
    EC2NodeClass,
    NodeClaim,
    NodeClass,
    NodeOverlay,
    NodePool,
    NodeRequirement,
    NodeTemplateSpec,
    PoolBudget,
)
from podplan.objects.karpenter_labels import PROVIDER_LABELS
from podplan.objects.node_groups import EFFECTS
from podplan.objects.origin import FieldPath
from podplan.objects.times import parse_duration
from podplan.objects.validation.names import KEY, LABEL_VALUE
from podplan.objects.validation.resources import check_quantities, check_quantity
from podplan.objects.validation.rules import Invalid, Rules
from podplan.objects.validation.selectors import SET_OPERATORS
from podplan.objects.validation.values import (
    check_choice,
    check_conditions,
    check_range,
    check_replicas,
    check_set,
    check_time,
)
from podplan.objects.values import dig

_COMPARISONS = ("Gt", "Lt", "Gte", "Lte")
_POLICIES = ("WhenEmpty", "WhenEmptyOrUnderutilized", "Balanced")
_REASONS = ("Underutilized", "Empty", "Drifted")
_DURATION = re.compile(r"(?:[0-9]+[smh])+")
_WINDOW = re.compile(r"(?:[0-9]+[hm]|[0-9]+h[0-9]+m)(?:0s)?")
_NODES = re.compile(r"(?:100|[0-9]{1,2})%|[0-9]{1,18}")
_WHOLE = re.compile(r"\+?[0-9]{1,18}")
_SCHEDULE_WORDS = ("@annually", "@yearly", "@monthly", "@weekly", "@daily", "@midnight", "@hourly")
_RESTRICTED_DOMAINS = (GROUP, EC2NodeClass.group, AKSNodeClass.group)
_AZURE_RESTRICTED = ("agentpool", "accelerator", "storageprofile", "storagetier")
# The CRD spells a taint's value like a key.
_TAINT_VALUE = KEY._replace(noun="value")
_TEMPLATE = ("spec", "template")
_FIELDS_BEFORE_V1 = {
    ("spec", "disruption", "expireAfter"): "belongs under spec.template.spec since v1",
    (*_TEMPLATE, "spec", "kubelet"): "belongs in the node class since v1",
    (*_TEMPLATE, "spec", "nodeClassRef", "apiVersion"): "is not a field since v1; group takes its place",
}


def check_node_pool(pool: NodePool, rules: Rules) -> None:
    spec, template = pool.spec, pool.spec.template
    _check_node_spec(template.spec, (*_TEMPLATE, "spec"), rules)
    _check_disruption(spec.disruption, ("spec", "disruption"), rules)
    check_quantities(spec.limits, ("spec", "limits"))
    check_quantities(pool.status.resources, ("status", "resources"))
    check_conditions(pool.status.conditions)
    check_replicas(spec.replicas, ("spec", "replicas"))
    check_range(spec.weight, ("spec", "weight"), 1 if rules.strict else 0, 100)
    if not rules.strict:
        return
    for name, limit in spec.limits.items():
        if isinstance(limit, float) and not limit.is_integer():
            raise Invalid(("spec", "limits", name), f"{limit} must be a whole number or text; put it in quotes")
    _check_length(len(template.metadata.labels), 100, (*_TEMPLATE, "metadata", "labels"))
    for key, value in template.metadata.labels.items():
        _check_key(key, pool, (*_TEMPLATE, "metadata", "labels", key))
        LABEL_VALUE.check(value, (*_TEMPLATE, "metadata", "labels", key))
    for index, requirement in enumerate(template.spec.requirements):
        _check_key(requirement.key, pool, (*_TEMPLATE, "spec", "requirements", index, "key"))
    if spec.replicas is not None and spec.weight is not None:
        raise Invalid(("spec", "weight"), "cannot be set on a pool with replicas")
    if spec.replicas is not None and (others := sorted(spec.limits.keys() - {"nodes"})):
        raise Invalid(("spec", "limits", others[0]), "a pool with replicas can limit only its nodes")


def check_written_pool(document: dict[str, Any]) -> None:
    """Check what a NodePool's struct cannot show: fields that are missing, and those that v1 has moved."""
    for path, problem in _FIELDS_BEFORE_V1.items():
        if dig(document, *path) is not None:
            raise Invalid(path, problem)
    if dig(document, *_TEMPLATE, "spec", "requirements") is None:
        raise Invalid((*_TEMPLATE, "spec", "requirements"), "is required; write [] for none")
    for name in ("taints", "startupTaints"):
        for index, taint in enumerate(dig(document, *_TEMPLATE, "spec", name) or ()):
            if dig(taint, "value") == "":
                raise Invalid((*_TEMPLATE, "spec", name, index, "value"), "must not be empty; leave it out")
    disruption = dig(document, "spec", "disruption")
    if disruption is not None and dig(disruption, "consolidateAfter") is None:
        raise Invalid(("spec", "disruption", "consolidateAfter"), "is required once disruption is given; 0s is usual")


def check_node_claim(claim: NodeClaim, rules: Rules) -> None:
    """Only Karpenter writes one, so it is never judged strictly."""
    _check_node_spec(claim.spec, ("spec",), rules._replace(strict=False))
    check_quantities(claim.spec.resources.requests, ("spec", "resources", "requests"))
    check_quantities(claim.status.capacity, ("status", "capacity"))
    check_quantities(claim.status.allocatable, ("status", "allocatable"))
    check_conditions(claim.status.conditions)
    check_time(claim.status.last_pod_event_time, ("status", "lastPodEventTime"))


def check_overlay(overlay: NodeOverlay, rules: Rules) -> None:
    for index, requirement in enumerate(overlay.spec.requirements):
        _check_requirement(requirement, ("spec", "requirements", index), rules)
    check_quantities(overlay.spec.capacity, ("spec", "capacity"))


def check_ec2_class(node_class: EC2NodeClass, rules: Rules) -> None:
    spec, kubelet = node_class.spec, node_class.spec.kubelet
    for index, device in enumerate(spec.block_device_mappings):
        check_quantity(device.ebs.volume_size, ("spec", "blockDeviceMappings", index, "ebs", "volumeSize"))
    check_choice(spec.instance_store_policy, ("", "RAID0"), ("spec", "instanceStorePolicy"))
    check_range(kubelet.max_pods if isinstance(kubelet.max_pods, int) else None, ("spec", "kubelet", "maxPods"))
    check_range(kubelet.pods_per_core, ("spec", "kubelet", "podsPerCore"))
    for name, reserved in (("kubeReserved", kubelet.kube_reserved), ("systemReserved", kubelet.system_reserved)):
        for resource, quantity in reserved.items():
            if str(quantity).lstrip().startswith("-"):
                raise Invalid(("spec", "kubelet", name, resource), f"must not be negative, and is {quantity}")
    for signal, threshold in kubelet.eviction_hard.items():
        check_quantity(str(threshold).removesuffix("%"), ("spec", "kubelet", "evictionHard", signal))


def check_auto_mode_class(node_class: NodeClass, rules: Rules) -> None:
    check_quantity(node_class.spec.ephemeral_storage.size, ("spec", "ephemeralStorage", "size"))


def check_aks_class(node_class: AKSNodeClass, rules: Rules) -> None:
    check_range(node_class.spec.os_disk_size_gb, ("spec", "osDiskSizeGB"), 1, 2**20)
    check_range(node_class.spec.max_pods, ("spec", "maxPods"))


def _check_node_spec(spec: NodeTemplateSpec, path: FieldPath, rules: Rules) -> None:
    if rules.strict:
        for name in ("name", "kind", "group"):
            check_set(getattr(spec.node_class_ref, name), (*path, "nodeClassRef", name))
        if "/" in spec.node_class_ref.group:
            raise Invalid((*path, "nodeClassRef", "group"), "is an API group, without a version")
        _check_length(len(spec.requirements), 100, (*path, "requirements"))
    for index, requirement in enumerate(spec.requirements):
        _check_requirement(requirement, (*path, "requirements", index), rules)
    for name, taints in (("taints", spec.taints), ("startupTaints", spec.startup_taints)):
        for index, taint in enumerate(taints):
            check_choice(taint.effect, EFFECTS, (*path, name, index, "effect"))
            if rules.strict:
                KEY.check(taint.key, (*path, name, index, "key"))
            if rules.strict and taint.value:
                _TAINT_VALUE.check(taint.value, (*path, name, index, "value"))
    if spec.expire_after != NEVER:
        _check_duration(spec.expire_after, (*path, "expireAfter"), rules, "720h or Never")
    _check_duration(spec.termination_grace_period, (*path, "terminationGracePeriod"), rules, "48h")


def _check_requirement(requirement: NodeRequirement, path: FieldPath, rules: Rules) -> None:
    operator, values, least = requirement.operator, requirement.values, requirement.min_values
    check_choice(operator, (*SET_OPERATORS, *_COMPARISONS), (*path, "operator"))
    if operator in _COMPARISONS and (len(values) != 1 or not _WHOLE.fullmatch(values[0])):
        raise Invalid((*path, "values"), f"must hold one whole number, 0 or more, with the operator {operator}")
    if not rules.strict:
        return
    if operator == "In" and not values:
        raise Invalid((*path, "values"), "is required with the operator In")
    check_range(least, (*path, "minValues"), 1, 50)
    if operator == "In" and least and len(values) < least:
        raise Invalid((*path, "minValues"), f"is {least}, but values holds only {len(values)}")


def _check_key(key: str, pool: NodePool, path: FieldPath) -> None:
    KEY.check(key, path)
    on_azure = pool.node_class_ref.group == AKSNodeClass.group
    if key in (NODE_POOL, labels.HOSTNAME) or (on_azure and key in _AZURE_RESTRICTED):
        raise Invalid(path, f"{key} is restricted: a NodePool cannot set it")
    domain = key.partition("/")[0]
    # Each provider's CRD guards its own domain, and Karpenter's.
    guarded = tuple({GROUP, pool.node_class_ref.group}.intersection(_RESTRICTED_DOMAINS))
    if domain.endswith(guarded) and key != CAPACITY_TYPE and key not in PROVIDER_LABELS:
        from difflib import get_close_matches

        nearest = get_close_matches(key, [CAPACITY_TYPE, *sorted(PROVIDER_LABELS)], n=1, cutoff=0.9)
        hint = f"; did you mean {nearest[0]}?" if nearest else ""
        raise Invalid(path, f"the domain {domain} is restricted to its own labels, and {key} is not one{hint}")


def _check_disruption(disruption: Disruption, path: FieldPath, rules: Rules) -> None:
    if disruption.consolidation_policy == "WhenUnderutilized":
        raise Invalid((*path, "consolidationPolicy"), "WhenUnderutilized is WhenEmptyOrUnderutilized since v1")
    check_choice(disruption.consolidation_policy, _POLICIES, (*path, "consolidationPolicy"))
    if disruption.consolidate_after != NEVER:
        _check_duration(disruption.consolidate_after, (*path, "consolidateAfter"), rules, "30s, 5m or Never")
    _check_length(len(disruption.budgets), 50, (*path, "budgets"))
    for index, budget in enumerate(disruption.budgets):
        _check_budget(budget, (*path, "budgets", index), rules)


def _check_budget(budget: PoolBudget, path: FieldPath, rules: Rules) -> None:
    if not _NODES.fullmatch(budget.nodes):
        raise Invalid((*path, "nodes"), f'{budget.nodes!r} is neither a count like "2" nor a percentage up to 100%')
    if (budget.schedule is None) != (budget.duration is None):
        given, missing = ("duration", "schedule") if budget.schedule is None else ("schedule", "duration")
        raise Invalid((*path, given), f"needs a {missing} beside it")
    if budget.duration is not None and rules.strict and not _WINDOW.fullmatch(budget.duration):
        raise Invalid((*path, "duration"), f"{budget.duration!r} is not hours and minutes; write it like 8h or 1h30m")
    _check_duration(budget.duration, (*path, "duration"), rules, "8h")
    if not rules.strict:
        return
    schedule = budget.schedule
    if schedule is not None and not schedule.startswith(_SCHEDULE_WORDS) and len(schedule.split()) < 5:
        raise Invalid((*path, "schedule"), f"{schedule!r} is not a cron schedule; write it like 0 9 * * 1-5 or @daily")
    for index, reason in enumerate(budget.reasons):
        check_choice(reason, _REASONS, (*path, "reasons", index))
        if reason in budget.reasons[:index]:
            raise Invalid((*path, "reasons", index), f"{reason!r} appears twice")


def _check_duration(text: str | None, path: FieldPath, rules: Rules, example: str) -> None:
    if text is None:
        return
    try:
        parse_duration(text)
    except ValueError:
        valid = False
    else:
        valid = not rules.strict or bool(_DURATION.fullmatch(text))
    if not valid:
        raise Invalid(path, f"{text!r} is not whole hours, minutes and seconds; write it like {example}")


def _check_length(length: int, most: int, path: FieldPath) -> None:
    if length > most:
        raise Invalid(path, f"has {length} entries, and may have {most}")
