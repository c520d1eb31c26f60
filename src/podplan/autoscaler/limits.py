"""The bounds on the whole cluster's CPU and memory, which count capacity."""

from podplan.objects.node import Node
from podplan.objects.quantity import GIB, Amounts, parse_quantity


def counted_capacity(node: Node, copies: int = 1) -> Amounts:
    """In whole cores and bytes."""
    capacity = node.status.capacity or node.allocatable
    return {name: copies * parse_quantity(capacity.get(name, 0)) for name in ("cpu", "memory")}


def bounds(cores: int, gibibytes: int) -> Amounts:
    """A bound of 0 is no bound."""
    return {name: bound for name, bound in (("cpu", cores), ("memory", gibibytes * GIB)) if bound}
