"""Helm's hooks: the objects of a chart that Helm creates only at certain events.

Upstream: helm/helm, pkg/release/v1/util/manifest_sorter.go.
"""

from typing import Any

from podplan.objects.meta import KubeObject
from podplan.objects.pod import Pod
from podplan.objects.workloads import Job

HOOK, HOOK_WEIGHT = "helm.sh/hook", "helm.sh/hook-weight"
_OF_AN_APPLY = frozenset({"pre-install", "post-install", "pre-upgrade", "post-upgrade"})
_OTHERS = frozenset({"test", "test-success", "pre-delete", "post-delete", "pre-rollback", "post-rollback"})


def hook_events(obj: KubeObject) -> frozenset[str]:
    """Return the events at which Helm creates the object; none if it is no hook."""
    return _events(obj.metadata.annotations.get(HOOK))


def is_idle_hook(annotations: Any) -> bool:
    """Whether neither an install nor an upgrade creates such an object. Helm drops one with an unknown event."""
    events = _events(annotations.get(HOOK) if isinstance(annotations, dict) else None)
    return bool(events) and (events.isdisjoint(_OF_AN_APPLY) or not events <= _OF_AN_APPLY | _OTHERS)


def hook_order(hook: KubeObject) -> tuple[int, bool]:
    """By weight, and within one weight what runs comes after what it may need."""
    weight = hook.metadata.annotations.get(HOOK_WEIGHT, "")
    return int(weight) if len(weight) < 12 and weight.removeprefix("-").isdecimal() else 0, is_awaited(hook)


def is_awaited(hook: KubeObject) -> bool:
    """Whether Helm waits for it to finish before it goes on."""
    return isinstance(hook, Job | Pod)


def _events(text: Any) -> frozenset[str]:
    return frozenset(word.strip().lower() for word in text.split(",")) if isinstance(text, str) else frozenset()
