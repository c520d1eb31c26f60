"""Nodes and their taints."""

from podplan.objects.node import Node
from podplan.objects.node_groups import EFFECTS
from podplan.objects.validation.names import KEY, LABEL_VALUE
from podplan.objects.validation.resources import check_quantities
from podplan.objects.validation.rules import Invalid, Rules
from podplan.objects.validation.values import INT64, check_choice, check_conditions, check_range


def check_node(node: Node, rules: Rules) -> None:
    check_quantities(node.status.capacity, ("status", "capacity"))
    check_quantities(node.status.allocatable, ("status", "allocatable"))
    check_conditions(node.status.conditions)
    for index, taint in enumerate(node.spec.taints):
        check_choice(taint.effect, EFFECTS, ("spec", "taints", index, "effect"))
    for index, image in enumerate(node.status.images):
        if not -INT64 <= image.size_bytes <= INT64:
            check_range(image.size_bytes, ("status", "images", index, "sizeBytes"), 0, INT64)
    if not rules.strict:
        return
    seen = set()
    for index, taint in enumerate(node.spec.taints):
        path = ("spec", "taints", index)
        KEY.check(taint.key, (*path, "key"))
        LABEL_VALUE.check(taint.value, (*path, "value"))
        if (taint.key, taint.effect) in seen:
            raise Invalid(path, f"is a second {taint.effect} taint with the key {taint.key}")
        seen.add((taint.key, taint.effect))
