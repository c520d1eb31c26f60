"""The well-known webhooks that are there for evictions, and the pods that each one guards."""

from collections.abc import Callable
from typing import NamedTuple

from podplan.objects.meta import Labels


class EvictionWebhook(NamedTuple):
    project: str
    # How the webhook's name ends.
    suffix: str
    # From a pod's labels and annotations.
    guards: Callable[[Labels, Labels], bool]


KRUISE_BUDGET = "kruise.io/related-pub"
EVICTION_WEBHOOKS = (
    EvictionWebhook("KubeVirt", ".kubevirt.io", lambda labels, _: labels.get("kubevirt.io") == "virt-launcher"),
    EvictionWebhook("OpenKruise", "vpodeviction.kb.io", lambda _, annotations: KRUISE_BUDGET in annotations),
    EvictionWebhook("Strimzi's drain cleaner", "drain-cleaner.strimzi.io", lambda labels, _: _is_broker(labels)),
    EvictionWebhook("Grafana's rollout-operator", ".grafana.com", lambda labels, _: "rollout-group" in labels),
)
# The label keys and values that the table reads.
GUARD_KEYS = frozenset({"kubevirt.io", "strimzi.io/kind", "strimzi.io/name", "strimzi.io/pod-name", "rollout-group"})
GUARD_VALUES = frozenset({"virt-launcher", "Kafka"})


def known_eviction_webhook(name: str) -> EvictionWebhook | None:
    return next((each for each in EVICTION_WEBHOOKS if name.endswith(each.suffix)), None)


def _is_broker(labels: Labels) -> bool:
    """Kafka's other pods, such as its entity operator, belong to Deployments and have no name of their own."""
    is_named = labels.get("strimzi.io/name", "").endswith(("-kafka", "-zookeeper")) or "strimzi.io/pod-name" in labels
    return labels.get("strimzi.io/kind") == "Kafka" and is_named
