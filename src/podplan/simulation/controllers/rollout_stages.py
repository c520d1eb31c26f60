"""How many new and stable pods a Rollout wants at each of its steps.

Upstream: argoproj/argo-rollouts, utils/replicaset/canary.go and bluegreen.go.
"""

import math
from fractions import Fraction
from typing import NamedTuple

from podplan.objects.rollout import BlueGreen, Canary, CanaryScale, CanaryStep, Rollout


class Stage(NamedTuple):
    new: int
    stable: int
    # It lasts until someone promotes the Rollout.
    waits: bool = False


def stages_of(rollout: Rollout, surge: int) -> list[Stage]:
    """Return a stage for each step, and then the one at whose end the new revision becomes the stable one."""
    replicas, canary = rollout.replicas, rollout.canary
    if blue_green := rollout.spec.strategy.blue_green:
        return [_preview(blue_green, replicas), Stage(replicas, replicas)]
    whole = canary.traffic_routing.max_traffic_weight if canary.traffic_routing else 100
    stages, share, scale = [], Fraction(0), CanaryScale()
    for step in (*canary.steps, CanaryStep(whole, CanaryScale())):
        share = share if step.set_weight is None else _share(step.set_weight, whole)
        scale = step.set_canary_scale or scale
        sizes = (
            _routed(canary, replicas, share, scale, whole) if canary.traffic_routing else _split(replicas, share, surge)
        )
        stages.append(Stage(*sizes, waits=step.pause is not None and step.pause.duration is None))
    return stages


def _share(weight: int, whole: int) -> Fraction:
    return Fraction(min(max(weight, 0), whole), whole)


def _preview(strategy: BlueGreen, replicas: int) -> Stage:
    preview = replicas if strategy.preview_replica_count is None else strategy.preview_replica_count
    return Stage(preview if replicas else 0, replicas, waits=not strategy.auto_promotion_enabled)


def _routed(canary: Canary, replicas: int, share: Fraction, scale: CanaryScale, whole: int) -> tuple[int, int]:
    def pods_for(part: Fraction) -> int:
        pods = math.ceil(replicas * part)
        return pods and max(pods, canary.min_pods_per_replica_set)

    new = scale.replicas
    if new is None:
        new = pods_for(share if scale.weight is None else _share(scale.weight, whole))
    return new, pods_for(1 - share) if canary.dynamic_stable_scale else replicas


def _split(replicas: int, share: Fraction, surge: int) -> tuple[int, int]:
    """Without routing the pods carry the weight, so find the split that comes nearest, with one more pod if allowed."""
    if not replicas:
        return 0, 0
    up, down = math.ceil(replicas * share), math.floor(replicas * share)
    one_side_may_be_empty = share in (0, 1) or (replicas == 1 and not surge)
    options = []
    for total in (replicas, replicas + 1) if surge else (replicas,):
        if up < total or one_side_may_be_empty:
            options.append((up, total))
        # Halfway between two counts, the larger canary wins.
        if (down or one_side_may_be_empty) and (total * share).denominator != 2:
            options.append((down, total))
    new, total = min(options, key=lambda each: abs(Fraction(*each) - share), default=(up, replicas))
    return new, total - new
