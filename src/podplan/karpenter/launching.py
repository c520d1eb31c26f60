"""What the provider makes of a claim: one type in one zone, and the node that comes of it.

Upstream: pkg/providers/instance of aws/karpenter-provider-aws, and allocationstrategy of Azure's provider.
"""

from typing import NamedTuple

import numpy as np

from podplan.cluster.arrays import Ints, Mask
from podplan.cluster.choices import Chance, Choices
from podplan.karpenter.requirements import ALIASES, Requirements, Values
from podplan.karpenter.scheduling.claim import Claim
from podplan.karpenter.type_table import TypeTable
from podplan.objects import labels
from podplan.objects.karpenter import CAPACITY_TYPE, ON_DEMAND, SPOT, AKSNodeClass, EC2NodeClass, NodeClass
from podplan.objects.meta import Condition, Labels, ObjectMeta
from podplan.objects.node import Node, NodeSpec, NodeStatus
from podplan.objects.quantity import as_quantities
from podplan.objects.real_node import CSI_ZONE_LABELS

FAMILY_LABELS = (
    "karpenter.k8s.aws/instance-family",
    "eks.amazonaws.com/instance-family",
    "karpenter.azure.com/sku-series",
)
# By the group of a node class, the label that its disk driver gives each node. Without a row: EBS's.
_DISK_ZONE_LABELS = {
    EC2NodeClass.group: CSI_ZONE_LABELS["aws"],
    NodeClass.group: "topology.ebs.csi.eks.amazonaws.com/zone",
    AKSNodeClass.group: CSI_ZONE_LABELS["azure"],
}
_OLD_SPELLINGS = {old: usual for old, usual in ALIASES.items() if "beta." in old}
_ON_EC2 = (EC2NodeClass.group, NodeClass.group)
_ACCELERATORS = ("nvidia.com/gpu", "amd.com/gpu", "aws.amazon.com/neuron", "habana.ai/gaudi")
# EC2 is offered this many types, and takes a spot instance from whichever has capacity to spare.
_MOST_OFFERED = 60
_ODDS_OF_CHEAPEST_AND_LARGEST = (0.8, 0.2)


class Pick(NamedTuple):
    # In the pool's table.
    row: int
    market: int
    # Whether it is a guess at what EC2 would choose.
    guessed: bool = False


def pick_offering(claim: Claim, choices: Choices) -> Pick:
    table, requirements = claim.pool.table, claim.requirements
    if claim.pool.written.node_class_ref.group not in _ON_EC2:
        return _cheapest(claim.types, requirements, table, choices)
    ordinary = claim.types & ~table.derived(_exotic)
    types = ordinary if ordinary.any() and not claim.min_values else claim.types
    spot = requirements.narrowed(CAPACITY_TYPE, Values.of(SPOT))
    rows = table.cheapest_first(types & table.matching(spot), spot)[:_MOST_OFFERED]
    if not len(rows):
        return _cheapest(types, requirements, table, choices)
    on_demand = table.lowest_prices(requirements.narrowed(CAPACITY_TYPE, Values.of(ON_DEMAND)))[types].min()
    cheaper = rows[table.lowest_prices(spot)[rows] <= on_demand]
    return _any_spot(cheaper if len(cheaper) and not claim.min_values else rows, spot, table, choices)


def node_for(claim: Claim, pick: Pick, name: str, choices: Choices) -> Node:
    """Return the node as it is once it has been initialised."""
    pool, instance_type = claim.pool, claim.pool.table.types[pick.row]
    own = _chosen_labels(claim, choices) | instance_type.labels | pool.table.market_labels[pick.market]
    own |= {labels.INSTANCE_TYPE: instance_type.name, labels.HOSTNAME: name}
    group = pool.written.node_class_ref.group
    if group in _DISK_ZONE_LABELS:
        # These clouds' controllers still set the old labels too.
        own |= {old: own[usual] for old, usual in _OLD_SPELLINGS.items() if usual in own}
    own[_DISK_ZONE_LABELS.get(group, CSI_ZONE_LABELS["aws"])] = own[labels.ZONE]
    capacity = instance_type.capacity
    allocatable = {key: max(0, amount - instance_type.overhead.get(key, 0)) for key, amount in capacity.items()}
    return Node(
        "v1",
        ObjectMeta(name=name, labels=own, annotations=pool.written.spec.template.metadata.annotations),
        spec=NodeSpec(taints=pool.taints),
        status=NodeStatus(as_quantities(capacity), as_quantities(allocatable), (Condition("Ready", "True"),)),
    )


def _cheapest(types: Mask, requirements: Requirements, table: TypeTable, choices: Choices) -> Pick:
    row = int(table.cheapest_first(types, requirements)[0])
    at_lowest = table.open_markets(requirements) & (table.prices[row] == table.lowest_prices(requirements)[row])
    return Pick(row, choices.one_of(Chance.CLOUD, at_lowest.nonzero()[0].tolist()))


def _any_spot(rows: Ints, requirements: Requirements, table: TypeTable, choices: Choices) -> Pick:
    """Only a node's size and zone bear on pods and limits, so the cheapest and the largest type stand for all."""
    sizes = list(zip(table.capacity("cpu")[rows].tolist(), table.capacity("memory")[rows].tolist(), strict=True))
    largest = sizes.index(max(sizes))
    takes_largest = largest and choices.pick(Chance.CLOUD, 2, _ODDS_OF_CHEAPEST_AND_LARGEST)
    row = int(rows[largest if takes_largest else 0])
    markets = table.open_markets(requirements) & np.isfinite(table.prices[row])
    return Pick(row, choices.one_of(Chance.CLOUD, markets.nonzero()[0].tolist()), guessed=True)


def _exotic(table: TypeTable) -> Mask:
    """Return the metal and accelerated types, which are launched only if nothing else is left."""
    metal = np.array([".metal" in each.name for each in table.types], np.bool_)
    mask: Mask = np.logical_or.reduce([metal, *(table.capacity(each) > 0 for each in _ACCELERATORS)])
    return mask


def _chosen_labels(claim: Claim, choices: Choices) -> Labels:
    """Give a value to each label that the claim requires and no instance type sets."""
    table = claim.pool.table
    chosen: Labels = {}
    for key, values in claim.requirements.by_key.items():
        if key in table.well_known:
            chosen |= {key: min(values.listed)} if len(values.listed) == 1 else {}
        elif values.listed:
            chosen[key] = choices.one_of(Chance.CLOUD, sorted(values.listed))
        elif values.complement:
            # Karpenter draws a number.
            chosen[key] = str(next(each for each in (values.least, values.most, 2**62) if each is not None))
    return chosen
