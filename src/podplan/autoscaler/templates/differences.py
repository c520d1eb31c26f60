"""Where two nodes differ: a template and the real node, or the templates of two groups."""

from collections.abc import Iterable
from typing import NamedTuple

from podplan.autoscaler.templates.template import Aspect
from podplan.cluster.template import Template
from podplan.objects import labels
from podplan.objects.node import Node
from podplan.objects.quantity import Amounts, amounts, format_amount
from podplan.objects.requests import add_up


class Difference(NamedTuple):
    """None stands for absent. A taint's value is `VALUE:EFFECT`; a resource's is a quantity."""

    aspect: Aspect
    key: str
    first: str | None
    second: str | None


def differences(first: Node, second: Node) -> list[Difference]:
    """Resources are compared by allocatable."""
    both: dict[Aspect, list[dict[str, str]]] = {"resource": [], "label": [], "taint": []}
    for node in (first, second):
        sizes = amounts(node.allocatable)
        both["resource"].append({name: format_amount(name, size) for name, size in sizes.items() if size})
        both["label"].append({key: value for key, value in node.metadata.labels.items() if key != labels.HOSTNAME})
        both["taint"].append({taint.key: f"{taint.value}:{taint.effect}" for taint in node.spec.taints})
    return [
        Difference(aspect, key, one.get(key), other.get(key))
        for aspect, (one, other) in both.items()
        for key in sorted(one | other)
        if one.get(key) != other.get(key)
    ]


def free_room(node: Node, pods: Iterable[Template]) -> Amounts:
    """Allocatable less the requests of these pods."""
    taken = add_up(pod.demand.real for pod in pods)
    return {name: size - taken.get(name, 0) for name, size in amounts(node.allocatable).items()}
