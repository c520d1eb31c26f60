"""Admission webhooks. podplan cannot call one, so it goes by whether the webhook's backends are up and what it is for.

One that fails closed and has no backend refuses. One that is there for evictions is an unknown. Any other is assumed to
let through the eviction of a running pod, and its copy.
"""

from functools import partial

from podplan.cluster.arrays import Memo
from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.objects.caveats import Unknown
from podplan.objects.eviction_webhooks import known_eviction_webhook
from podplan.objects.pod import Pod
from podplan.objects.policies import (
    MutatingWebhookConfiguration,
    Service,
    ValidatingWebhookConfiguration,
    Webhook,
    WebhookConfiguration,
)
from podplan.objects.refs import make_ref
from podplan.simulation.engine.api_server import ApiServer
from podplan.simulation.symptoms import CreationRefusal, EvictionIntercepted

WEBHOOK_KINDS = (MutatingWebhookConfiguration, ValidatingWebhookConfiguration)
Matched = list[tuple[WebhookConfiguration, Webhook]]
_ASSUMED = "Admission webhooks let evictions and replacement pods through."


class Webhooks:
    def __init__(self, api: ApiServer) -> None:
        self._api = api

    def refusal(self, matched: Matched, pod: Template, evicted: str = "") -> CreationRefusal | None:
        """Return the first of these webhooks that fails closed and cannot be reached. `evicted` is the pod's name."""
        for configuration, webhook in matched:
            service = webhook.client_config.service
            if service and webhook.failure_policy == "Fail":
                ref = make_ref(Service.kind_key, service.namespace, service.name)
                if not self._is_down(ref, configuration, bool(evicted)):
                    continue
                if is_called := self._is_called(webhook, pod, evicted):
                    return CreationRefusal(configuration.ref, webhook.name, service=ref)
                if is_called is None:
                    summary = f"The webhook {webhook.name} is down, and podplan cannot decide its matchConditions."
                    self._api.note_unknown(Unknown(summary, (configuration.ref,), id="webhook-in-the-path"))
        if matched:
            self._api.note_assumption(_ASSUMED)
        return None

    def eviction_refusal(self, pod: LivePod) -> CreationRefusal | None:
        return self.refusal(webhooks_for(pod.template, "pods/eviction", self._api.state), pod.template, pod.name)

    def note_eviction(self, pod: LivePod) -> None:
        """Report each webhook or policy that may answer this eviction in a way of its own."""
        api = self._api
        if api.has_admission_policies:
            from podplan.simulation.kubernetes.admission_policies import note_eviction

            note_eviction(pod, api)
        for configuration, webhook in webhooks_for(pod.template, "pods/eviction", api.state):
            known = known_eviction_webhook(webhook.name)
            if not webhook.is_for_evictions or (known and not known.guards(pod.template.labels, pod.annotations)):
                continue
            if self._is_called(webhook, pod.template, pod.name) is False:
                continue
            summary = f"The webhook {webhook.name} sees evictions and may refuse them; that is not simulated."
            subjects: tuple[str, ...] = (configuration.ref,)
            if known:
                summary = f"{known.project} has a say in this eviction, and may refuse it or move the pod itself."
                # It may get the pod past a budget that allows nothing.
                subjects += (api.owners.workload_of(pod),)
            unknown = Unknown(summary, subjects, id="webhook-in-the-path")
            if unknown not in api.unknowns:
                api.note_unknown(unknown)
                ref = configuration.ref
                api.symptoms.append(
                    EvictionIntercepted(webhook.name, pod.ref, subject=ref, severity="info", doubtful=True)
                )

    def _is_called(self, webhook: Webhook, pod: Template, evicted: str) -> bool | None:
        """Whether its matchConditions send it the request, or end in an error. None if they are undecided."""
        if not webhook.match_conditions:
            return True
        from podplan.simulation.kubernetes.admission_inputs import conditions_on_pod

        api = self._api
        known = api.start.memo.once("match conditions", Memo)
        key = (webhook.name, tuple(each.expression for each in webhook.match_conditions), pod, evicted)
        return known.once(key, lambda: conditions_on_pod(webhook.match_conditions, pod, evicted, api))

    def _is_down(self, ref: str, configuration: WebhookConfiguration, evicting: bool) -> bool:
        api = self._api
        before, service = api.start.state, api.state.inventory.find(ref)
        # A webhook that comes with the manifests has backends that are yet to start.
        was_installed = before.inventory.find(configuration.ref) is not None
        if not isinstance(service, Service):
            # Every cluster has some Service, so an input with none does not show that this one is gone.
            return was_installed and before.inventory.is_listed(Service) and bool(before.inventory.all(Service))
        if not service.spec.selector:
            return False  # Its endpoints are set by hand, to something outside the cluster.
        backends = api.state.catalog.selected_by(service)
        for pod in api.state.pods_in(backends):
            # A drain sends all its evictions at once, sooner than an evicted backend leaves the endpoints.
            if pod.ready and (not pod.terminating or (evicting and pod.terminating_since == api.clock.now)):
                return False
        if was_installed and (before.pods_in(backends) or before.inventory.is_listed(Pod)):
            return True
        workloads = (api.owners.parents.get(each.owner.ref, each.owner.ref) for each in backends.templates)
        return any(each in api.availability.downtimes for each in workloads) or any(
            pod.ready for pod in before.pods_in(backends)
        )


def is_mutated(matched: Matched) -> bool:
    return any(isinstance(configuration, MutatingWebhookConfiguration) for configuration, _ in matched)


def webhooks_for(pod: Template, resource: str, state: ClusterState) -> Matched:
    found: Matched = []
    for kind in WEBHOOK_KINDS:
        if state.inventory.objects.get(kind.kind_key):
            found += state.store.memo(kind).once((pod, resource), partial(_covering, kind, pod, resource, state))
    return found


def _covering(kind: type[WebhookConfiguration], pod: Template, resource: str, state: ClusterState) -> Matched:
    def intercepting() -> Matched:
        configurations = state.inventory.all(kind)
        return [(own, each) for own in configurations for each in own.webhooks if each.intercepts(resource)]

    namespace, own_labels = state.catalog.namespace_labels(pod.namespace), pod.labels if resource == "pods" else {}
    candidates = state.store.memo(kind).once(resource, intercepting)
    return [(configuration, webhook) for configuration, webhook in candidates if webhook.selects(namespace, own_labels)]
