"""Which of a live pod's requests and limits the next pod gets too.

A webhook sets them again. A resize in place is lost, and a LimitRange gives the defaults that it has by then.
"""

from msgspec.structs import replace

from podplan.cluster.live_pod import LivePod
from podplan.objects import labels
from podplan.objects.inventory import Inventory
from podplan.objects.limit_ranges import defaults_given
from podplan.objects.meta import Resources
from podplan.objects.pod import Container, PodSpec, ResourceRequirements
from podplan.objects.policies import LimitRange, MutatingWebhookConfiguration


def lasting_spec(pod: LivePod, made_from: PodSpec, inventory: Inventory) -> PodSpec:
    """Return the pod's spec without the resources that came from neither its template nor a webhook."""
    spec = pod.template.spec
    if pod.found is None or labels.VPA_UPDATES in pod.annotations:
        return spec
    record = pod.annotations.get(labels.LIMIT_RANGER, "") if inventory.knows(LimitRange) else ""
    defaults = defaults_given(record)
    no_webhook = inventory.is_listed(MutatingWebhookConfiguration) and not inventory.all(MutatingWebhookConfiguration)
    # From 1.33 a pod's generation counts the changes to its spec.
    resized = no_webhook or pod.found.metadata.generation > 1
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
