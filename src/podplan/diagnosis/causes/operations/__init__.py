"""Why drains, rollouts and node losses go wrong."""

from collections.abc import Callable
from typing import Any

from podplan.diagnosis.causes.operations.budgets import latent_causes, why_eviction_fails
from podplan.diagnosis.causes.operations.drains import why_blocked, why_refused
from podplan.diagnosis.causes.operations.loops import why_looping, why_scaling_in_circles
from podplan.diagnosis.causes.operations.outages import why_lost, why_outage
from podplan.diagnosis.causes.operations.preemption import why_preempted
from podplan.diagnosis.causes.operations.waiting import why_stuck, why_uncreated, why_unstarted
from podplan.diagnosis.causes.operations.webhooks import why_intercepted
from podplan.diagnosis.model import Link
from podplan.diagnosis.scene import Scene
from podplan.simulation import symptoms

__all__ = ["DETECTORS", "latent_causes"]

DETECTORS: dict[type[symptoms.Symptom], Callable[[Any, Scene], list[Link]]] = {
    symptoms.DrainRefused: why_refused,
    symptoms.EvictionFailed: why_eviction_fails,
    symptoms.EvictionIntercepted: why_intercepted,
    symptoms.DrainBlocked: why_blocked,
    symptoms.RolloutStuck: why_stuck,
    symptoms.PodsUncreated: why_uncreated,
    symptoms.PodsUnstarted: why_unstarted,
    symptoms.Outage: why_outage,
    symptoms.Preempted: why_preempted,
    symptoms.LostForGood: why_lost,
    symptoms.EvictionLoop: why_looping,
    symptoms.ScalingLoop: why_scaling_in_circles,
}
