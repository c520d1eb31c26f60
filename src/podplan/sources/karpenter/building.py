"""Makes instance types of the bundled table's rows, for one node class in one cluster."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from podplan.objects import labels
from podplan.objects.instance_types import InstanceType, Offering
from podplan.objects.karpenter import ON_DEMAND, SPOT
from podplan.objects.meta import Labels, Quantity
from podplan.objects.node_groups import InstanceSize
from podplan.objects.quantity import Amounts
from podplan.objects.real_node import WINDOWS_ADDRESSES
from podplan.objects.reserved import DISK, threshold_amount
from podplan.sources.groups.instance_types import Row, rows_of, size_in
from podplan.sources.karpenter.node_classes import NodeSettings
from podplan.sources.karpenter.providers import Provider
from podplan.sources.karpenter.surroundings import Seen, Surroundings

# No open table of spot prices exists.
SPOT_SHARE = 0.4


class Estimates(NamedTuple):
    """Karpenter's own settings of the same names."""

    vm_memory_overhead_percent: float = 0.075
    reserved_enis: int = 0


@lru_cache(maxsize=32)
def build_types(
    provider: Provider, class_name: str, settings: NodeSettings, around: Surroundings, estimates: Estimates
) -> tuple[InstanceType, ...]:
    kind = provider.node_class
    shared = dict((*settings.labels, *around.labels, (labels.OS, settings.os)))
    shared[f"{kind.group}/{kind.__name__.lower()}"] = class_name
    settings = _with_live_limits(settings, around.seen)
    seen: dict[str, list[Seen]] = {}
    for each in around.seen:
        seen.setdefault(each.instance_type, []).append(each)
    types = []
    for row, own_labels in _offered(provider):
        name = row["name"]
        if name.startswith(settings.excluded_prefixes) or (settings.os == "windows" and row["arch"] != "amd64"):
            continue
        capacity, overhead = _planned(row, provider, settings, estimates)
        for each in seen.get(name, ()):
            _learn(each, capacity, overhead, provider, settings)
        offerings = _offerings(float(row["price"]), around.zones)
        types.append(InstanceType(name, capacity, overhead, own_labels | shared, offerings))
    return tuple(types)


def _offerings(on_demand: float, zones: tuple[str, ...]) -> tuple[Offering, ...]:
    prices = ((ON_DEMAND, on_demand), (SPOT, round(on_demand * SPOT_SHARE, 8)))
    return tuple([Offering(zone, how, price) for how, price in prices for zone in zones])


@lru_cache
def _offered(provider: Provider) -> list[tuple[Row, Labels]]:
    """Return the rows that the provider can launch, each with its labels."""
    keys = cache(provider.prefix.__add__)
    offered = []
    for row in rows_of(provider.cloud):
        if row["karpenter"] and row["price"] and provider.offers(row):
            facts = provider.facts(row)
            own = {keys(name): value for name, value in facts.items()}
            own |= {key: facts[name] for key, name in provider.aliases.items()}
            own[labels.ARCH] = row["arch"]
            offered.append((row, own))
    return offered


def _with_live_limits(settings: NodeSettings, seen: Sequence[Seen]) -> NodeSettings:
    """Where the disk or a fixed limit of pods is a guess, a node of any type shows it for all."""
    least = {
        resource: min((each.capacity or each.allocatable for each in seen if each.resource == resource), default=0)
        for resource in settings.guessed
    }
    max_pods = settings.max_pods and (least.get("pods") or settings.max_pods)
    return settings._replace(disk=least.get(DISK) or settings.disk, max_pods=max_pods)


def _planned(row: Row, provider: Provider, settings: NodeSettings, estimates: Estimates) -> tuple[Amounts, Amounts]:
    """Return the capacity and the overhead that Karpenter expects of a type."""
    size = size_in(row)
    pods = int(min(_pods(size, settings, estimates), provider.most_pods))
    local_disks = int(row["local_nvme_gb"] or 0) * 10**9
    disk = local_disks if local_disks > settings.local_disks_above else settings.disk
    memory = provider.memory(size, estimates.vm_memory_overhead_percent)
    capacity = {"cpu": size.cpu, "memory": memory, "pods": pods, DISK: disk}
    capacity |= {resource: int(row[column]) for resource, column in provider.devices.items() if row[column]}
    if size.gpus:
        capacity[size.gpu_resource] = size.gpus
    if settings.os == "windows" and size.addresses_per_interface:
        capacity[WINDOWS_ADDRESSES] = size.addresses_per_interface - 1
    overhead = provider.reserved(size, size.max_pods if settings.reserves_by_interfaces else pods)
    overhead.update(settings.kube_reserved)
    evicted = [(name, _threshold(name, threshold, capacity[name])) for name, threshold in settings.eviction]
    for name, value in (*settings.system_reserved, *evicted):
        overhead[name] = overhead.get(name, 0) + value
    return capacity, {name: min(value, capacity[name]) for name, value in overhead.items() if name in capacity}


def _pods(size: InstanceSize, settings: NodeSettings, estimates: Estimates) -> int:
    pods = settings.max_pods
    if pods is None:
        pods = size.max_pods - estimates.reserved_enis * max(size.addresses_per_interface - 1, 0)
        # Without an interface left, even the two pods on the host's network are not counted.
        pods = pods if pods > 2 else 0
    return min(pods, settings.pods_per_core * size.cpu // 1000) if settings.pods_per_core > 0 else pods


@lru_cache(maxsize=1024)
def _threshold(resource: str, threshold: Quantity, capacity: int) -> int:
    """To the kubelet, 100% switches a threshold off."""
    return 0 if threshold == "100%" else threshold_amount(resource, threshold, capacity)


def _learn(seen: Seen, capacity: Amounts, overhead: Amounts, provider: Provider, settings: NodeSettings) -> None:
    """Correct the amounts by a live node. Karpenter plans with what it expects, but gets no more than there is."""
    resource, kept = seen.resource, overhead.get(seen.resource, 0)
    real = max(seen.capacity, seen.allocatable) if seen.capacity else seen.allocatable + kept
    if resource == "memory" and provider.learns_memory:
        capacity[resource], overhead[resource] = real, min(kept, real)
    if resource in settings.guessed or (
        resource not in settings.stated and seen.allocatable < capacity[resource] - kept
    ):
        capacity[resource], overhead[resource] = real, real - seen.allocatable
