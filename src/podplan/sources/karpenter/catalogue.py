"""The instance types that a NodePool chooses from."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from types import MappingProxyType
from typing import NamedTuple, cast

from podplan.objects import labels
from podplan.objects.caveats import Assumption, Unknown
from podplan.objects.instance_types import InstanceType
from podplan.objects.inventory import Inventory
from podplan.objects.karpenter import CAPACITY_TYPE, ON_DEMAND, SPOT, AnyNodeClass, NodePool
from podplan.objects.karpenter_labels import ZONE_ID
from podplan.objects.meta import Labels
from podplan.objects.node_groups import Provider as Cloud
from podplan.objects.phrases import listed
from podplan.objects.refs import parse_ref
from podplan.sources.groups.instance_types import price_list, rows_of
from podplan.sources.karpenter.building import SPOT_SHARE, Estimates, build_types
from podplan.sources.karpenter.node_classes import NodeSettings
from podplan.sources.karpenter.providers import PROVIDERS, Provider
from podplan.sources.karpenter.surroundings import Surroundings, surroundings_of

OPTION = "--instance-types"


class Catalogue(NamedTuple):
    # The same object for all pools that share a node class. The pool's requirements have not narrowed it.
    types: tuple[InstanceType, ...]
    assumptions: tuple[Assumption, ...] = ()
    # They bear on any answer that turns on what this pool launches.
    unknowns: tuple[Unknown, ...] = ()
    # By zone and capacity type, the further labels that a node gets from its offering, such as AWS's zone id.
    offering_labels: Mapping[tuple[str, str], Labels] = MappingProxyType({})
    # "aws" or "azure" for the bundled table, and "" for the user's file.
    cloud: str = ""


def instance_types_for(pool: NodePool, inventory: Inventory, estimates: Estimates | None = None) -> Catalogue:
    """The types are built once, but each call looks at every node. Ask again only when a pool or a class changes."""
    if inventory.instance_types:
        return Catalogue(inventory.instance_types)
    wanted = pool.node_class_ref
    provider = PROVIDERS.get(parse_ref(wanted.ref).qualified_kind)
    if provider is None:
        return Catalogue((), unknowns=(_unknown(pool, f"podplan has no instance types for a {wanted.kind}."),))
    node_class = cast("AnyNodeClass | None", inventory.find(wanted.ref))
    if node_class is None and not pool.status.conditions and inventory.knows(provider.node_class):
        summary = f"NodePool {pool.name} launches nothing without the {wanted.kind} {wanted.name}, which is not there."
        return Catalogue((), unknowns=(_unknown(pool, summary, "Correct its nodeClassRef, or give the class too."),))
    settings, around = provider.settings(node_class), surroundings_of(pool, node_class, provider, inventory)
    types = build_types(provider, wanted.name, settings, around, estimates or Estimates())
    assumptions = tuple(_assumptions(pool, provider, node_class, settings, around, types))
    unknowns = tuple(_unknowns(pool, provider, settings, around, types))
    return Catalogue(types, assumptions, unknowns, _offering_labels(pool, provider, around), provider.cloud)


def _offering_labels(pool: NodePool, provider: Provider, around: Surroundings) -> dict[tuple[str, str], Labels]:
    usual = {key: value for key, value in provider.usual_labels.items() if key not in _keys_of(pool)}
    in_zone = {zone: {ZONE_ID: zone_id} for zone, zone_id in around.zone_ids}
    return {
        (zone, how): usual | in_zone.get(zone, {}) | provider.capacity_type_labels.get(how, {})
        for zone in around.zones
        for how in (ON_DEMAND, SPOT)
    }


def _assumptions(
    pool: NodePool,
    provider: Provider,
    node_class: AnyNodeClass | None,
    settings: NodeSettings,
    around: Surroundings,
    types: Sequence[InstanceType],
) -> Iterator[Assumption]:
    wanted, prices = pool.node_class_ref, price_list(provider.cloud)
    assert prices is not None
    stock = "Every instance type is in stock in every zone"
    yield Assumption(f"{stock}, at {prices.region}'s on-demand price of {prices.date}.", OPTION)
    if _allows(pool, CAPACITY_TYPE, SPOT):
        yield Assumption(f"Spot costs {SPOT_SHARE:.0%} of on-demand.", OPTION)
    if node_class is None:
        yield Assumption(f"The {wanted.kind} {wanted.name} is not in the input, and has the default settings.")
    if not (node_class and node_class.status.subnets):
        yield Assumption(f"Karpenter can launch in {listed(around.zones, 6)}, and in no other zone.", OPTION)
    if provider.caveat:
        yield Assumption(provider.caveat, OPTION)
    if "pods" in settings.guessed and settings.max_pods and not around.seen:
        yield Assumption(f"A new node holds {settings.max_pods} pods, as the class sets no maxPods.")
    for key in _keys_of(pool):
        is_fact = key.startswith(provider.prefix) and key not in provider.usual_labels
        if is_fact and not any(key in each.labels for each in types):
            yield Assumption(f"Every instance type meets the requirement on {key}, which the table lacks.", OPTION)


def _unknowns(
    pool: NodePool, provider: Provider, settings: NodeSettings, around: Surroundings, types: Sequence[InstanceType]
) -> Iterator[Unknown]:
    if settings.expressions:
        fields, name = listed(settings.expressions), pool.node_class_ref.name
        yield _unknown(pool, f"The node class {name} has an expression in kubelet's {fields}, which is not evaluated.")
    priced, families = _priced(provider.cloud)
    naming = {labels.INSTANCE_TYPE: priced, f"{provider.prefix}name": priced, f"{provider.prefix}family": families}
    for each in pool.spec.template.spec.requirements:
        if each.operator == "In" and (known := naming.get(each.key)) and known.isdisjoint(each.values):
            yield _unknown(pool, f"NodePool {pool.name} asks for {listed(each.values)}, which podplan's table lacks.")
    offered = {each.name for each in types}
    unlisted = sorted({each.instance_type for each in around.seen} - offered)
    if running := [name for name in unlisted if _allows(pool, labels.INSTANCE_TYPE, name)]:
        yield _unknown(pool, f"Karpenter runs nodes of {listed(running)}, which podplan's table does not offer.")


@cache
def _priced(cloud: Cloud) -> tuple[set[str], set[str] | None]:
    """Return the names of the types that have a price, and their families where a name shows one."""
    priced = {row["name"] for row in rows_of(cloud) if row["price"]}
    return priced, {name.partition(".")[0] for name in priced} if cloud == "aws" else None


def _unknown(pool: NodePool, summary: str, remedy: str = f"Give the types with {OPTION}.") -> Unknown:
    return Unknown(summary, (pool.ref,), remedy, id="karpenter")


def _keys_of(pool: NodePool) -> list[str]:
    template = pool.spec.template
    return list(dict.fromkeys([*template.metadata.labels, *(each.key for each in template.spec.requirements)]))


def _allows(pool: NodePool, key: str, value: str) -> bool:
    """Only lists of values are looked at, so it errs toward yes."""
    template = pool.spec.template
    lists = (each for each in template.spec.requirements if each.key == key and each.operator in ("In", "NotIn"))
    listed_so = all((value in each.values) == (each.operator == "In") for each in lists)
    return listed_so and template.metadata.labels.get(key, value) == value
