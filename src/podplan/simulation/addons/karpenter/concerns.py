"""Karpenter's own symptoms: nodes that should go and cannot, that cost money for little, or that come in vain."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import ClassVar, Literal

from podplan.cluster.choices import Choices
from podplan.karpenter.disruption.evidence import Stay, Why
from podplan.karpenter.disruption.planner import Planner
from podplan.karpenter.launching import FAMILY_LABELS
from podplan.karpenter.needs import has_preferences
from podplan.karpenter.nodes import ManagedNode
from podplan.karpenter.requirements import of_labels
from podplan.objects import labels
from podplan.objects.karpenter import CAPACITY_TYPE, NodePool
from podplan.objects.refs import make_ref
from podplan.simulation.addons.karpenter.fleet import Fleet
from podplan.simulation.symptoms import Severity, Symptom
from podplan.simulation.world import World

Purpose = Literal["upgrade", "drift", "expiry", "deletion"]
Hold = Literal["pod", "preference", "price"]

BY_POD = (Why.NOT_SAFE_TO_EVICT, Why.BUDGET_SPENT, Why.SEVERAL_BUDGETS)
_BY_PRICE = (Why.NO_CHEAPER_NODE, Why.SPOT_TO_SPOT_OFF, Why.TOO_FEW_SPOT_TYPES, Why.MIN_VALUES, Why.NEEDS_SEVERAL_NODES)
# A node counts as little used below this share of both its CPU and its memory.
_LITTLE_USED = 0.5
# A type that saves less than this share of the price is not worth a change to a pool.
_WORTH_SAVING = 0.3
# The cheaper type must differ from the node only in size.
_KEPT_LABELS = (labels.ARCH, labels.OS, labels.ZONE, CAPACITY_TYPE, *FAMILY_LABELS)


class NodesHeld(Symptom, frozen=True):
    """Nodes that must be replaced never go, on account of this workload or pool."""

    purpose: Purpose
    why: Why
    nodes: tuple[str, ...]
    # One of the pods that hold them.
    pod_id: int | None = None
    budgets: tuple[str, ...] = ()

    @property
    def key(self) -> tuple[str, str]:
        return "NodesHeld", self.subject


class NodesUnconsolidated(Symptom, frozen=True):
    """Consolidation leaves nodes that it could save, on account of this workload or pool."""

    harmless: ClassVar[bool] = True

    hold: Hold
    why: Why
    nodes: tuple[str, ...]
    # What they cost for one hour.
    price: float
    pod_id: int | None = None
    budgets: tuple[str, ...] = ()

    @property
    def key(self) -> tuple[str, str]:
        return f"NodesUnconsolidated {self.hold}", self.subject


class LaunchedInVain(Symptom, frozen=True):
    """Nodes of this pool came for a pod that could not use them, and Karpenter launched more."""

    nodes: tuple[str, ...]
    workload: str


class Churn(Symptom, frozen=True):
    """This pool's nodes are consolidated, launched again and consolidated again, at no saving."""

    workloads: tuple[str, ...]
    rounds: int


def pool_ref(name: str) -> str:
    return make_ref(NodePool.kind_key, "", name)


def nodes_held(holds: list[tuple[ManagedNode, Purpose, Stay]], world: World) -> list[Symptom]:
    by_subject: dict[str, list[tuple[ManagedNode, Purpose, Stay]]] = {}
    for node, purpose, stay in holds:
        subject = world.owners.workload_of(stay.pod) if stay.pod else pool_ref(node.pool)
        by_subject.setdefault(subject, []).append((node, purpose, stay))
    found: list[Symptom] = []
    for subject, own in by_subject.items():
        _, purpose, stay = own[0]
        severity: Severity = "error" if purpose == "upgrade" else "warning"
        nodes, pod_id = tuple(dict.fromkeys(node.name for node, _, _ in own)), stay.pod.id if stay.pod else None
        found.append(NodesHeld(purpose, stay.why, nodes, pod_id, stay.budgets, subject=subject, severity=severity))
    return found


def nodes_unconsolidated(
    stays: Mapping[str, list[Stay]], planner: Planner, fleet: Fleet, world: World
) -> list[Symptom]:
    snapshot = planner.snapshot
    carefree = planner.on(replace(snapshot, setup=snapshot.setup.ignoring_preferences), Choices())
    by_hold: dict[tuple[str, Hold], list[tuple[ManagedNode, Stay]]] = {}
    for name, own in stays.items():
        node = fleet.nodes[name]
        for hold, stay in _holds(node, own, planner, carefree, fleet):
            subject = world.owners.workload_of(stay.pod) if stay.pod else pool_ref(node.pool)
            by_hold.setdefault((subject, hold), []).append((node, stay))
    found: list[Symptom] = []
    for (subject, hold), held in by_hold.items():
        prices, stay = {node.name: snapshot.price(node) or 0.0 for node, _ in held}, held[0][1]
        details = (tuple(prices), sum(prices.values()), stay.pod.id if stay.pod else None, stay.budgets)
        found.append(NodesUnconsolidated(hold, stay.why, *details, subject=subject, severity="info"))
    return found


def cheaper_outside_pool(node: ManagedNode, planner: Planner) -> int | None:
    """Return the row of a much cheaper type that would hold the node's pods, if only the pool allowed it."""
    snapshot = planner.snapshot
    pool, state = snapshot.setup.pools[node.pool], snapshot.live
    row = state.nodes.row_of[node.name]
    used = {name: int(state.nodes.allocatable(name)[row] - state.free(name)[row]) for name in state.nodes.resources}
    like_it = of_labels({key: node.labels[key] for key in _KEPT_LABELS if key in node.labels})
    for pod in planner.residents(node.name).movable:
        like_it &= snapshot.needs(pod.template).strict
    types = pool.table.matching(like_it) & ~pool.table.matching(pool.requirements)
    for resource, amount in used.items():
        types &= pool.table.allocatable(resource) >= amount
    types &= pool.table.lowest_prices(like_it) < (1 - _WORTH_SAVING) * (snapshot.price(node) or 0.0)
    return next(iter(pool.table.cheapest_first(types, like_it).tolist()), None)


def _holds(
    node: ManagedNode, stays: list[Stay], planner: Planner, carefree: Planner, fleet: Fleet
) -> Iterator[tuple[Hold, Stay]]:
    if all(each.why in BY_POD for each in stays):
        if _is_little_used(node, planner) and planner.would_consolidate(node):
            yield from (("pod", each) for each in stays)
        return
    if len(stays) > 1 or stays[0].why not in (*_BY_PRICE, Why.NO_DESTINATION) or not _is_little_used(node, planner):
        return
    choosy = [pod for pod in fleet.residents(node.name).movable if has_preferences(pod.template)]
    if choosy and carefree.would_consolidate(node):
        yield from (("preference", Stay(stays[0].why, pod)) for pod in choosy[:1])
    elif stays[0].why is Why.NO_CHEAPER_NODE:
        if cheaper_outside_pool(node, planner) is not None:
            yield "price", stays[0]
    elif stays[0].why is not Why.NO_DESTINATION and planner.has_cheaper_type(node):
        yield "price", stays[0]


def _is_little_used(node: ManagedNode, planner: Planner) -> bool:
    state = planner.snapshot.live
    row = state.nodes.row_of[node.name]
    return all(
        state.free(name)[row] > (1 - _LITTLE_USED) * state.nodes.allocatable(name)[row] for name in ("cpu", "memory")
    )
