"""A new node before and after the labels, resources and taints that come late have settled."""

from collections.abc import Sequence

from msgspec.structs import replace

from podplan.objects.meta import Labels, Resources
from podplan.objects.node import Node
from podplan.objects.node_groups import Late


def late_on(node: Node, late: Sequence[Late]) -> list[Late]:
    """Give each its value from the settled node. What the node would never have is left out."""
    own = {"label": node.metadata.labels, "resource": {key: str(value) for key, value in node.allocatable.items()}}
    valued = (
        replace(each, value=own.get(each.kind, {}).get(each.key)) if each.value is None else each for each in late
    )
    return [each for each in valued if each.value is not None]


def unsettled(node: Node, late: Sequence[Late]) -> Node:
    """The node as it turns Ready."""
    for each in late:
        node = _with(node, each, settled=False)
    return node


def settled(node: Node, late: Sequence[Late]) -> Node:
    for each in late:
        node = _with(node, each, settled=True)
    return node


def _with(node: Node, late: Late, *, settled: bool) -> Node:
    def changed(values: Labels | Resources) -> Labels:
        others = {key: str(value) for key, value in values.items() if key != late.key}
        return others | {late.key: late.value or ""} if settled else others

    if late.kind == "label":
        return replace(node, metadata=replace(node.metadata, labels=changed(node.metadata.labels)))
    if late.kind == "resource":
        status = replace(node.status, capacity=changed(node.status.capacity), allocatable=changed(node.allocatable))
        return replace(node, status=status)
    taints = tuple(taint for taint in node.spec.taints if (taint.key, taint.effect) != (late.key, late.effect))
    return replace(node, spec=replace(node.spec, taints=taints if settled else (*taints, late.taint)))
