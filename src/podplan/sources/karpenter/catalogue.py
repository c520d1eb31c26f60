"""The instance types that a NodePool chooses from."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from podplan.objects.caveats import Assumption, Unknown
from podplan.objects.instance_types import InstanceType
from podplan.objects.inventory import Inventory
from podplan.objects.karpenter import NodePool
from podplan.objects.meta import Labels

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


def instance_types_for(pool: NodePool, inventory: Inventory) -> Catalogue:
    if inventory.instance_types:
        return Catalogue(inventory.instance_types)
    summary = f"podplan does not know the instance types of {pool.node_class_ref.kind}."
    return Catalogue((), unknowns=(Unknown(summary, (pool.ref,), f"Give them with {OPTION}.", id="karpenter"),))
