"""Why a pod stays Pending: narrows the nodes to those that could matter, and names what blocks them."""

from collections.abc import Callable
from typing import ClassVar

from podplan.cluster.live_pod import LivePod
from podplan.diagnosis.causes.placement import claims, hard_rules, no_match, room, topology_labels, volumes
from podplan.diagnosis.causes.placement.blockage import Blockage, Obstacle
from podplan.diagnosis.model import Cause, Link
from podplan.diagnosis.scene import Scene
from podplan.scheduler.evidence import ClaimUnusable, Rejection, Shortfall
from podplan.scheduler.plugins.node_affinity import pinned_names
from podplan.simulation.addons.cluster_autoscaler.addon import autoscaler_of
from podplan.simulation.symptoms import PodsPending

# The pods of a StatefulSet or a DaemonSet can each wait for a reason of their own. This many are looked at.
_MOST_PODS = 6
# What a node is, as opposed to what runs on it.
_STANDING = (Obstacle.LABELS, Obstacle.TAINT, Obstacle.OUT_OF_USE)


class OtherBlocker(Cause, frozen=True):
    """An obstacle that has no cause of its own, such as a host port."""

    id: ClassVar[str] = "unexplained"

    node: str
    rejection: Rejection
    nodes: int


def pods_pending(symptom: PodsPending, scene: Scene) -> list[Link]:
    # The causes of operations chain to this module, so they cannot be imported before it.
    from podplan.diagnosis.causes.operations.rollouts import explains_pending

    if links := explains_pending(symptom, scene):
        return links
    distinct = {pod.template: pod for pod in map(scene.pod, symptom.pod_ids)}
    return [link for pod in list(distinct.values())[:_MOST_PODS] for link in why_pending(pod, scene)]


def why_pending(pod: LivePod, scene: Scene) -> list[Link]:
    """Empty if some node would take the pod."""
    links = _why_no_node(pod, scene)
    if not links or not autoscaler_of(scene.world.start.facts):
        return links
    from podplan.diagnosis.causes.autoscaling.waiting import with_autoscaler

    return with_autoscaler(pod, links, scene, _why_no_node)


def _why_no_node(pod: LivePod, scene: Scene) -> list[Link]:
    assessment = scene.assess(pod)
    if assessment.best:
        return []
    evident = {
        node: [each for each in found if each.evidence] or found for node, found in assessment.rejections.items()
    }
    blockage = Blockage(pod, scene, evident)
    pins = pinned_names(pod.template)
    nodes = [node for node in evident if pins is None or node in pins]
    if pod.is_daemon and not nodes:
        return []
    if pod.is_daemon and any(each.allocatable for each in blockage.evidence(nodes[:1], Shortfall)):
        return room.daemon_has_no_room(blockage, nodes[0]) + _name(blockage, nodes, {Obstacle.ROOM, Obstacle.SLOTS})
    inside = blockage.free_of(nodes or evident, Obstacle.VOLUME_ELSEWHERE)
    in_use = blockage.free_of(inside, Obstacle.OUT_OF_USE)
    if len(inside) < len(nodes or evident):
        return volumes.volume_ties(blockage, inside, _blockers(blockage, in_use) if in_use else [])
    return _blockers(blockage, inside)


def _blockers(blockage: Blockage, nodes: list[str]) -> list[Link]:
    nodes = _with_devices(blockage, nodes) or nodes
    if usable := blockage.free_of(nodes, *_STANDING):
        return _name(blockage, usable, set())
    nearest = _nearest(blockage, nodes)
    links = no_match.no_node_matches(blockage, nearest)
    if in_use := blockage.free_of(nearest, Obstacle.OUT_OF_USE):
        # What would stop the pod next, on every one of them. Skew cannot be told until the nodes count.
        everywhere = frozenset.intersection(*(blockage.obstacles[node] for node in in_use)) - {Obstacle.SKEW}
        return links + _name(blockage, in_use, set(Obstacle) - everywhere)
    return links + (claims.claim_cannot_bind(blockage, nodes) if blockage.evidence(nodes[:1], ClaimUnusable) else [])


def _with_devices(blockage: Blockage, nodes: list[str]) -> list[str]:
    """A node without any GPU could never take a pod that needs one."""
    if blockage.scene.state.nodes.everywhere.issuperset({"pods", *blockage.pod.template.demand.real}):
        return nodes
    return [node for node in nodes if all(each.allocatable for each in blockage.evidence([node], Shortfall))]


def _nearest(blockage: Blockage, nodes: list[str]) -> list[str]:
    """Those that fail on the least. One that matches but is out of use comes before one that never matched."""

    def failings(node: str) -> tuple[bool, ...]:
        return tuple(obstacle in blockage.obstacles[node] for obstacle in _STANDING)

    least = min(map(failings, nodes), default=None)
    return [node for node in nodes if failings(node) == least]


def _name(blockage: Blockage, nodes: list[str], passed_over: set[Obstacle]) -> list[Link]:
    """A node is left out if another has only some of its obstacles: whatever frees it frees the other first."""
    sets = {node: blockage.obstacles[node] - passed_over for node in nodes}
    distinct = set(sets.values())
    least = {each for each in distinct if not any(other < each for other in distinct)}
    blocked: dict[Obstacle, list[str]] = {each: [] for each in Obstacle}
    for node in (node for node in nodes if sets[node] in least):
        for obstacle in sets[node]:
            blocked[obstacle].append(node)
    found = {each: name(blockage, blocked[each]) for each, name in _NAMERS.items() if blocked[each]}
    if repelled := blocked[Obstacle.ANTI_AFFINITY]:
        closed = [node for node in nodes if Obstacle.ANTI_AFFINITY in sets[node]]
        everywhere = len(closed) == len(nodes)
        links = hard_rules.anti_affinity_blocks(blockage, closed if everywhere else repelled, everywhere=everywhere)
        found[Obstacle.ANTI_AFFINITY] = links
    for link in found.get(Obstacle.SKEW, []):
        assert isinstance(link.cause, hard_rules.SpreadCountsUnusableDomain)
        for obstacle in [each for each in found if each is not Obstacle.SKEW]:
            if any(hard_rules.lies_in_emptiest_domain(node, link.cause, blockage) for node in blocked[obstacle]):
                link.because += found.pop(obstacle)
    return [link for links in found.values() for link in links]


def _other_blocker(blockage: Blockage, nodes: list[str]) -> list[Link]:
    cause = OtherBlocker(nodes[0], blockage.first(nodes[0], Obstacle.OTHER), len(nodes), subject=blockage.owner.ref)
    return [Link(cause, blockage.owner.place(), [] if blockage.pod.is_daemon else list(blockage.more_nodes))]


_NAMERS: dict[Obstacle, Callable[[Blockage, list[str]], list[Link]]] = {
    Obstacle.CLAIM: claims.claim_cannot_bind,
    Obstacle.TOPOLOGY_KEY: topology_labels.label_excludes_nodes,
    Obstacle.NO_COMPANION: no_match.no_companion,
    Obstacle.ROOM: room.requests_do_not_fit,
    Obstacle.SLOTS: room.slots_exhausted,
    Obstacle.SKEW: hard_rules.spread_counts_unusable_domain,
    Obstacle.OTHER: _other_blocker,
}
