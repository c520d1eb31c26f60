"""How fast an HPA follows a load: its stabilisation windows and its rate limits.

Upstream: pkg/controller/podautoscaler/horizontal.go, with the defaults of pkg/apis/autoscaling/v2/defaults.go.
"""

import math
from typing import NamedTuple

from podplan.objects.scalers import Behavior, ScalingPolicy, ScalingRules
from podplan.simulation.addons.horizontal.scaler import Scaler

_DOWN_WINDOW = 300
_UP_POLICIES = (ScalingPolicy("Pods", 4, 15), ScalingPolicy("Percent", 100, 15))
_DOWN_POLICIES = (ScalingPolicy("Percent", 100, 15),)


class Demand(NamedTuple):
    """One workload's load, as the replicas that its metrics ask for, and what its HPA remembers."""

    wanted: int
    # What was wanted before, each with the time at which that ended.
    earlier: tuple[tuple[float, int], ...]
    # The replicas that the HPA has added or, if negative, taken away, each with its time.
    changes: tuple[tuple[float, int], ...] = ()

    def next_count(self, scaler: Scaler, replicas: int, now: float) -> int:
        """Return the replicas after one sync."""
        if scaler.idle is not None and not self.wanted:
            quiet = not any(self._wanted_within(scaler.cooldown, now))
            if replicas == scaler.idle or (quiet and self._may_go(scaler, replicas, scaler.idle)):
                return scaler.idle
        if replicas < scaler.minimum:
            return scaler.minimum
        if scaler.behavior:
            return scaler.within_range(self._by_behavior(scaler.behavior, replicas, now))
        return scaler.within_range(min(max(self._wanted_within(_DOWN_WINDOW, now)), max(2 * replicas, 4)))

    def is_met(self, scaler: Scaler, replicas: int) -> bool:
        """Whether waiting would bring the workload no nearer to what is wanted."""
        goal = scaler.idle if scaler.idle is not None and not self.wanted else scaler.within_range(self.wanted)
        return replicas == goal or not self._may_go(scaler, replicas, goal)

    @staticmethod
    def _may_go(scaler: Scaler, replicas: int, goal: int) -> bool:
        behavior = scaler.behavior or Behavior()
        return (behavior.scale_up if goal > replicas else behavior.scale_down).select_policy != "Disabled"

    def _wanted_within(self, window: int, now: float) -> list[int]:
        return [self.wanted, *(count for ended, count in self.earlier if now - ended < window)]

    def _by_behavior(self, behavior: Behavior, replicas: int, now: float) -> int:
        up, down = behavior.scale_up, behavior.scale_down
        down_window = _DOWN_WINDOW if down.stabilization_window_seconds is None else down.stabilization_window_seconds
        at_least = min(self._wanted_within(up.stabilization_window_seconds or 0, now))
        at_most = max(self._wanted_within(down_window, now))
        if replicas < at_least:
            return replicas + min(at_least - replicas, self._allowance(up, 1, replicas, now))
        if replicas > at_most:
            return replicas - min(replicas - at_most, self._allowance(down, -1, replicas, now))
        return replicas

    def _allowance(self, rules: ScalingRules, sign: int, replicas: int, now: float) -> int:
        """Return by how many replicas the policies let it move now, upwards if `sign` is 1."""
        if rules.select_policy == "Disabled":
            return 0
        allowances = []
        for policy in rules.policies or (_UP_POLICIES if sign > 0 else _DOWN_POLICIES):
            moved = sum(change for at, change in self.changes if now - at < policy.period_seconds)
            step = policy.value if policy.type == "Pods" else math.ceil((replicas - moved) * policy.value / 100)
            allowances.append(step - sign * moved)
        return max(0, min(allowances) if rules.select_policy == "Min" else max(allowances))
