"""Argo Rollouts. The API server stores a Rollout that its controller refuses, so a stored one is held to less."""

from podplan.objects.meta import IntOrPercent
from podplan.objects.origin import FieldPath
from podplan.objects.rollout import Canary, Rollout
from podplan.objects.validation.rules import Invalid, Rules
from podplan.objects.validation.selectors import check_label_selector
from podplan.objects.validation.values import (
    check_choice,
    check_count_or_percent,
    check_range,
    check_replicas,
    check_set,
    check_time,
    is_zero,
)
from podplan.objects.validation.workloads import check_workload

_STRATEGY = ("spec", "strategy")
_CANARY, _BLUE_GREEN = (*_STRATEGY, "canary"), (*_STRATEGY, "blueGreen")


def check_rollout(rollout: Rollout, rules: Rules) -> None:
    spec, strategy = rollout.spec, rollout.spec.strategy
    check_time(spec.restart_at, ("spec", "restartAt"))
    if spec.workload_ref is None:
        check_workload(rollout, rules)
    else:
        check_replicas(spec.replicas, ("spec", "replicas"))
        check_label_selector(rollout.selector, ("spec", "selector"), rules)
    if strategy.canary:
        _check_canary(strategy.canary, rules)
    if strategy.blue_green:
        check_replicas(strategy.blue_green.preview_replica_count, (*_BLUE_GREEN, "previewReplicaCount"))
        _check_amount(strategy.blue_green.max_unavailable, (*_BLUE_GREEN, "maxUnavailable"), rules)
    if not rules.strict:
        return
    if (strategy.canary is None) == (strategy.blue_green is None):
        raise Invalid(_STRATEGY, "needs either canary or blueGreen")
    if spec.workload_ref:
        check_set(spec.workload_ref.kind, ("spec", "workloadRef", "kind"))
        check_set(spec.workload_ref.name, ("spec", "workloadRef", "name"))
        choices = ("", "never", "onsuccess", "progressively")
        check_choice(spec.workload_ref.scale_down, choices, ("spec", "workloadRef", "scaleDown"))


def _check_canary(canary: Canary, rules: Rules) -> None:
    _check_amount(canary.max_surge, (*_CANARY, "maxSurge"), rules)
    _check_amount(canary.max_unavailable, (*_CANARY, "maxUnavailable"), rules)
    check_replicas(canary.min_pods_per_replica_set, (*_CANARY, "minPodsPerReplicaSet"))
    whole = canary.traffic_routing.max_traffic_weight if canary.traffic_routing else 100
    check_range(whole, (*_CANARY, "trafficRouting", "maxTrafficWeight"), 1)
    for index, step in enumerate(canary.steps):
        if rules.strict:
            check_range(step.set_weight, (*_CANARY, "steps", index, "setWeight"), 0, whole)
        if step.set_canary_scale:
            check_replicas(step.set_canary_scale.replicas, (*_CANARY, "steps", index, "setCanaryScale", "replicas"))
    limits = (canary.max_surge, canary.max_unavailable)
    if rules.strict and all(each is not None and is_zero(each) for each in limits):
        raise Invalid((*_CANARY, "maxUnavailable"), "cannot be 0 when maxSurge is 0")


def _check_amount(amount: IntOrPercent | None, path: FieldPath, rules: Rules) -> None:
    if rules.strict or not (isinstance(amount, str) and amount.isdecimal()):
        check_count_or_percent(amount, path, above_all=True)
