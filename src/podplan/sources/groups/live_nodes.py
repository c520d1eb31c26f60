"""Predicts a group's next node from its running ones."""

from collections.abc import Sequence

from podplan.objects import labels
from podplan.objects.node import Node, Taint
from podplan.objects.node_groups import GPU, InstanceSize, NodeGroup, Registered
from podplan.objects.quantity import amounts, as_quantities
from podplan.objects.real_node import CSI_ZONE_LABELS

PER_NODE_LABELS = (labels.HOSTNAME, labels.ZONE, labels.BETA_ZONE, *CSI_ZONE_LABELS.values())


def zones_of(nodes: Sequence[Node]) -> tuple[str, ...]:
    return tuple(sorted({node.zone for node in nodes} - {""}))


def take_after(group: NodeGroup, nodes: Sequence[Node]) -> None:
    """Make the group's next node like these: with the labels and taints that they share, and the first one's size."""
    sample = next((node for node in nodes if node.ready), nodes[0])
    own = sample.metadata.labels
    capacity, allocatable = amounts(sample.status.capacity or sample.allocatable), amounts(sample.allocatable)
    shared_labels = {
        key: value
        for key, value in own.items()
        if key not in PER_NODE_LABELS and all(node.metadata.labels.get(key) == value for node in nodes)
    }
    nothing = as_quantities(dict.fromkeys(capacity, 0))
    group.real = Registered(
        labels=shared_labels,
        taints=tuple(taint for taint in sample.spec.taints if _is_lasting(taint, nodes)),
        resources=as_quantities(capacity),
        kube_reserved=as_quantities({name: size - allocatable.get(name, size) for name, size in capacity.items()}),
        system_reserved=nothing,
        eviction_hard=nothing,
        kubelet_version=sample.status.node_info.kubelet_version if sample.status.node_info else "",
    )
    group.os = own.get(labels.OS, group.os)
    if group.size is None and "cpu" in capacity and "memory" in capacity:
        arch = own.get(labels.ARCH, "amd64")
        group.size = InstanceSize(capacity["cpu"], capacity["memory"], capacity.get(GPU, 0), arch)


def instance_type_of(node: Node) -> str:
    own = node.metadata.labels
    return own.get(labels.INSTANCE_TYPE) or own.get("beta.kubernetes.io/instance-type", "")


def _is_lasting(taint: Taint, nodes: Sequence[Node]) -> bool:
    return taint.key not in labels.STATE_TAINTS and all(taint in node.spec.taints for node in nodes)
