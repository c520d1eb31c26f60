"""What Karpenter knows of each node that it owns: a NodeClaim and its Node as one record.

Upstream: controllers/state/statenode.go and controllers/nodeclaim/disruption/drift.go.
"""

import math
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from podplan.cluster.cloning import clone_node
from podplan.cluster.state import ClusterState
from podplan.karpenter.requirements import from_expressions, of_labels
from podplan.objects import labels
from podplan.objects.karpenter import (
    CAPACITY_TYPE,
    INITIALIZED,
    NODE_POOL,
    ON_DEMAND,
    POOL_HASH,
    POOL_HASH_VERSION,
    REGISTERED,
    TERMINATION_TIME,
    UNREGISTERED,
    NodeClaim,
    NodeClaimSpec,
    NodePool,
    NodeTemplateSpec,
    seconds_or_never,
)
from podplan.objects.meta import Condition, Labels, ObjectMeta, find_condition
from podplan.objects.node import Node, NodeSpec, NodeStatus
from podplan.objects.quantity import Amounts, amount, amounts
from podplan.objects.times import parse_time

DriftReason = Literal["template", "requirements", "node-class", "upgrade"]

# A claim that has no node after this many seconds is given up.
REGISTRATION_TIME = 900.0
_TAINTS_OF_A_BOOT = (
    labels.NOT_READY,
    labels.UNREACHABLE,
    "node.cloudprovider.kubernetes.io/uninitialized",
    UNREGISTERED,
)


class ManagedNode(Struct, frozen=True):
    # Of the Node, or of the NodeClaim until there is one.
    name: str
    pool: str
    # Those that it was launched with.
    labels: Labels
    capacity: Amounts
    created: float
    # Infinite if it never does.
    expires: float
    # Its terminationGracePeriod.
    grace: float | None
    # The node as it will be once it is initialised. None from then on.
    expected: Node | None = None
    # When a pod last came or went, or else when it was initialised.
    quiet_since: float = 0.0
    drift: DriftReason | None = None
    drifted_since: float = 0.0
    # It is on its way out, so it takes no pods and its own need a new place.
    leaving: bool = False
    # For one that was being deleted when the cluster was read: when its grace period ends, or infinite.
    deadline: float | None = None
    # Until then it is kept for pods that are meant for it.
    nominated_until: float = 0.0

    @property
    def initialised(self) -> bool:
        return self.expected is None

    @property
    def offering(self) -> tuple[str, str, str]:
        """Its instance type, zone and capacity type."""
        own = self.labels
        return own.get(labels.INSTANCE_TYPE, ""), own.get(labels.ZONE, ""), own.get(CAPACITY_TYPE, ON_DEMAND)


def managed_nodes(state: ClusterState, now: float) -> dict[str, ManagedNode]:
    """Read the nodes of the input's pools. Where the input lists no NodeClaims, each node stands for its own."""
    inventory, found = state.inventory, {}
    by_provider_id = {node.spec.provider_id: node for node in state.nodes.objects if node.spec.provider_id}
    pairs: list[tuple[NodeClaim, Node | None]] = []
    for claim in inventory.all(NodeClaim):
        named = state.nodes[claim.status.node_name] if claim.status.node_name in state.nodes.row_of else None
        pairs.append((claim, named or by_provider_id.get(claim.status.provider_id)))
    if not inventory.knows(NodeClaim):
        pools = (
            (node, inventory.get(NodePool, node.metadata.labels.get(NODE_POOL, ""))) for node in state.nodes.objects
        )
        pairs = [(_claim_behind(node, pool), node) for node, pool in pools if pool]
    last = len(state.nodes)
    for claim, node in sorted(pairs, key=lambda pair: state.nodes.row_of[pair[1].name] if pair[1] else last):
        pool = inventory.get(NodePool, claim.pool or (node.metadata.labels.get(NODE_POOL, "") if node else ""))
        if pool and (node or _is_booting(claim, now)):
            managed = _read(claim, node, pool, now)
            found[managed.name] = managed
    return found


def launched(node: Node, pool: NodePool, now: float) -> ManagedNode:
    """Return the record of a node that has just been asked for."""
    return _new(node.name, pool.name, node.metadata.labels, node, pool.spec.template.spec, now, expected=node)


def fails_requirements(own: Labels, pool: NodePool) -> bool:
    return of_labels(own).conflict(from_expressions(pool.spec.template.spec.requirements)) is not None


def template_differs(old: NodePool, new: NodePool) -> bool:
    """Whether the hash of the template changes. It covers all but the requirements, and no order."""

    def hashed(pool: NodePool) -> object:
        spec = pool.spec.template.spec
        durations = (seconds_or_never(spec.expire_after), seconds_or_never(spec.termination_grace_period))
        return pool.spec.template.metadata, set(spec.taints), set(spec.startup_taints), spec.node_class_ref, durations

    return hashed(old) != hashed(new)


def _new(
    name: str, pool: str, own: Labels, sized: Node, spec: NodeTemplateSpec, created: float, expected: Node | None
) -> ManagedNode:
    lifetime = seconds_or_never(spec.expire_after)
    return ManagedNode(
        name,
        pool,
        own,
        capacity=amounts(sized.status.capacity or sized.allocatable),
        created=created,
        expires=math.inf if lifetime is None else created + lifetime,
        grace=seconds_or_never(spec.termination_grace_period),
        expected=expected,
    )


def _read(claim: NodeClaim, node: Node | None, pool: NodePool, now: float) -> ManagedNode:
    created = parse_time(claim.metadata.creation_timestamp) if claim.metadata.creation_timestamp else now
    expected = None if node and _is_initialised(claim, node) else _once_initialised(claim, node)
    sized = expected or node
    assert sized is not None
    own = sized.metadata.labels | claim.metadata.labels
    managed = _new(sized.name, pool.name, own, sized, claim.spec, created, expected)
    last_event = claim.status.last_pod_event_time
    drift = _drift(claim, own, pool)
    deleted = claim.metadata.deletion_timestamp or (node and node.metadata.deletion_timestamp)
    return replace(
        managed,
        quiet_since=parse_time(last_event) if last_event else _since(claim, "Initialized", created),
        drift=drift,
        drifted_since=_since(claim, "Drifted", now),
        leaving=bool(deleted),
        deadline=_deadline(claim, parse_time(deleted), managed.grace) if deleted else None,
    )


def _claim_behind(node: Node, pool: NodePool) -> NodeClaim:
    spec = pool.spec.template.spec
    inherited = NodeClaimSpec(**{name: getattr(spec, name) for name in spec.__struct_fields__})
    return NodeClaim(metadata=replace(node.metadata, annotations={}), spec=inherited)


def _is_booting(claim: NodeClaim, now: float) -> bool:
    created = claim.metadata.creation_timestamp
    is_young = created is None or now - parse_time(created) < REGISTRATION_TIME
    is_awaited = not (claim.holds("Registered") or claim.metadata.deletion_timestamp)
    return is_young and is_awaited and bool(claim.status.allocatable)


def _is_initialised(claim: NodeClaim, node: Node) -> bool:
    """A node that was written by hand says nothing either way, and counts as initialised."""
    own = node.metadata.labels
    if own.get(INITIALIZED) == "true" or claim.holds("Initialized"):
        return True
    return REGISTERED not in own and find_condition(claim.status.conditions, "Initialized") is None


def _once_initialised(claim: NodeClaim, node: Node | None) -> Node:
    promised = claim.status
    if node is None:
        status = NodeStatus(capacity=promised.capacity, allocatable=promised.allocatable)
        model = Node(
            "v1", ObjectMeta(labels=claim.metadata.labels), spec=NodeSpec(taints=claim.spec.taints), status=status
        )
        return clone_node(model, claim.name)
    starting = {(taint.key, taint.effect) for taint in claim.spec.startup_taints}
    taints = [t for t in node.spec.taints if t.key not in _TAINTS_OF_A_BOOT and (t.key, t.effect) not in starting]
    missing = {name: q for name, q in promised.allocatable.items() if not amount(name, node.allocatable.get(name, 0))}
    status = replace(
        node.status,
        capacity=(node.status.capacity or node.allocatable) | missing,
        allocatable=node.allocatable | missing,
        conditions=(Condition("Ready", "True"),),
    )
    return replace(node, spec=replace(node.spec, taints=tuple(taints)), status=status)


def _drift(claim: NodeClaim, own: Labels, pool: NodePool) -> DriftReason | None:
    ours, theirs = claim.metadata.annotations, pool.metadata.annotations
    comparable = all(POOL_HASH in each for each in (ours, theirs))
    if (
        comparable
        and ours.get(POOL_HASH_VERSION) == theirs.get(POOL_HASH_VERSION)
        and ours[POOL_HASH] != theirs[POOL_HASH]
    ):
        return "template"
    # A label that the input leaves out says nothing: a real claim has every label that its pool asks about.
    requirements = pool.spec.template.spec.requirements
    if of_labels(own).conflict(from_expressions(each for each in requirements if each.key in own)):
        return "requirements"
    condition = find_condition(claim.status.conditions, "Drifted")
    if condition is None or condition.status != "True":
        return None
    known: dict[str, DriftReason] = {"NodePoolDrifted": "template", "RequirementsDrifted": "requirements"}
    return known.get(condition.reason, "node-class")


def _since(claim: NodeClaim, condition_type: str, default: float) -> float:
    condition = find_condition(claim.status.conditions, condition_type)
    time = condition.last_transition_time if condition and condition.status == "True" else None
    return parse_time(time) if time else default


def _deadline(claim: NodeClaim, deleted: float, grace: float | None) -> float:
    if stated := claim.metadata.annotations.get(TERMINATION_TIME):
        return parse_time(stated)
    return math.inf if grace is None else deleted + grace
