"""HPAs, ScaledObjects and VPAs: their targets, ranges and policies."""

from podplan.objects.meta import Resources
from podplan.objects.origin import FieldPath
from podplan.objects.quantity import amount
from podplan.objects.scalers import (
    PAUSED_REPLICAS,
    Behavior,
    HorizontalPodAutoscaler,
    ScaledObject,
    VerticalPodAutoscaler,
)
from podplan.objects.validation.rules import Invalid, Rules
from podplan.objects.validation.values import INT64, check_choice, check_range, check_replicas, check_set

_LONGEST_WINDOW, _LONGEST_PERIOD = 3600, 1800
_UPDATE_MODES = ("Off", "Initial", "Recreate", "InPlaceOrRecreate", "InPlace", "Auto")


def check_autoscaler(autoscaler: HorizontalPodAutoscaler, rules: Rules) -> None:
    spec = autoscaler.spec
    check_replicas(spec.min_replicas, ("spec", "minReplicas"))
    check_range(spec.max_replicas, ("spec", "maxReplicas"), 1)
    _check_behavior(autoscaler.behavior, ("spec", "behavior"))
    if not rules.strict:
        return
    check_set(spec.scale_target_ref.kind, ("spec", "scaleTargetRef", "kind"))
    check_set(spec.scale_target_ref.name, ("spec", "scaleTargetRef", "name"))
    if spec.max_replicas < spec.min_replicas:
        raise Invalid(("spec", "maxReplicas"), f"must be at least minReplicas, which is {spec.min_replicas}")


def check_scaled_object(scaled: ScaledObject, rules: Rules) -> None:
    """The API server stores one that KEDA cannot use, so a live one is held only to podplan's own limit."""
    spec, pinned = scaled.spec, scaled.metadata.annotations.get(PAUSED_REPLICAS)
    check_replicas(max(0, spec.min_replica_count), ("spec", "minReplicaCount"))
    check_replicas(scaled.paused_replicas, ("metadata", "annotations", PAUSED_REPLICAS))
    if not rules.strict:
        return
    check_set(spec.scale_target_ref.name, ("spec", "scaleTargetRef", "name"))
    check_range(spec.min_replica_count, ("spec", "minReplicaCount"))
    check_range(spec.idle_replica_count, ("spec", "idleReplicaCount"))
    if spec.max_replica_count < spec.min_replica_count:
        problem = f"must be at least minReplicaCount, which is {spec.min_replica_count}"
        raise Invalid(("spec", "maxReplicaCount"), problem)
    if pinned is not None and scaled.paused_replicas is None:
        raise Invalid(("metadata", "annotations", PAUSED_REPLICAS), f"{pinned!r} is not a number of replicas")
    behavior = spec.advanced.horizontal_pod_autoscaler_config.behavior
    _check_behavior(behavior, ("spec", "advanced", "horizontalPodAutoscalerConfig", "behavior"))


def check_vertical_autoscaler(autoscaler: VerticalPodAutoscaler, rules: Rules) -> None:
    spec = autoscaler.spec
    for index, each in enumerate(autoscaler.status.recommendation.container_recommendations):
        _check_amounts(each.target, ("status", "recommendation", "containerRecommendations", index, "target"))
    for index, policy in enumerate(spec.resource_policy.container_policies):
        path = ("spec", "resourcePolicy", "containerPolicies", index)
        _check_amounts(policy.min_allowed, (*path, "minAllowed"))
        _check_amounts(policy.max_allowed, (*path, "maxAllowed"))
        if rules.strict:
            check_choice(policy.mode, ("Auto", "Off"), (*path, "mode"))
            check_choice(policy.controlled_values, ("RequestsAndLimits", "RequestsOnly"), (*path, "controlledValues"))
    if rules.strict:
        check_choice(spec.update_policy.update_mode, _UPDATE_MODES, ("spec", "updatePolicy", "updateMode"))


def _check_amounts(resources: Resources, path: FieldPath) -> None:
    for name, quantity in resources.items():
        try:
            check_range(amount(name, quantity), (*path, name), 0, INT64)
        except ValueError as error:
            raise Invalid((*path, name), str(error)) from None


def _check_behavior(behavior: Behavior | None, path: FieldPath) -> None:
    directions = {"scaleUp": behavior.scale_up, "scaleDown": behavior.scale_down} if behavior else {}
    for name, rules in directions.items():
        check_range(rules.stabilization_window_seconds, (*path, name, "stabilizationWindowSeconds"), 0, _LONGEST_WINDOW)
        check_choice(rules.select_policy, ("Max", "Min", "Disabled"), (*path, name, "selectPolicy"))
        for index, policy in enumerate(rules.policies):
            place = (*path, name, "policies", index)
            check_choice(policy.type, ("Pods", "Percent"), (*place, "type"))
            check_range(policy.value, (*place, "value"), 1)
            check_range(policy.period_seconds, (*place, "periodSeconds"), 1, _LONGEST_PERIOD)
