"""Each group's nodes by readiness, as the autoscaler counts them.

Upstream: clusterstate/clusterstate.go, updateReadinessStats.
"""

from bisect import bisect_left
from dataclasses import dataclass, field
from functools import cached_property, partial

from msgspec import Struct

from podplan.autoscaler.setup import AutoscalerSetup
from podplan.cluster.node_table import NodeTable
from podplan.objects import labels
from podplan.objects.meta import find_condition
from podplan.objects.node import Node
from podplan.objects.node_groups import GPU, NodeGroup
from podplan.objects.quantity import amount
from podplan.objects.times import parse_time

LONG_AGO = float("-inf")
GPU_LABELS = {
    "aws": ("k8s.amazonaws.com/accelerator",),
    "azure": ("kubernetes.azure.com/accelerator", "accelerator"),
    "gce": ("cloud.google.com/gke-accelerator",),
    "clusterapi": ("cluster-api/accelerator",),
}
GPU_LABELS["generic"] = tuple(key for keys in GPU_LABELS.values() for key in keys)
# Labels that differ from node to node, and that no pod would select.
_PER_NODE = (labels.HOSTNAME, "alpha.eksctl.io/instance-id")


class Member(Struct, frozen=True, eq=False, gc=False):
    """A node, with what the autoscaler makes of it."""

    node: Node
    name: str
    # None if the autoscaler does not manage it.
    group: NodeGroup | None
    # Ready, with no startup taint and no GPU still to come.
    ready: bool
    created: float
    ready_since: float
    has_gpu: bool
    cordoned: bool
    # The same number for the nodes that give the same template.
    kind: int


@dataclass
class NodesByReadiness:
    ready: list[Member] = field(default_factory=list)
    # Not ready, and young enough to be still on their way.
    not_started: list[Member] = field(default_factory=list)
    unready: list[Member] = field(default_factory=list)

    @property
    def registered(self) -> int:
        return len(self.ready) + len(self.not_started) + len(self.unready)


@dataclass
class NodeReadiness:
    # In the order of the state's rows.
    members: list[Member]
    groups: dict[str, NodesByReadiness]
    total: NodesByReadiness
    # When the last node that has not started came to count as unready, and when the next one will.
    valid_from: float = LONG_AGO
    valid_until: float = float("inf")

    @cached_property
    def _ready_since(self) -> list[float]:
        return sorted([member.ready_since for member in self.total.ready])

    def young(self, now: float, settling_time: float) -> int:
        """Count the ready nodes that have not been ready for longer than `settling_time`."""
        times = self._ready_since
        return len(times) - bisect_left(times, now, key=lambda since: since + settling_time)


def readiness_of(nodes: NodeTable, now: float, setup: AutoscalerSetup) -> NodeReadiness:
    """The same object for as long as it holds, in every run."""
    readiness = nodes.memo.once(setup, lambda: _count(nodes, now, setup))
    if not readiness.valid_from <= now < readiness.valid_until:
        readiness = nodes.memo[setup] = _count(nodes, now, setup)
    return readiness


def _count(nodes: NodeTable, now: float, setup: AutoscalerSetup) -> NodeReadiness:
    # A member holds its node, so no other object can get the node's id.
    known = setup.members
    members = [known.get(id(node)) or known.once(id(node), partial(member_of, node, setup)) for node in nodes.objects]
    groups, total = {group.name: NodesByReadiness() for group in setup.managed}, NodesByReadiness()
    readiness = NodeReadiness(members, groups, total)
    unmanaged, patience = NodesByReadiness(), setup.settings.max_node_startup_time
    for member in members:
        own = groups[member.group.name] if member.group else unmanaged
        if member.ready:
            total.ready.append(member)
            own.ready.append(member)
        elif now < (given_up := member.created + patience):
            total.not_started.append(member)
            own.not_started.append(member)
            readiness.valid_until = min(readiness.valid_until, given_up)
        else:
            total.unready.append(member)
            own.unready.append(member)
            readiness.valid_from = max(readiness.valid_from, given_up)
    return readiness


def member_of(node: Node, setup: AutoscalerSetup) -> Member:
    group = setup.group_of(node)
    labelled = any(key in node.metadata.labels for key in GPU_LABELS[group.provider if group else "generic"])
    gpus = amount(GPU, node.allocatable.get(GPU, 0))
    starting = any(map(setup.taints.is_startup, node.spec.taints)) or (labelled and not gpus)
    cut_off = find_condition(node.status.conditions, "NetworkUnavailable")
    ready = node.ready and not starting and not (cut_off and cut_off.status == "True")
    created = parse_time(node.metadata.creation_timestamp) if node.metadata.creation_timestamp else LONG_AGO
    condition = find_condition(node.status.conditions, "Ready")
    since = parse_time(condition.last_transition_time) if condition and condition.last_transition_time else created
    managed = group if group and group.autoscaled and setup.running else None
    has_gpu, cordoned = labelled or gpus > 0, node.spec.unschedulable
    return Member(node, node.name, managed, ready, created, since, has_gpu, cordoned, _kind_of(node, setup))


def _kind_of(node: Node, setup: AutoscalerSetup) -> int:
    shared = frozenset(label for label in node.metadata.labels.items() if label[0] not in _PER_NODE)
    kind = (shared, setup.taints.lasting(node.spec.taints), frozenset(node.allocatable.items()))
    return setup.node_kinds.setdefault(kind, len(setup.node_kinds))
