"""Each group's nodes by readiness, as the autoscaler counts them.

Upstream: clusterstate/clusterstate.go, updateReadinessStats.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from podplan.autoscaler.setup import AutoscalerSetup
from podplan.cluster.state import ClusterState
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


class Member(NamedTuple):
    """A node, with what the autoscaler makes of it."""

    node: Node
    # None if the autoscaler does not manage it.
    group: NodeGroup | None
    # Ready, with no startup taint and no GPU still to come.
    ready: bool
    created: float
    ready_since: float
    has_gpu: bool

    @property
    def name(self) -> str:
        return self.node.metadata.name


@dataclass
class NodesByReadiness:
    ready: list[Member] = field(default_factory=list)
    # Not ready, and young enough to be still on their way.
    not_started: list[Member] = field(default_factory=list)
    unready: list[Member] = field(default_factory=list)

    def add(self, member: Member, *, starting: bool) -> None:
        if member.ready:
            self.ready.append(member)
        elif starting:
            self.not_started.append(member)
        else:
            self.unready.append(member)

    @property
    def registered(self) -> int:
        return len(self.ready) + len(self.not_started) + len(self.unready)


@dataclass
class NodeReadiness:
    # In the order of the state's rows.
    members: list[Member]
    groups: dict[str, NodesByReadiness]
    total: NodesByReadiness
    # When the first node that has not started counts as unready.
    valid_until: float = float("inf")


class ReadinessTracker:
    """Looks again only at the nodes that changed."""

    def __init__(self, setup: AutoscalerSetup) -> None:
        self._setup = setup
        self._members: dict[str, Member] = setup.node_memos["members"]
        self._last: tuple[object, NodeReadiness] | None = None

    def take(self, state: ClusterState, now: float) -> NodeReadiness:
        if self._last and self._last[0] is state.nodes and now < self._last[1].valid_until:
            return self._last[1]
        setup = self._setup
        readiness = NodeReadiness([], {group.name: NodesByReadiness() for group in setup.managed}, NodesByReadiness())
        for node in state.nodes.objects:
            member = self._members.get(node.metadata.name)
            if member is None or member.node is not node:
                member = self._members[node.metadata.name] = member_of(node, setup)
            readiness.members.append(member)
            given_up = member.created + setup.settings.max_node_startup_time
            for count in (readiness.total, readiness.groups[member.group.name]) if member.group else (readiness.total,):
                count.add(member, starting=now < given_up)
            if not member.ready and now < given_up:
                readiness.valid_until = min(readiness.valid_until, given_up)
        self._last = (state.nodes, readiness)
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
    return Member(node, managed, ready, created, since, labelled or gpus > 0)
