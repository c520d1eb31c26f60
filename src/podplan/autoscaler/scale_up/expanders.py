"""The choice among the groups that would help. Each expander of the chain keeps the options of lowest cost.

Upstream: a folder for each in expander/.
"""

from collections.abc import Callable

from podplan.autoscaler.scale_up.estimator import weighed_requests
from podplan.autoscaler.scale_up.evidence import Option
from podplan.autoscaler.setup import AutoscalerSetup
from podplan.cluster.choices import Chance, Choices
from podplan.objects.quantity import amounts
from podplan.objects.requests import add_up


def waste(option: Option, setup: AutoscalerSetup) -> float:
    """The unused share of CPU plus that of memory, by capacity."""
    asked = add_up(weighed_requests(pod.template, setup) for pod in option.pods)
    capacity = amounts(option.template.node.status.capacity)
    offered = {name: option.nodes * capacity[name] for name in ("cpu", "memory") if capacity.get(name)}
    return sum((total - asked.get(name, 0)) / total for name, total in offered.items())


def _priority_rank(option: Option, setup: AutoscalerSetup) -> float:
    name = option.group.address.scaling_group or option.group.name
    matching = (level for level, patterns in setup.priorities if any(pattern.search(name) for pattern in patterns))
    return -next(matching, float("-inf"))


_COSTS: dict[str, Callable[[Option, AutoscalerSetup], float]] = {
    "least-waste": waste,
    "most-pods": lambda option, _: -len(option.pods),
    "least-nodes": lambda option, _: option.nodes,
    "priority": _priority_rank,
}


def choose(options: list[Option], setup: AutoscalerSetup, choices: Choices) -> Option:
    for name in setup.settings.expander:
        if name in _COSTS and len(options) > 1:
            costs = [_COSTS[name](option, setup) for option in options]
            options = [option for option, cost in zip(options, costs, strict=True) if cost == min(costs)]
    return choices.one_of(Chance.CLOUD, options)
