"""Which of a live pod's requests and limits the next pod gets too.

A webhook sets them again. A resize in place is lost, and a LimitRange gives the defaults that it has by then.
"""

import math

from msgspec.structs import replace

from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.objects import labels
from podplan.objects.limit_ranges import defaults_given
from podplan.objects.meta import Resources
from podplan.objects.pod import Container, PodSpec, ResourceRequirements
from podplan.objects.policies import LimitRange, MutatingWebhookConfiguration
from podplan.objects.quantity import amounts
from podplan.objects.requests import container_requests
from podplan.objects.times import parse_time


def lasting_spec(pod: LivePod, made_from: PodSpec, state: ClusterState) -> PodSpec:
    """Return the pod's spec without the resources that came from neither its template nor a webhook."""
    spec, inventory = pod.template.spec, state.inventory
    if pod.found is None or labels.VPA_UPDATES in pod.annotations:
        return spec
    record = pod.annotations.get(labels.LIMIT_RANGER, "") if inventory.knows(LimitRange) else ""
    defaults = defaults_given(record)
    # From 1.33 a pod's generation counts the changes to its spec.
    resized = pod.found.metadata.generation > 1 or not _may_be_injected(pod, made_from, state)
    if not (defaults or resized):
        return spec
    stated = {each.name: each.resources for each in (*made_from.containers, *made_from.init_containers) if resized}

    def lasting(container: Container) -> Container:
        def kept(side: str, live: Resources) -> Resources:
            return {name: amount for name, amount in live.items() if (container.name, side, name) not in defaults}

        live, own = container.resources, stated.get(container.name, ResourceRequirements())
        requests = kept("request", live.requests) | own.limits | own.requests
        return replace(container, resources=ResourceRequirements(requests, kept("limit", live.limits) | own.limits))

    init_containers = tuple(map(lasting, spec.init_containers))
    return replace(spec, containers=tuple(map(lasting, spec.containers)), init_containers=init_containers)


def _may_be_injected(pod: LivePod, made_from: PodSpec, state: ClusterState) -> bool:
    """Whether a webhook sees such pods, and has let none through with the template's resources."""
    inventory = state.inventory
    configurations = inventory.all(MutatingWebhookConfiguration)
    if not (configurations or inventory.is_listed(MutatingWebhookConfiguration)):
        return True
    stated = _resources(made_from)
    if stated.items() <= _resources(pod.template.spec).items():
        return bool(configurations)
    namespace = state.catalog.namespace_labels(pod.namespace)
    installed = [
        parse_time(each.metadata.creation_timestamp) if each.metadata.creation_timestamp else -math.inf
        for each in configurations
        if any(
            webhook.intercepts("pods") and webhook.selects(namespace, pod.template.labels) for webhook in each.webhooks
        )
    ]
    if not installed:
        return False
    revision = pod.template.labels.get(labels.REVISION_HASH)
    later = (each for each in state.pods_of(pod.owner) if each.created >= max(installed))
    alike = {each.template for each in later if each.template.labels.get(labels.REVISION_HASH) == revision}
    return not any(stated.items() <= _resources(each.spec).items() for each in alike)


def _resources(spec: PodSpec) -> dict[str, object]:
    """By container, as numbers. A limit without a request counts as that request."""
    return {each.name: (container_requests(each), amounts(each.resources.limits)) for each in spec.containers}
