"""Karpenter's part of a pod's explanation."""

from podplan.diagnosis.wording.node_pools import describe_refusal
from podplan.karpenter.outlook import NewNode, PoolsOutlook
from podplan.karpenter.refusals import nearest_first
from podplan.objects.phrases import counted, hourly, listed
from podplan.report.model import PoolVerdict, ScaleUpOutlook

_IDLE = {
    "not-running": "Karpenter is scaled to 0.",
    "daemon": "Karpenter launches no node for a DaemonSet's pod.",
    "not-marked": "Karpenter does not see it, because it is gated or has a nominated node.",
    "hostname": "Karpenter ignores a pod that asks for a node by name.",
    "restricted-label": "Karpenter ignores a pod that selects one of its reserved labels.",
    "avoids-karpenter": "Karpenter ignores a pod that asks for a node without karpenter.sh/nodepool.",
    "claim": "Karpenter ignores a pod whose claim is missing, or cannot be bound by a new node.",
    "resource-claims": "Karpenter ignores a pod with resource claims.",
    "fits-node": "Karpenter launches no node: as it sees things, the pod fits {}.",
    "fits-starting-node": "It fits {}, which is on its way.",
}


def pools_outlook(outlook: PoolsOutlook) -> ScaleUpOutlook:
    """Report each pool's answer: the one that launches, those that could, and then those that come closest."""
    refusals = nearest_first(outlook.refusals)
    pools = [
        PoolVerdict(name=name, fits=True, summary="would take the pod, but is tried later")
        for name in outlook.runners_up
    ]
    pools += [PoolVerdict(name=each.pool, fits=False, summary=describe_refusal(each)) for each in refusals]
    if node := outlook.node:
        pools.insert(0, PoolVerdict(name=node.pool, fits=True, summary=f"launches {_described(node)}"))
        summary = f"A node will come: nodepool/{node.pool} launches {_described(node)}."
    elif outlook.idle:
        summary = _IDLE[outlook.idle].format(outlook.idle_node)
    else:
        summary = f"Karpenter launches no node: nodepool/{pools[0].name} {pools[0].summary}."
    return ScaleUpOutlook(summary=summary, groups=[], message=None, node_pools=pools)


def _described(node: NewNode) -> str:
    what = (
        f"a spot node such as {node.instance_type}"
        if node.guessed
        else f"one {node.capacity_type} {node.instance_type}"
    )
    shared = f", for {counted(node.pods, 'pod')}" if node.pods > 1 else ""
    return f"{what} in {listed(node.zones, joiner='or')} at {hourly(node.price)}{shared}"
