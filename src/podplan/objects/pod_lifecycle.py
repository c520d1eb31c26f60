"""What a pod's spec says about its start and its end: the least times, and who else has a say."""

from podplan.objects.pod import PodSpec, Probe

# The Job controller removes it as soon as it has counted the pod.
JOB_TRACKING = "batch.kubernetes.io/job-tracking"
# By how the condition type of a readiness gate begins, the controller that sets it.
_GATE_KEEPERS = {
    "target-health.elbv2.k8s.aws/": "the AWS Load Balancer Controller",
    "target-health.alb.ingress.k8s.aws/": "the AWS Load Balancer Controller",
    "cloud.google.com/load-balancer-neg-ready": "GKE's NEG controller",
    "InPlaceUpdateReady": "OpenKruise",
    "KruisePodReady": "OpenKruise",
}


def known_gate(condition_type: str) -> tuple[str, str]:
    """Return the public beginning of a gate's name and the controller that sets it, or "" twice."""
    return next((each for each in _GATE_KEEPERS.items() if condition_type.startswith(each[0])), ("", ""))


def least_startup(spec: PodSpec) -> int:
    """Return the seconds before which the pod cannot be ready. A sidecar's startup probe holds back what follows it."""
    began = ready = 0
    for container in spec.init_containers:
        ready = max(ready, began + _delay(container.readiness_probe))
        began += _delay(container.startup_probe)
    for container in spec.containers:
        ready = max(ready, began + _delay(container.readiness_probe), began + _delay(container.startup_probe))
    return ready


def least_shutdown(spec: PodSpec) -> int:
    """Return the seconds for which its preStop hooks sleep. They run side by side."""
    hooks = (each.lifecycle.pre_stop for each in (*spec.init_containers, *spec.containers) if each.lifecycle)
    return max((hook.sleep.seconds for hook in hooks if hook and hook.sleep), default=0)


def _delay(probe: Probe | None) -> int:
    return probe.initial_delay_seconds if probe else 0
