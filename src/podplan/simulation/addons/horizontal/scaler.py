"""What scales a workload: an HPA or a ScaledObject, in one form."""

from typing import NamedTuple

from msgspec.structs import replace

from podplan.cluster.state import ClusterState
from podplan.objects.inventory import Inventory
from podplan.objects.scalers import (
    PAUSED,
    PAUSED_SCALE_IN,
    PAUSED_SCALE_OUT,
    Behavior,
    HorizontalPodAutoscaler,
    ScaledObject,
    ScalingRules,
)

ScalerObject = HorizontalPodAutoscaler | ScaledObject


class Scaler(NamedTuple):
    # Where the values live: the ScaledObject, and not the HPA that it owns.
    source: ScalerObject
    # The range of a workload that is running, and the fields of `spec` that set it.
    minimum: int
    maximum: int
    fields: tuple[str, str]
    behavior: Behavior | None
    paused: bool = False
    # The count at which a pause holds it. Paused without one, it leaves the workload alone.
    pinned: int | None = None
    # The count to which KEDA takes a workload that has had no load for `cooldown` seconds.
    idle: int | None = None
    cooldown: int = 0

    @property
    def ref(self) -> str:
        return self.source.ref

    def is_off(self, replicas: int) -> bool:
        """Whether it leaves the workload alone. At no replicas an HPA is switched off, and KEDA is not."""
        if self.paused:
            return self.pinned is None
        return not replicas and isinstance(self.source, HorizontalPodAutoscaler)

    def bounded(self, replicas: int) -> int:
        """Return what it makes of this count before it reads any metric."""
        if self.is_off(replicas):
            return replicas
        if self.pinned is not None:
            return self.pinned
        return replicas if replicas == self.idle else self.within_range(replicas)

    def within_range(self, replicas: int) -> int:
        return min(self.maximum, max(self.minimum, replicas))


def scalers_of(state: ClusterState) -> dict[str, Scaler]:
    """Return the scalers by the ref of their workload. It is the same dict until one of them changes."""
    key = ("scalers", state.store.epoch(HorizontalPodAutoscaler))
    return state.store.memo(ScaledObject).once(key, lambda: _read(state.inventory))


def _read(inventory: Inventory) -> dict[str, Scaler]:
    scalers = {each.target: _of_hpa(each) for each in inventory.all(HorizontalPodAutoscaler)}
    return scalers | {each.target: _of_scaled_object(each) for each in inventory.all(ScaledObject)}


def _of_hpa(hpa: HorizontalPodAutoscaler) -> Scaler:
    return Scaler(hpa, hpa.spec.min_replicas, hpa.spec.max_replicas, ("minReplicas", "maxReplicas"), hpa.behavior)


def _of_scaled_object(scaled: ScaledObject) -> Scaler:
    spec, pinned = scaled.spec, scaled.paused_replicas
    behavior = spec.advanced.horizontal_pod_autoscaler_config.behavior
    for annotation, direction in ((PAUSED_SCALE_IN, "scale_down"), (PAUSED_SCALE_OUT, "scale_up")):
        if scaled.is_on(annotation):
            behavior = replace(behavior or Behavior(), **{direction: ScalingRules(select_policy="Disabled")})
    minimum = max(1, spec.min_replica_count)
    return Scaler(
        scaled,
        minimum,
        max(minimum, spec.max_replica_count),
        ("minReplicaCount", "maxReplicaCount"),
        behavior,
        paused=pinned is not None or scaled.is_on(PAUSED),
        pinned=pinned,
        idle=spec.idle_replica_count if spec.min_replica_count > 0 else 0,
        cooldown=spec.cooldown_period,
    )
