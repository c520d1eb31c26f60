"""Which waiting pods are old enough to ask for a node, and which of them are tested as one."""

from collections.abc import Hashable, Sequence
from contextlib import suppress

from podplan.autoscaler.setup import AutoscalerSetup
from podplan.cluster.live_pod import LivePod
from podplan.objects import labels
from podplan.objects.meta import find_condition
from podplan.objects.node_groups import GPU
from podplan.objects.times import parse_duration
from podplan.scheduler.profile import SchedulerSetup

DELAY_ANNOTATION = labels.AUTOSCALER_PREFIX + "pod-scale-up-delay"
_BATCHING_TIME = 2.0
_GPU_BATCHING_TIME = 30.0

PodClass = list[LivePod]


def is_marked_unschedulable(pod: LivePod, scheduler: SchedulerSetup) -> bool:
    """For a pod that fits no node: whether a scheduler says so, which is all that the autoscaler goes by."""
    if pod.terminating or pod.template.spec.scheduling_gates:
        return False
    if pod.found is None or scheduler.handles(pod.template):
        return True
    condition = find_condition(pod.found.status.conditions, "PodScheduled")
    return condition is not None and condition.reason == "Unschedulable"


def is_expendable(pod: LivePod, setup: AutoscalerSetup) -> bool:
    return pod.template.priority < setup.settings.expendable_pods_priority_cutoff


def counts_from(pod: LivePod, setup: AutoscalerSetup) -> float:
    """The annotation can only lengthen the delay."""
    delay = setup.settings.new_pod_scale_up_delay
    if DELAY_ANNOTATION in pod.annotations and setup.release.delay_annotation:
        with suppress(ValueError):
            delay = max(delay, parse_duration(pod.annotations[DELAY_ANNOTATION]))
    return pod.created + delay


def batch_closes(pods: Sequence[LivePod]) -> float:
    """The autoscaler waits a little for more pods of the same burst."""
    closes = min(pod.created for pod in pods) + _BATCHING_TIME
    with_gpu = [pod.created for pod in pods if GPU in pod.template.demand.real]
    return max(closes, min(with_gpu) + _GPU_BATCHING_TIME) if with_gpu else closes


def classes_of(pods: Sequence[LivePod]) -> list[PodClass]:
    classes: dict[Hashable, PodClass] = {}
    for pod in pods:
        classes.setdefault(pod.template if pod.owner else pod.id, []).append(pod)
    return list(classes.values())
