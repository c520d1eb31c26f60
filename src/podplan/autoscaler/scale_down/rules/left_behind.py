"""Pods that need no other node: mirror pods, daemons, and those long overdue in Terminating."""

from podplan.autoscaler.scale_down.rules.context import Context, Pass
from podplan.autoscaler.templates.daemons import counts_as_daemon
from podplan.cluster.live_pod import LivePod

_PATIENCE = 30


def overdue_from(pod: LivePod) -> float:
    if not pod.terminating:
        return float("inf")
    return pod.deletion_deadline + pod.template.spec.termination_grace_period_seconds + _PATIENCE


def mirror(pod: LivePod, context: Context) -> Pass | None:
    return Pass.LEFT_BEHIND if pod.is_mirror else None


def long_terminating(pod: LivePod, context: Context) -> Pass | None:
    return Pass.LEFT_BEHIND if overdue_from(pod) < context.now else None


def daemon(pod: LivePod, context: Context) -> Pass | None:
    return Pass.LEFT_BEHIND if counts_as_daemon(pod) else None
