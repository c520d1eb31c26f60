"""A webhook fails closed with no pod to answer it, or has a say in evictions."""

from shlex import join

from podplan.cluster.template import Template
from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.location import location_in
from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.remedies.replicas import protect
from podplan.diagnosis.scene import Scene
from podplan.objects import labels
from podplan.objects.edits import Edit
from podplan.objects.phrases import listed, named
from podplan.objects.policies import PodDisruptionBudget, WebhookConfiguration
from podplan.objects.refs import parse_ref
from podplan.simulation.kubernetes.webhooks import webhooks_for
from podplan.simulation.symptoms import CreationRefusal, EvictionFailed, EvictionIntercepted

_NAMESPACE_NAME = "kubernetes.io/metadata.name"


class WebhookInThePath(Cause, frozen=True):
    id = "webhook-in-the-path"
    title = "A webhook stands in the way of new pods or evictions"


class WebhookDown(WebhookInThePath, frozen=True):
    webhook: str
    service: str
    backends: tuple[str, ...]
    # Whether it keeps its own pods from being created.
    blocks_itself: bool
    refuses_evictions: bool

    def describe(self) -> str:
        backends = listed(map(named, self.backends)) or named(self.service)
        text = f"With no pod of {backends} ready, the webhook {self.webhook} fails closed."
        text += f" No pod that it covers is {'created or evicted' if self.refuses_evictions else 'created'}."
        return f"{text} That includes its own, so it never comes back." if self.blocks_itself else text


class WebhookSeesEvictions(WebhookInThePath, frozen=True):
    webhook: str
    pod: str

    def describe(self) -> str:
        return f"The webhook {self.webhook} may refuse the eviction of {named(self.pod)}; its answer is not simulated."


def detect_webhook_down(refusal: CreationRefusal, scene: Scene) -> list[Link]:
    state = scene.state
    configuration, service = state.inventory.find(refusal.by), state.inventory.find(refusal.service)
    if not isinstance(configuration, WebhookConfiguration):
        return []
    index = [each.name for each in configuration.webhooks].index(refusal.what)
    webhook = configuration.webhooks[index]
    namespace = parse_ref(refusal.service).namespace
    templates = state.catalog.selected_by(service).templates if service else []
    backends = _workloads(templates, scene)
    blocks_itself = any(found is webhook for each in templates for _, found in webhooks_for(each, "pods", state))
    remedies: list[Remedy] = []
    if blocks_itself and state.release.namespace_name_label:
        end = len(webhook.namespace_selector.match_expressions)
        path = ("webhooks", index, "namespaceSelector", "matchExpressions", end)
        clause = {"key": _NAMESPACE_NAME, "operator": "NotIn", "values": [namespace]}
        summary = f"Exempt the namespace {namespace} from {webhook.name}"
        cost = f"The webhook no longer sees any pod in {namespace}."
        remedies.append(Remedy(summary, harm=Harm.MINOR, costs=(cost,), edits=(Edit(configuration.ref, path, clause),)))
    for ref, template in backends.items():
        unbudgeted = not state.store.selecting(PodDisruptionBudget, template)
        replicas = 2 if scene.world.owners.replicas_of(ref) < 2 else 0
        remedies += protect(ref, scene, replicas=replicas, budget=unbudgeted, spread_key=labels.HOSTNAME)
    policy = ("webhooks", index, "failurePolicy")
    summary = f"Set the failurePolicy of {webhook.name} to Ignore"
    cost = "While the webhook is down, pods are created without its checks or changes."
    edits = (Edit(configuration.ref, policy, "Ignore"),)
    remedies.append(Remedy(summary, harm=Harm.UNGUARDED, costs=(cost,), edits=edits))
    cause = WebhookDown(
        webhook.name,
        refusal.service,
        tuple(backends),
        blocks_itself,
        webhook.intercepts("pods/eviction"),
        subject=configuration.ref,
    )
    return [Link(cause, location_in(configuration, *policy), remedies)]


def detect_refused_eviction(symptom: EvictionFailed, scene: Scene) -> list[Link]:
    return detect_webhook_down(symptom.refusal, scene) if symptom.refusal else []


def detect_eviction_webhook(symptom: EvictionIntercepted, scene: Scene) -> list[Link]:
    configuration = scene.state.inventory.find(symptom.subject)
    names = [each.name for each in configuration.webhooks] if isinstance(configuration, WebhookConfiguration) else []
    location = None
    if symptom.webhook in names:
        location = location_in(configuration, "webhooks", names.index(symptom.webhook), "rules")
    nodes = [event.node for event in scene.events("Cordoned")]
    cause = WebhookSeesEvictions(symptom.webhook, symptom.pod, subject=symptom.subject)
    return [Link(cause, location, [_dry_run(node) for node in nodes[:1]])]


def _workloads(templates: list[Template], scene: Scene) -> dict[str, Template]:
    owners = scene.world.owners
    owned = (each for each in templates if each.owner.ref in owners.controllers)
    return {owners.parents.get(each.owner.ref, each.owner.ref): each for each in owned}


def _dry_run(node: str) -> Remedy:
    command = join(["kubectl", "drain", node, "--dry-run=server", "--ignore-daemonsets", "--delete-emptydir-data"])
    return Remedy("Ask the cluster itself, with a dry run", command=command)
