"""The bounds on the whole cluster's CPU and memory, which count capacity."""

from podplan.autoscaler.settings import Settings
from podplan.objects.node import Node
from podplan.objects.quantity import GIB, Amounts, parse_quantity


def counted_capacity(node: Node, copies: int = 1) -> Amounts:
    """In whole cores and bytes."""
    capacity = node.status.capacity or node.allocatable
    return {name: copies * parse_quantity(capacity.get(name, 0)) for name in ("cpu", "memory")}


def lower_bounds(settings: Settings) -> Amounts:
    return {"cpu": settings.cores_total[0], "memory": settings.memory_total[0] * GIB}


def upper_bounds(settings: Settings) -> Amounts:
    """A bound of 0 is no bound."""
    bounds = {"cpu": settings.cores_total[1], "memory": settings.memory_total[1] * GIB}
    return {name: bound for name, bound in bounds.items() if bound}
