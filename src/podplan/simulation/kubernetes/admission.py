"""What can keep a pod from being created at all: a quota, or a webhook whose backends are down."""

from collections import Counter
from functools import partial

from podplan.cluster.live_pod import LivePod
from podplan.cluster.object_store import pod_selector
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.cluster.terms import PodQuery
from podplan.objects.caveats import Unknown
from podplan.objects.policies import (
    LimitRange,
    MutatingWebhookConfiguration,
    ResourceQuota,
    Service,
    ValidatingWebhookConfiguration,
    Webhook,
    WebhookConfiguration,
)
from podplan.objects.quantity import Amounts
from podplan.objects.selectors import from_label_selector, matches
from podplan.simulation.engine.api_server import ApiServer
from podplan.simulation.kubernetes import quotas
from podplan.simulation.symptoms import CreationRefusal, EvictionIntercepted

WEBHOOK_KINDS = (MutatingWebhookConfiguration, ValidatingWebhookConfiguration)


class Admission:
    def __init__(self, api: ApiServer) -> None:
        self._api = api
        self._used: dict[str, Counter[str]] = {}
        # The templates that no quota or webhook has a say on.
        self._unguarded: set[Template] = set()

    def refusal(self, pod: Template) -> CreationRefusal | None:
        if pod in self._unguarded:
            return None
        self._api.kinds_read.add(ResourceQuota)
        webhooks = webhooks_for(pod, "pods", self._api.state)
        if not webhooks and not self.quotas_for(pod):
            self._unguarded.add(pod)
        for configuration, webhook in webhooks:
            service = webhook.client_config.service
            fails_closed = webhook.failure_policy == "Fail"
            if fails_closed and service and self._has_lost_backends(service.name, service.namespace):
                backend = f"Service/{service.namespace}/{service.name}"
                return CreationRefusal(configuration.ref, webhook.name, service=backend)
        for quota in self.quotas_for(pod):
            if unstated := quotas.unstated(pod, quota):
                return CreationRefusal(quota.ref, unstated[0])
            cost, used = self._cost(pod), self.usage(quota)
            for key, hard in quotas.hard_limits(quota).items():
                if cost.get(key) and used[key] + cost[key] > hard:
                    return CreationRefusal(quota.ref, key, used[key] + cost[key] - hard)
        return None

    def pod_counted(self, pod: LivePod, sign: int) -> None:
        if not self._used:
            return
        for quota in self.quotas_for(pod.template):
            if quota.ref in self._used:
                self._used[quota.ref].update({key: sign * value for key, value in self._cost(pod.template).items()})

    def note_eviction(self, pod: LivePod) -> None:
        for configuration, webhook in webhooks_for(pod.template, "pods/eviction", self._api.state):
            summary = f"The webhook {webhook.name} sees evictions and may refuse them; that is not simulated."
            unknown = Unknown(summary, (configuration.ref,), id="webhook-in-the-path")
            if unknown not in self._api.unknowns:
                self._api.note_unknown(unknown)
                ref = configuration.ref
                symptom = EvictionIntercepted(webhook.name, pod.ref, subject=ref, severity="info", doubtful=True)
                self._api.symptoms.append(symptom)

    def note_new_template(self, pod: Template) -> None:
        """With no live sibling to learn from, podplan sees only what built-in admission adds."""
        self._api.kinds_read.add(LimitRange)
        for configuration, webhook in webhooks_for(pod, "pods", self._api.state):
            if isinstance(configuration, MutatingWebhookConfiguration):
                self._api.note_assumption(f"The webhook {webhook.name} adds nothing to new workloads' pods.")

    def forget(self) -> None:
        self._used.clear()
        self._unguarded.clear()

    def quotas_for(self, pod: Template) -> list[ResourceQuota]:
        state = self._api.state

        def applying() -> list[ResourceQuota]:
            in_namespace = (each for each in state.inventory.all(ResourceQuota) if each.namespace == pod.namespace)
            return [each for each in in_namespace if quotas.in_scope(pod, each)]

        return state.store.memo(ResourceQuota).once(pod, applying)

    def _cost(self, pod: Template) -> Amounts:
        state = self._api.state
        return state.store.memo(ResourceQuota).once(("cost", pod), lambda: quotas.cost(pod, state.release))

    def usage(self, quota: ResourceQuota) -> Counter[str]:
        """Terminating pods count."""
        if quota.ref not in self._used:
            state = self._api.state
            used = self._used[quota.ref] = Counter()
            neighbours = state.pods_in(state.catalog.matching(PodQuery.within(quota.namespace, ())))
            for template, count in Counter(pod.template for pod in neighbours).items():
                if quotas.in_scope(template, quota):
                    used.update({key: count * value for key, value in self._cost(template).items()})
        return self._used[quota.ref]

    def _has_lost_backends(self, name: str, namespace: str) -> bool:
        """One that had no ready pod to begin with is served in some way that we cannot see."""
        api = self._api
        service = api.state.inventory.get(Service, name, namespace)
        if service is None:
            return False
        backends = api.state.catalog.matching(PodQuery.within(namespace, pod_selector(service)))
        if any(pod.ready and not pod.terminating for pod in api.state.pods_in(backends)):
            return False
        owners = (each.owner.ref for each in backends.templates)
        went_down = any(api.owners.parents.get(owner, owner) in api.availability.downtimes for owner in owners)
        return went_down or any(pod.ready for pod in api.start.state.pods_in(backends))


def webhooks_for(pod: Template, resource: str, state: ClusterState) -> list[tuple[WebhookConfiguration, Webhook]]:
    def matching(kind: type[WebhookConfiguration]) -> list[tuple[WebhookConfiguration, Webhook]]:
        return [
            (configuration, webhook)
            for configuration in state.inventory.all(kind)
            for webhook in configuration.webhooks
            if webhook.intercepts(resource)
            and matches(from_label_selector(webhook.namespace_selector), state.catalog.namespace_labels(pod.namespace))
            and matches(from_label_selector(webhook.object_selector), pod.labels if resource == "pods" else {})
        ]

    found: list[tuple[WebhookConfiguration, Webhook]] = []
    for kind in WEBHOOK_KINDS:
        if state.inventory.objects.get(kind.kind_key):
            found += state.store.memo(kind).once((pod, resource), partial(matching, kind))
    return found
