"""Nodes that are full: of requests, of pods or of volumes."""

from typing import ClassVar, Literal

from msgspec.structs import replace

from podplan.diagnosis.causes.placement.blockage import Blockage, Obstacle
from podplan.diagnosis.causes.placement.owner import Owner
from podplan.diagnosis.model import Cause, Link, Remedy
from podplan.objects.edits import Edit
from podplan.objects.quantity import MIB, format_amount
from podplan.objects.requests import container_requests, container_total
from podplan.scheduler.assessment import assess
from podplan.scheduler.evidence import Shortfall, TooManyVolumes

# Smaller requests are multiples of these. Other resources, such as GPUs, cannot be haggled over.
_STEPS = {"cpu": 10, "memory": MIB, "ephemeral-storage": MIB}
_NODE_CRITICAL, _NODE_CRITICAL_PRIORITY = "system-node-critical", 2_000_001_000

RequestSource = Literal["containers", "limits", "init", "admission"]


class RequestsDoNotFit(Cause, frozen=True):
    id: ClassVar[str] = "requests-do-not-fit"

    # The node that comes closest, and what it lacks.
    node: str
    shortfalls: tuple[Shortfall, ...]
    nodes: int
    # These three are about the first shortfall. The most that one of these nodes has beside its daemons:
    largest_empty: int
    free_in_all: int
    source: RequestSource


class NodeSlotsExhausted(Cause, frozen=True):
    id: ClassVar[str] = "node-slots-exhausted"

    node: str
    limit: Shortfall | TooManyVolumes
    nodes: int
    has_room: bool


class DaemonSetNoRoom(Cause, frozen=True):
    id: ClassVar[str] = "daemonset-no-room"

    node: str
    shortfalls: tuple[Shortfall, ...]
    priority: int
    missing: int


class LowerRequests(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    # Resource, and the whole pod's request before and after.
    changes: tuple[tuple[str, int, int], ...]


class RaisePodLimit(Remedy, frozen=True):
    limit: int


class RaisePriority(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    priority_class: str
    victims: tuple[str, ...]


def requests_do_not_fit(blockage: Blockage, nodes: list[str]) -> list[Link]:
    state, owner, node = blockage.scene.state, blockage.owner, blockage.closest(nodes)
    shortfalls = tuple(each for each in blockage.evidence([node], Shortfall) if each.resource != "pods")
    resource, rows = shortfalls[0].resource, [state.nodes.row_of[each] for each in nodes]
    daemons = [
        sum(pod.template.demand.real.get(resource, 0) for pod in state.pods_on(each) if pod.is_daemon) for each in nodes
    ]
    cause = RequestsDoNotFit(
        node,
        shortfalls,
        len(nodes),
        largest_empty=int((state.nodes.allocatable(resource)[rows] - daemons).max()),
        free_in_all=int(state.free(resource)[rows].clip(0).sum()),
        source=_source(owner, shortfalls[0]),
        subject=owner.ref,
    )
    remedies = [*blockage.more_nodes, *_lower_requests(blockage, nodes, shortfalls, len(blockage.waiting))]
    return [Link(cause, owner.place(_largest_request(owner, resource)), remedies)]


def slots_exhausted(blockage: Blockage, nodes: list[str]) -> list[Link]:
    node = blockage.closest(nodes)
    limit = blockage.first(node, Obstacle.SLOTS).evidence
    assert isinstance(limit, Shortfall | TooManyVolumes)
    has_room = Obstacle.ROOM not in blockage.obstacles[node]
    remedies = list(blockage.more_nodes)
    if isinstance(limit, Shortfall):
        remedies.append(RaisePodLimit(limit.allocatable - limit.free + -(-len(blockage.waiting) // len(nodes))))
    cause = NodeSlotsExhausted(node, limit, len(nodes), has_room, subject=blockage.owner.ref)
    return [Link(cause, blockage.owner.place(), remedies)]


def daemon_has_no_room(blockage: Blockage, node: str) -> list[Link]:
    owner, shortfalls = blockage.owner, tuple(blockage.evidence([node], Shortfall))
    priority = blockage.pod.template.priority
    missing = len({pod.id for pod in blockage.waiting})
    cause = DaemonSetNoRoom(node, shortfalls, priority, missing, subject=owner.ref)
    remedies = [*_raise_priority(blockage), *_lower_requests(blockage, [node], shortfalls, 1)]
    return [Link(cause, owner.place(_largest_request(owner, shortfalls[0].resource)), remedies)]


def _raise_priority(blockage: Blockage) -> list[Remedy]:
    pod, scene, owner = blockage.pod, blockage.scene, blockage.owner
    spec = replace(pod.template.spec, priority=_NODE_CRITICAL_PRIORITY, preemption_policy=None)
    template = scene.state.catalog.template(pod.namespace, pod.template.labels, spec, pod.template.owner, pod.name)
    preemption = assess(replace(pod, template=template), scene.world.start.setup, scene.state.fork()).preemption
    if preemption is None:
        return []
    edits = owner.setting((), priorityClassName=_NODE_CRITICAL)
    return [RaisePriority(_NODE_CRITICAL, tuple(victim.key for victim in preemption.victims), edits=edits)]


def _source(owner: Owner, shortfall: Shortfall) -> RequestSource:
    resource, spec = shortfall.resource, owner.spec
    if spec.resources is None and container_total(spec, owner.release).get(resource, 0) < shortfall.needed:
        return "admission"
    if spec.init_containers and sum(container_requests(c).get(resource, 0) for c in spec.containers) < shortfall.needed:
        return "init"
    copied = any(resource in each.resources.limits.keys() - each.resources.requests for each in spec.containers)
    return "limits" if copied else "containers"


def _written_requests(owner: Owner, resource: str) -> dict[tuple[str, int], int]:
    """What each container of the user's file asks once it is admitted, by its path."""
    spec = owner.pod.template.spec
    admitted = {each.name: each for each in (*spec.containers, *spec.init_containers)}
    return {
        (field, position): container_requests(admitted.get(each.name, each)).get(resource, 0)
        for field, containers in (("containers", owner.spec.containers), ("initContainers", owner.spec.init_containers))
        for position, each in enumerate(containers)
    }


def _largest_request(owner: Owner, resource: str) -> tuple[str | int, ...]:
    requests = _written_requests(owner, resource)
    return (*max(requests, key=requests.__getitem__), "resources", "requests", resource) if requests else ()


def _lower_requests(
    blockage: Blockage, nodes: list[str], shortfalls: tuple[Shortfall, ...], waiting: int
) -> list[Remedy]:
    changes, edits = [], []
    for resource, needed in ((each.resource, each.needed) for each in shortfalls):
        fitting = _largest_fitting(blockage, nodes, resource, waiting) if resource in _STEPS else 0
        scaled = _scaled_requests(blockage.owner, resource, needed, fitting) if 0 < fitting < needed else None
        if scaled is None:
            return []
        changes.append((resource, needed, fitting))
        edits += scaled
    return [LowerRequests(tuple(changes), edits=tuple(edits))]


def _largest_fitting(blockage: Blockage, nodes: list[str], resource: str, waiting: int) -> int:
    """The largest request at which these nodes hold the waiting pods, and their siblings that are there."""
    state, step = blockage.scene.state, _STEPS[resource]
    room = {node: int(state.free(resource)[state.nodes.row_of[node]]) for node in nodes}
    siblings = [pod for pod in state.pods_of(blockage.pod.owner) if pod.owner and pod.node in room]
    for pod in siblings:
        room[pod.node] += pod.template.demand.real.get(resource, 0)
    low, high = 0, max(room.values()) // step
    while low < high:
        middle = (low + high + 1) // 2
        held = sum(max(each, 0) // (middle * step) for each in room.values())
        low, high = (middle, high) if held >= waiting + len(siblings) else (low, middle - 1)
    return low * step


def _scaled_requests(owner: Owner, resource: str, needed: int, fitting: int) -> list[Edit] | None:
    """All containers shrink in proportion. None if what the file does not set is too much on its own."""
    if owner.spec.resources and owner.release.pod_level_resources:
        return list(owner.edit(("resources", "requests", resource), format_amount(resource, fitting)))
    requests, step = _written_requests(owner, resource), _STEPS[resource]
    injected = max(0, needed - sum(requests.values()))
    edits: list[Edit] = []
    for path, request in requests.items():
        if request:
            smaller = request * (fitting - injected) // max(needed - injected, 1) // step * step
            if smaller <= 0:
                return None
            edits += owner.edit((*path, "resources", "requests", resource), format_amount(resource, smaller))
    return edits if any(requests.values()) else None
