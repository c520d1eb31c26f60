"""What is wrong with placed pods besides their placement, since whoever asks about them will want to know."""

from collections.abc import Sequence

from podplan.cluster.live_pod import LivePod
from podplan.objects import labels
from podplan.objects.inventory import Inventory
from podplan.objects.phrases import agreeing, listed


def health_remark(pods: Sequence[LivePod], inventory: Inventory) -> str:
    """Return a sentence to append, or "" if no pod is failing."""
    failing = [pod for pod in pods if pod.node and not pod.ready and pod.found and pod.found.failing]
    if not failing:
        return ""
    who = "It" if len(pods) == 1 else listed((pod.name for pod in failing), 2)
    reasons = listed(dict.fromkeys(reason for pod in failing for reason in _reasons(pod))) or "it has restarted"
    remark = f" {who} {agreeing(len(failing), 'is', 'are')} not ready ({reasons})"
    ready = [_revision(pod, inventory) for pod in pods if pod.ready]
    if ready and all(ready) and min(_revision(pod, inventory) for pod in failing) > max(ready):
        remark += f", and of a newer revision than the ready {agreeing(len(ready), 'pod', 'pods')}"
    return remark + "."


def _reasons(pod: LivePod) -> list[str]:
    assert pod.found is not None
    statuses = (*pod.found.status.init_container_statuses, *pod.found.status.container_statuses)
    waits = (each.state.waiting.reason for each in statuses if each.state and each.state.waiting)
    return [reason for reason in waits if reason not in ("", "PodInitializing")]


def _revision(pod: LivePod, inventory: Inventory) -> int:
    """Return the revision of the pod's ReplicaSet, or 0 if it is not known."""
    owner = inventory.find(pod.owner)
    revision = owner.metadata.annotations.get(labels.REVISION, "") if owner else ""
    return int(revision) if revision.isdecimal() else 0
