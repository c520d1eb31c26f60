"""What Karpenter would do now for each waiting pod, and what every pool has to say to it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from podplan.cluster.choices import Choices
from podplan.cluster.live_pod import LivePod
from podplan.karpenter.launching import pick_offering
from podplan.karpenter.needs import Ignored, why_ignored
from podplan.karpenter.refusals import Refusal
from podplan.karpenter.scheduling.claim import Claim
from podplan.karpenter.scheduling.solver import Plan, solve
from podplan.karpenter.snapshot import Snapshot

Idle = Ignored | Literal["not-running", "daemon", "not-marked", "fits-node", "fits-starting-node"]


class NewNode(NamedTuple):
    pool: str
    instance_type: str
    capacity_type: str
    # Those in which it may come.
    zones: tuple[str, ...]
    price: float
    pods: int
    # Whether the type is a guess at what EC2 would choose.
    guessed: bool


@dataclass(frozen=True)
class PoolsOutlook:
    node: NewNode | None = None
    # Of the pools that would not take the pod, in the order in which they are tried.
    refusals: list[Refusal] = field(default_factory=list)
    # The pools that would, but are tried later.
    runners_up: list[str] = field(default_factory=list)
    # Why Karpenter asks no pool, and the node that this is about.
    idle: Idle | None = None
    idle_node: str = ""

    @property
    def helps(self) -> bool:
        return self.node is not None or self.idle == "fits-starting-node"


class Forecast:
    """Plans all the waiting pods of a snapshot together, since they share nodes and compete for limits."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot

    @cached_property
    def _plan(self) -> Plan:
        return solve(self.snapshot, self.snapshot.pending, Choices())

    @cached_property
    def _nodes(self) -> dict[int, NewNode]:
        return {pod.id: node for claim in self._plan.claims for node in [new_node(claim)] for pod in claim.pods}

    def outlook(self, pod: LivePod) -> PoolsOutlook:
        snapshot = self.snapshot
        if not snapshot.setup.settings.running:
            return PoolsOutlook(idle="not-running")
        if pod.is_daemon:
            return PoolsOutlook(idle="daemon")
        if ignored := why_ignored(pod.template, snapshot.live):
            return PoolsOutlook(idle=ignored)
        if name := self._plan.nodes.get(pod.id):
            is_starting = name in snapshot.managed and not snapshot.managed[name].initialised
            return PoolsOutlook(idle="fits-starting-node" if is_starting else "fits-node", idle_node=name)
        if pod.id in self._plan.refused:
            return PoolsOutlook(refusals=self._plan.refused[pod.id])
        if pod.id not in self._nodes:
            return PoolsOutlook(idle="not-marked")
        node, needs = self._nodes[pod.id], snapshot.needs(pod.template).least
        answers = {name: pool.openings(needs) for name, pool in snapshot.setup.pools.items() if name != node.pool}
        refusals = [each for each in answers.values() if isinstance(each, Refusal)]
        return PoolsOutlook(node, refusals, [name for name, each in answers.items() if not isinstance(each, Refusal)])

    def without_limits(self, pods: Sequence[LivePod]) -> list[Claim]:
        """Return the claims that the waiting pods, and these, would get if no pool had limits."""
        waiting = {pod.id: pod for pod in (*self.snapshot.pending, *pods)}
        own_nodes = [self.snapshot.managed[pod.node] for pod in pods if pod.node in self.snapshot.managed]
        return solve(self.snapshot, list(waiting.values()), Choices(), own_nodes, limits=False).claims


def new_node(claim: Claim) -> NewNode:
    table, pick = claim.pool.table, pick_offering(claim, Choices())
    capacity_type, prices = table.markets[pick.market][1], table.prices[pick.row]
    markets = zip(table.markets, table.open_markets(claim.requirements).tolist(), prices.tolist(), strict=True)
    price = float(prices[pick.market])
    zones = [zone for (zone, kind), is_open, own in markets if is_open and kind == capacity_type and own == price]
    name = table.types[pick.row].name
    return NewNode(claim.pool.name, name, capacity_type, tuple(zones), price, len(claim.pods), pick.guessed)
