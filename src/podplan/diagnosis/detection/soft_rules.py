"""Finds why a soft rule did not hold, by judging the moment at which each pod was placed."""

from msgspec.structs import replace

from podplan.cluster.arrays import Mask
from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.diagnosis.causes.base import Link
from podplan.diagnosis.causes.placement.preferences import Preference
from podplan.diagnosis.causes.placement.soft_rule_no_room import detect_no_room
from podplan.diagnosis.causes.placement.soft_rule_outscored import detect_outscored
from podplan.diagnosis.remedies.edit_target import PodTarget
from podplan.diagnosis.scene import Scene
from podplan.objects.node import Node
from podplan.objects.times import parse_time
from podplan.simulation.judging.placement_quality import usable_nodes

_MOST_DECISIONS = 8


def why_preference_lost(
    preference: Preference, pod_ids: tuple[int, ...], target: PodTarget, scene: Scene
) -> list[Link]:
    """Judge the youngest decision of each cause. Where the rehearsal placed some of the pods, only those count."""
    pods, before = [scene.pod(each) for each in pod_ids[-_MOST_DECISIONS:]], scene.world.start.state.pods
    placed_here = [pod for pod in pods if not (pod.id < len(before) and (was := before[pod.id]) and was.node)]
    links: dict[str, Link] = {}
    for pod in reversed(placed_here or pods):
        state = scene.state_before(pod.id)
        if state and pod.node in state.nodes.row_of and (link := _judge(preference, pod, state, target, scene)):
            links.setdefault(link.cause.id, link)
            if not placed_here:
                break
    return list(links.values())


def _judge(preference: Preference, pod: LivePod, state: ClusterState, target: PodTarget, scene: Scene) -> Link | None:
    cost = preference.cost(state)
    own_cost = int(cost[state.nodes.row_of[pod.node]])
    usable = _usable(cost <= own_cost - preference.margin, pod, state, scene)
    honouring = [node for node in usable if not _joined_after(state.nodes[node], pod)]
    if usable and not honouring:
        # Neither the scores nor a lack of room are to blame: this is spread-domain-absent.
        return None
    if not honouring and not (own_cost and preference.kind == "anti-affinity"):
        return None
    assessment = scene.assess(replace(pod, node="", nominated=""), state)
    if pod.node not in assessment.scores:
        return None
    if feasible := [node for node in honouring if node in assessment.scores]:
        return detect_outscored(preference, pod, max(feasible, key=assessment.total), assessment, target)
    return detect_no_room(preference, pod, honouring, assessment, state, target, scene)


def _usable(among: Mask, pod: LivePod, state: ClusterState, scene: Scene) -> list[str]:
    """Return those of the nodes that the pod could use then, or can now."""
    profile = scene.profile_for(pod.template)
    then, now = (usable_nodes(pod.template, profile, each) for each in (state, scene.state))
    row_now = scene.state.nodes.row_of
    names = {row: state.nodes.objects[row].name for row in among.nonzero()[0].tolist()}
    return [name for row, name in names.items() if then[row] or (name in row_now and now[row_now[name]])]


def _joined_after(node: Node, pod: LivePod) -> bool:
    """Whether the node is younger than a pod that was found running.

    A reconstruction has today's nodes. A pod that a rehearsal placed saw only those that were there.
    """
    joined = node.metadata.creation_timestamp
    if not (joined and pod.found and pod.found.spec.node_name):
        return False
    return parse_time(joined) > pod.created
