"""Makes the requests of rebuilt pods add up to what their node's tables say."""

from collections import Counter
from collections.abc import Iterable

from msgspec.structs import replace

from podplan.objects.meta import Resources
from podplan.objects.pod import Container, Pod, PodSpec, ResourceRequirements
from podplan.objects.quantity import Amounts, amounts, format_amount

_IN_THE_POD_TABLE = ("cpu", "memory")


def with_default_requests(spec: PodSpec) -> PodSpec:
    """A limit without a request is a request too."""

    def defaulted(containers: tuple[Container, ...]) -> tuple[Container, ...]:
        return tuple(
            replace(each, resources=replace(each.resources, requests=each.resources.limits | each.resources.requests))
            for each in containers
        )

    return replace(spec, containers=defaulted(spec.containers), init_containers=defaulted(spec.init_containers))


def requested(spec: PodSpec) -> Counter[str]:
    """What kubectl adds up for a pod."""
    running: Counter[str] = Counter()
    peak: Counter[str] = Counter()
    for container in spec.init_containers:
        own = Counter(amounts(container.resources.requests))
        peak |= running + own
        if container.restart_policy == "Always":
            running += own
    for container in spec.containers:
        running += Counter(amounts(container.resources.requests))
    whole_pod = amounts(spec.resources.requests) if spec.resources else {}
    return Counter(dict(running | peak) | whole_pod) + Counter(amounts(spec.overhead))


def agreeing_with_totals(spec: PodSpec, totals: ResourceRequirements) -> PodSpec:
    """The node's table counts what `describe pod` does not show, such as overhead, and what a manifest lacks."""
    if not spec.containers:
        return replace(spec, containers=(Container("all", resources=totals),), init_containers=())
    own, listed = requested(spec), Counter(amounts(totals.requests))
    if any(own[resource] > listed[resource] for resource in _IN_THE_POD_TABLE) and not spec.resources:
        others = _as_quantities({name: count for name, count in own.items() if name not in _IN_THE_POD_TABLE})
        ports = tuple(port for container in spec.containers for port in container.ports)
        resources = ResourceRequirements(totals.requests | others, totals.limits | others)
        whole = replace(spec.containers[0], resources=resources, ports=ports)
        return replace(spec, containers=(whole,), init_containers=(), overhead={})
    return replace(spec, overhead=_as_quantities(Counter(amounts(spec.overhead)) + (listed - own)))


def unaccounted(allocated: Resources, pods: Iterable[Pod]) -> Resources:
    """The part of a node's "Allocated resources" that none of its known pods requests."""
    rest = Counter(amounts(allocated))
    for pod in pods:
        rest -= requested(pod.spec)
    return _as_quantities(+rest)


def _as_quantities(found: Amounts) -> Resources:
    return {resource: format_amount(resource, value) for resource, value in found.items()}
