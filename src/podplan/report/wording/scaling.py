"""What the autoscaler did in a run."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from podplan.objects.phrases import agreeing, counted, hourly, listed, named
from podplan.objects.times import format_duration

Facts = dict[str, Any]

STAY_REASONS = {
    "unmanaged": "in no group that the autoscaler manages",
    "opted-out": "opted out of scale-down",
    "group-at-minimum": "its group is at its minimum",
    "cluster-at-minimum": "the cluster is at its minimum",
    "above-threshold": "busy above the threshold",
    "no-destination": "a pod fits nowhere else",
    "not-safe-to-evict": "a pod is marked not safe to evict",
    "no-controller": "a pod has no known controller",
    "controller-gone": "a pod's controller is gone",
    "too-few-replicas": "a pod's controller has too few replicas",
    "system-pod": "a kube-system pod has no budget",
    "local-storage": "a pod has local storage",
    "budget-spent": "a budget allows no eviction",
    "several-budgets": "a pod is under two budgets",
    "draining": "it is still being drained",
    "not-initialized": "it is not initialised",
    "nominated": "it is kept for a waiting pod",
    "pool-budget": "its pool's budget allows no disruption",
    "consolidation-off": "its pool does not consolidate",
    "not-empty": "its pool consolidates only empty nodes",
    "too-recent": "its consolidateAfter is still running",
    "unknown-type": "its instance type is not in the catalogue",
    "needs-several-nodes": "its pods would need several new nodes",
    "no-cheaper-node": "no cheaper node holds its pods",
    "spot-to-spot-off": "spot-to-spot consolidation is off",
    "too-few-spot-types": "fewer than 15 spot types are cheaper",
    "min-values": "the cheaper types do not meet minValues",
    "saving-too-small": "the saving is too small for the Balanced policy",
    "pool-over-limit": "the pool of its replacement is over its limit",
    "not-yet": "the run ended before its turn",
}
DISRUPTION_REASONS = {
    "Empty": "empty",
    "Underutilized": "underused",
    "Drifted": "drifted",
    "Expired": "expired",
    "Deleted": "being deleted",
}
_DRIFT_REASONS = {
    "template": "its pool's template has changed",
    "requirements": "it no longer meets its pool's requirements",
    "node-class": "its node class has changed",
    "upgrade": "for the upgrade",
}


def nodes_added(increases: Iterable[tuple[str, int, int]]) -> list[str]:
    """Sum up the scale-ups of each group: `2 nodes added to spot`."""
    added: Counter[str] = Counter()
    for group, before, after in increases:
        added[group] += after - before
    return [f"{counted(count, 'node')} added to {group}" for group, count in added.items()]


def types_launched(instance_types: Iterable[str]) -> str:
    """Sum up Karpenter's launches: `2 m5.large and 1 c5.xlarge launched`."""
    return f"{listed((f'{count:,} {name}' for name, count in Counter(instance_types).items()), 2)} launched"


def cost_change(before: float, after: float) -> str:
    return f"from {hourly(before)} to {hourly(after)}"


def waiting(pods: int, seconds: float) -> str:
    return f"{counted(pods, 'pod')} waited {'up to ' if pods > 1 else ''}{format_duration(seconds)} for a new node"


def _scale_up(facts: Facts) -> str:
    sizes = f"{facts['from']} to {facts['to']}"
    if facts["reason"] == "below-minimum":
        return f"{sizes}, to reach its minimum"
    pods = f"{counted(facts['pods'], 'pod')} of {listed(map(named, facts['workloads']), 2)}"
    if facts["reason"] == "node-unsettled":
        change = "loses" if facts["what"] == "taint" else "gets"
        return (
            f"{sizes}, again for {pods}: {facts['unsettled']} {change} the {facts['what']} {facts['key']} "
            f"only {format_duration(facts['seconds'])} after Ready"
        )
    return f"{sizes}, for {pods}" + (", going by a node that it remembers" if facts["template"] == "memory" else "")


def _scale_down(facts: Facts) -> str:
    pods = f"{counted(facts['pods'], 'pod')} to move" if facts["pods"] else "empty"
    used = f"{facts['utilisation']:.0%} of its {facts['resource']} requested, " if facts["pods"] else ""
    return f"from {facts['group']}: {pods}, {used}unneeded for {format_duration(facts['seconds'])}"


def _node_claimed(facts: Facts) -> str:
    _, _, instance_type, zone, capacity_type, price = facts["launch"]
    pods = f"{counted(facts['pods'], 'pod')} of {listed(map(named, facts['workloads']), 2)}"
    return f"{capacity_type} {instance_type} in {zone} at {hourly(price)}, for {pods}"


def _disrupting(facts: Facts) -> str:
    pods = f", {counted(facts['pods'], 'pod')} to move" if facts["pods"] else ""
    return DISRUPTION_REASONS[facts["reason"]] + pods


def _settled(facts: Facts) -> str:
    change = "goes" if facts["what"] == "taint" else "appears"
    return f"the {facts['what']} {facts['key']} {change}, {format_duration(facts['seconds'])} after Ready"


SCALING_DETAILS: dict[str, Callable[[Facts], str]] = {
    "AutoscalerHalted": lambda facts: f"{facts['ready']} of {counted(facts['nodes'], 'node')} ready, which is too few",
    "InstancesGivenUp": lambda facts: f"{facts['nodes']} that {agreeing(facts['nodes'], 'has', 'have')} not registered",
    "Disrupting": _disrupting,
    "Drifted": lambda facts: _DRIFT_REASONS[facts["reason"]],
    "NodeClaimed": _node_claimed,
    "NodeSettled": _settled,
    "NotTriggerScaleUp": lambda facts: str(facts["message"]),
    "ScaleDown": _scale_down,
    "ScaleUp": _scale_up,
    "ScaleUpTimedOut": lambda facts: f"backs off for {format_duration(facts['backoff'])}",
}
