"""What the cluster shows of the nodes that a node class makes: their zones, and their real sizes."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from podplan.objects import labels
from podplan.objects.inventory import Inventory
from podplan.objects.karpenter import NODE_POOL, AnyNodeClass, NodePool
from podplan.objects.karpenter_labels import ZONE_ID
from podplan.objects.node import Node
from podplan.objects.quantity import amount
from podplan.objects.reserved import DISK
from podplan.sources.karpenter.providers import Provider

# us-east-1a on AWS, and eastus-1 on Azure.
_REGION_OF_ZONE = re.compile(r"([a-z]{2}(?:-[a-z]+)+-[0-9])[a-z]|([a-z0-9]+)-[1-9]")


class Seen(NamedTuple):
    """One resource of a type, as its smallest live node has it."""

    instance_type: str
    resource: str
    allocatable: int
    # 0 if the node does not say.
    capacity: int


class Surroundings(NamedTuple):
    zones: tuple[str, ...]
    zone_ids: tuple[tuple[str, str], ...]
    # The region, and what else all nodes share.
    labels: tuple[tuple[str, str], ...]
    seen: tuple[Seen, ...]


def surroundings_of(
    pool: NodePool, node_class: AnyNodeClass | None, provider: Provider, inventory: Inventory
) -> Surroundings:
    """The result is the same for all the inventory's pools that share the node class."""
    pools = {each.name: each for each in inventory.all(NodePool) if each.node_class_ref == pool.node_class_ref}
    pools[pool.name] = pool
    nodes = inventory.all(Node)
    zone_ids = {node.zone: node.metadata.labels.get(ZONE_ID, "") for node in nodes if ZONE_ID in node.metadata.labels}
    subnets = [each for each in node_class.status.subnets if each.zone] if node_class else []
    zone_ids |= {each.zone: each.zone_id for each in subnets if each.zone_id}
    named = [each.zone for each in subnets] or [*(node.zone for node in nodes), *_asked(pools.values(), labels.ZONE)]
    zones = tuple(sorted(set(named) - {""})) or provider.usual_zones
    shared = {key: _first(nodes, key) for key in (labels.REGION, *provider.cluster_labels)}
    region = _REGION_OF_ZONE.fullmatch(zones[0])
    regions = [shared[labels.REGION], region[1] or region[2] if region else "", *_asked(pools.values(), labels.REGION)]
    shared[labels.REGION] = next(filter(None, regions), "")
    own = [node for node in nodes if node.metadata.labels.get(NODE_POOL) in pools]
    return Surroundings(
        zones, tuple(sorted(zone_ids.items())), tuple(each for each in shared.items() if each[1]), _seen(own)
    )


def _asked(pools: Iterable[NodePool], key: str) -> list[str]:
    values = []
    for template in (pool.spec.template for pool in pools):
        wanted = (each for each in template.spec.requirements if each.key == key and each.operator == "In")
        values += [template.metadata.labels.get(key, ""), *(value for each in wanted for value in each.values)]
    return values


def _first(nodes: Sequence[Node], key: str) -> str:
    return next((node.metadata.labels[key] for node in nodes if key in node.metadata.labels), "")


def _seen(nodes: Sequence[Node]) -> tuple[Seen, ...]:
    least: dict[tuple[str, str], tuple[int, int]] = {}
    for node in nodes:
        name, allocatable, capacity = (
            node.metadata.labels.get(labels.INSTANCE_TYPE),
            node.allocatable,
            node.status.capacity,
        )
        for resource in ("cpu", "memory", "pods", DISK):
            sizes = amount(resource, allocatable.get(resource, 0)), amount(resource, capacity.get(resource, 0))
            if name and sizes[0]:
                least[name, resource] = min(sizes, least.get((name, resource), sizes))
    return tuple(sorted(Seen(*key, *sizes) for key, sizes in least.items()))
