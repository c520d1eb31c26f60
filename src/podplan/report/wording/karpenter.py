"""What Karpenter did in a run, step by step."""

from collections import Counter
from collections.abc import Iterable

from podplan.objects.phrases import hourly, listed
from podplan.report.model import NodeClaim, Outcome
from podplan.report.wording.scaling import DISRUPTION_REASONS


def karpenter_steps(outcome: Outcome) -> list[str]:
    """Return a sentence for each disruption, in order, and then one for each pool's nodes for waiting pods."""
    claims, gone, steps = {each.node: each for each in outcome.node_claims}, set(outcome.removed_nodes), []
    for each in outcome.disruptions:
        nodes = f"{listed(each.nodes)} ({DISRUPTION_REASONS[each.reason]})"
        if replacements := [claims.pop(name) for name in each.replacements]:
            verb = "replaces" if gone.issuperset(each.nodes) else "sets out to replace"
            steps.append(f"Karpenter {verb} {nodes} with {_launches(replacements)}.")
        else:
            steps.append(f"Karpenter {'removes' if gone.issuperset(each.nodes) else 'sets out to remove'} {nodes}.")
    for pool in dict.fromkeys(each.node_pool for each in claims.values()):
        steps.append(f"{pool} launches {_launches(each for each in claims.values() if each.node_pool == pool)}.")
    return steps


def removed_by_autoscaler(outcome: Outcome) -> list[str]:
    disrupted = {name for each in outcome.disruptions for name in each.nodes}
    return [name for name in outcome.removed_nodes if name not in disrupted]


def _launches(claims: Iterable[NodeClaim]) -> str:
    counts = Counter((each.capacity_type, each.instance_type, each.hourly_cost) for each in claims)
    return listed(
        f"{count:,} {capacity_type} {name} at {hourly(price)}{' each' if count > 1 else ''}"
        for (capacity_type, name, price), count in counts.items()
    )
