"""Makes the requests of rebuilt pods add up to what their node's tables say."""

from collections import Counter
from collections.abc import Iterable

from msgspec.structs import replace

from podplan.objects.meta import Resources
from podplan.objects.pod import Container, Pod, PodSpec, ResourceRequirements
from podplan.objects.quantity import amounts, as_quantities
from podplan.objects.releases import NEWEST, Release
from podplan.objects.requests import demand_of

# A pod that has a field was accepted by a release that knows it.
ANY_FIELD_COUNTS = Release(NEWEST)
_IN_THE_POD_TABLE = ("cpu", "memory")


def _requested(spec: PodSpec) -> Counter[str]:
    return Counter(demand_of(spec, ANY_FIELD_COUNTS).real)


def agreeing_with_totals(spec: PodSpec, totals: ResourceRequirements) -> PodSpec:
    """Make a pod's requests match its node's table, which also counts overhead and what a manifest lacks."""
    if not spec.containers:
        return replace(spec, containers=(Container("all", resources=totals),), init_containers=())
    own, listed = _requested(spec), Counter(amounts(totals.requests))
    if any(own[resource] > listed[resource] for resource in _IN_THE_POD_TABLE) and not spec.resources:
        others = as_quantities({name: count for name, count in own.items() if name not in _IN_THE_POD_TABLE})
        ports = tuple(port for container in spec.containers for port in container.ports)
        resources = ResourceRequirements(totals.requests | others, totals.limits | others)
        whole = replace(spec.containers[0], resources=resources, ports=ports)
        return replace(spec, containers=(whole,), init_containers=(), overhead={})
    return replace(spec, overhead=as_quantities(Counter(amounts(spec.overhead)) + (listed - own)))


def unaccounted(allocated: Resources, pods: Iterable[Pod]) -> Resources:
    """Return the part of a node's "Allocated resources" that none of its known pods requests."""
    rest = Counter(amounts(allocated))
    for pod in pods:
        rest -= _requested(pod.spec)
    return as_quantities(+rest)
