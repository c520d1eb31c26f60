"""Clusters that Karpenter runs: one pool that may launch any type of the bundled AWS table."""

from collections.abc import Iterator
from typing import Any

Object = dict[str, Any]

ZONES = ("us-east-1a", "us-east-1b", "us-east-1c")
_ZONE, _HOSTNAME = "topology.kubernetes.io/zone", "kubernetes.io/hostname"
_BORN = "2026-08-31T12:00:00Z"
_REPLICAS = 50
_SIZES = (("100m", "256Mi"), ("250m", "512Mi"), ("500m", "1Gi"), ("1", "2Gi"), ("500m", "4Gi"))


def pending(pods: int) -> Iterator[Object]:
    """Yield a cluster without nodes, whose pods all wait."""
    yield _pool("Never")
    for number in range(pods // _REPLICAS):
        yield from _workload(number, [""] * _REPLICAS)


def underused(nodes: int, pods_on_each: int = 6) -> Iterator[Object]:
    """Yield a cluster whose nodes are about a third full."""
    yield _pool("0s")
    yield from map(_node, range(nodes))
    for number in range(nodes * pods_on_each // _REPLICAS):
        yield from _workload(number, [f"node-{(number * _REPLICAS + each) % nodes}" for each in range(_REPLICAS)])


def _pool(consolidate_after: str) -> Object:
    allowed = {_ZONE: list(ZONES), "karpenter.sh/capacity-type": ["on-demand"]}
    template = {
        "nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"},
        "requirements": [{"key": key, "operator": "In", "values": values} for key, values in allowed.items()],
    }
    spec = {"template": {"spec": template}, "disruption": {"consolidateAfter": consolidate_after}}
    return {"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "general"}, "spec": spec}


def _node(number: int) -> Object:
    name = f"node-{number}"
    labels = {
        _HOSTNAME: name,
        _ZONE: ZONES[number % len(ZONES)],
        "karpenter.sh/nodepool": "general",
        "karpenter.sh/capacity-type": "on-demand",
        "node.kubernetes.io/instance-type": "m6i.2xlarge",
    }
    metadata = {"name": name, "labels": labels, "creationTimestamp": _BORN}
    status = {"allocatable": {"cpu": "7910m", "memory": "29317Mi", "pods": "58"}}
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": status}


def _workload(number: int, nodes: list[str]) -> Iterator[Object]:
    """Yield a ReplicaSet and its pods. One in four spreads over the zones, and one in ten keeps its pods apart."""
    name, (cpu, memory) = f"app-{number}", _SIZES[number % len(_SIZES)]
    labels = {"app": name}
    selector = {"matchLabels": labels}
    container = {"name": "main", "image": "app:1", "resources": {"requests": {"cpu": cpu, "memory": memory}}}
    spec: Object = {"containers": [container]}
    if number % 4 == 1:
        rule = {"maxSkew": 2, "topologyKey": _ZONE, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": selector}
        spec["topologySpreadConstraints"] = [rule]
    elif number % 10 == 2:
        terms = [{"topologyKey": _HOSTNAME, "labelSelector": selector}]
        spec["affinity"] = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}
    wanted = {"replicas": len(nodes), "selector": selector, "template": {"metadata": {"labels": labels}, "spec": spec}}
    yield {"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": {"name": name, "uid": name}, "spec": wanted}
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": name, "uid": name, "controller": True}
    for each, node in enumerate(nodes):
        metadata = {"name": f"{name}-{each}", "uid": f"{name}-{each}", "labels": labels, "ownerReferences": [owner]}
        yield {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": metadata | {"creationTimestamp": _BORN},
            "spec": spec | {"nodeName": node, "priority": 0},
            "status": {"phase": "Running" if node else "Pending"},
        }
