"""A pod can say for itself whether it may be evicted."""

from podplan.autoscaler.scale_down.evidence import Reason, Unremovable
from podplan.autoscaler.scale_down.rules.context import SAFE_TO_EVICT, Context, Pass
from podplan.cluster.live_pod import LivePod


def safe_to_evict(pod: LivePod, context: Context) -> Pass | None:
    return Pass.MOVABLE if pod.annotations.get(SAFE_TO_EVICT) == "true" else None


def not_safe_to_evict(pod: LivePod, context: Context) -> Unremovable | None:
    value = pod.annotations.get(SAFE_TO_EVICT)
    if value == "false" or (value == "on-completion" and context.setup.release.evict_on_completion):
        return Unremovable(Reason.NOT_SAFE_TO_EVICT, pod, (value,))
    return None
