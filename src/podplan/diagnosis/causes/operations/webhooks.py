"""A webhook that fails closed with no pod to answer it, or one that has a say in evictions."""

from typing import ClassVar

from podplan.cluster.object_store import pod_selector
from podplan.cluster.template import Template
from podplan.cluster.terms import PodQuery
from podplan.diagnosis.causes.operations.owners import place_in, replicas_of
from podplan.diagnosis.causes.operations.replicas import protect
from podplan.diagnosis.model import Cause, Link, Remedy
from podplan.diagnosis.scene import Scene
from podplan.objects import labels
from podplan.objects.edits import Edit
from podplan.objects.policies import PodDisruptionBudget, Service, WebhookConfiguration
from podplan.simulation.kubernetes.admission import webhooks_for
from podplan.simulation.symptoms import CreationRefusal, EvictionIntercepted

_NAMESPACE_NAME = "kubernetes.io/metadata.name"


class WebhookDown(Cause, frozen=True):
    id: ClassVar[str] = "webhook-in-the-path"

    webhook: str
    service: str
    backends: tuple[str, ...]
    # Whether it keeps its own pods from being created.
    blocks_itself: bool


class WebhookSeesEvictions(Cause, frozen=True):
    id: ClassVar[str] = "webhook-in-the-path"

    webhook: str
    pod: str


class ExemptNamespace(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    webhook: str
    namespace: str


class FailOpen(Remedy, frozen=True):
    harm: ClassVar[int] = 2

    webhook: str


class TryEviction(Remedy, frozen=True):
    node: str


def webhook_down(refusal: CreationRefusal, scene: Scene) -> list[Link]:
    state = scene.state
    configuration, service = state.inventory.find(refusal.by), state.inventory.find(refusal.service)
    if not (isinstance(configuration, WebhookConfiguration) and isinstance(service, Service)):
        return []
    index = [each.name for each in configuration.webhooks].index(refusal.what)
    webhook = configuration.webhooks[index]
    templates = state.catalog.matching(PodQuery.within(service.namespace, pod_selector(service))).templates
    backends = _workloads(templates, scene)
    blocks_itself = any(found is webhook for each in templates for _, found in webhooks_for(each, "pods", state))
    remedies: list[Remedy] = []
    if blocks_itself and state.release.namespace_name_label:
        path = (
            "webhooks",
            index,
            "namespaceSelector",
            "matchExpressions",
            len(webhook.namespace_selector.match_expressions),
        )
        clause = {"key": _NAMESPACE_NAME, "operator": "NotIn", "values": [service.namespace]}
        remedies.append(
            ExemptNamespace(webhook.name, service.namespace, edits=(Edit(configuration.ref, path, clause),))
        )
    for ref, template in backends.items():
        unbudgeted = not state.store.selecting(PodDisruptionBudget, template)
        replicas = 2 if replicas_of(ref, scene) < 2 else 0
        remedies += protect(ref, scene, replicas=replicas, budget=unbudgeted, spread_key=labels.HOSTNAME)
    policy = ("webhooks", index, "failurePolicy")
    remedies.append(FailOpen(webhook.name, edits=(Edit(configuration.ref, policy, "Ignore"),)))
    cause = WebhookDown(webhook.name, service.ref, tuple(backends), blocks_itself, subject=configuration.ref)
    return [Link(cause, place_in(configuration, *policy), remedies)]


def why_intercepted(symptom: EvictionIntercepted, scene: Scene) -> list[Link]:
    configuration = scene.state.inventory.find(symptom.subject)
    names = [each.name for each in configuration.webhooks] if isinstance(configuration, WebhookConfiguration) else []
    place = (
        place_in(configuration, "webhooks", names.index(symptom.webhook), "rules") if symptom.webhook in names else None
    )
    nodes = [event.node for event in scene.world.timeline if event.event == "Cordoned"]
    cause = WebhookSeesEvictions(symptom.webhook, symptom.pod, subject=symptom.subject)
    return [Link(cause, place, [TryEviction(node) for node in nodes[:1]])]


def _workloads(templates: list[Template], scene: Scene) -> dict[str, Template]:
    owners = scene.world.owners
    owned = (each for each in templates if each.owner.ref in owners.controllers)
    return {owners.parents.get(each.owner.ref, each.owner.ref): each for each in owned}
