"""Soft rules that did not hold, judged at the moment when each pod was placed."""

from typing import ClassVar

from msgspec.structs import replace

from podplan.cluster.arrays import Mask
from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.diagnosis.causes.placement.more_nodes import node_like
from podplan.diagnosis.causes.placement.owner import Owner
from podplan.diagnosis.causes.placement.preferences import Preference, PreferenceKind
from podplan.diagnosis.model import Cause, Link, Remedy
from podplan.diagnosis.scene import Scene
from podplan.objects.node import Node
from podplan.objects.times import parse_time
from podplan.scheduler.assessment import Assessment
from podplan.scheduler.evidence import Rejection, Shortfall, distance
from podplan.simulation.judging.placement_quality import usable_nodes
from podplan.simulation.operations.workloads import Restart

_MOST_DECISIONS = 8
# Large enough that the resource scores feel each pod. Users are told to put in what the pod really uses.
_TRIAL_REQUESTS = {"cpu": "500m", "memory": "512Mi"}


class SoftRuleBroken(Cause, frozen=True):
    rule: PreferenceKind
    key: str
    pod: str
    node: str


class SoftRuleOutscored(SoftRuleBroken, frozen=True):
    id: ClassVar[str] = "soft-rule-outscored"

    # The best node that honours the rule.
    expected: str
    # Of `node` and of `expected`. If the second is higher, the input does not account for what happened.
    totals: tuple[int, int]
    # Each plugin that tells them apart, with the lead that it gives `node`, largest first.
    leads: tuple[tuple[str, int], ...]
    has_requests: bool


class SoftRuleNoRoom(SoftRuleBroken, frozen=True):
    id: ClassVar[str] = "soft-rule-no-room"

    # How many usable nodes would honour the rule, the one that comes closest, and why it refuses.
    nodes: int
    closest: str
    refusal: Rejection | None


class SetRequests(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    requests: tuple[tuple[str, str], ...]


class RestartWorkload(Remedy, frozen=True):
    workload: str


class FreeRoom(Remedy, frozen=True):
    node: str
    shortfall: Shortfall


def broken_preference(preference: Preference, pod_ids: tuple[int, ...], owner: Owner, scene: Scene) -> list[Link]:
    """The youngest decision of each cause. Where the rehearsal placed some of the pods, only those count."""
    pods, before = [scene.pod(each) for each in pod_ids[-_MOST_DECISIONS:]], scene.world.start.state.pods
    placed_here = [pod for pod in pods if not (pod.id < len(before) and (was := before[pod.id]) and was.node)]
    links: dict[str, Link] = {}
    for pod in reversed(placed_here or pods):
        state = scene.state_before(pod.id)
        if state and pod.node in state.nodes.row_of and (link := _judge(preference, pod, state, owner, scene)):
            links.setdefault(link.cause.id, link)
            if not placed_here:
                break
    return list(links.values())


def _judge(preference: Preference, pod: LivePod, state: ClusterState, owner: Owner, scene: Scene) -> Link | None:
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
        return _outscored(preference, pod, max(feasible, key=assessment.total), assessment, owner)
    closest = min(honouring, key=lambda node: distance(assessment.rejections[node]), default="")
    refusal = next((each for each in assessment.rejections.get(closest, []) if each.evidence), None)
    cause = SoftRuleNoRoom(
        preference.kind, preference.key, pod.name, pod.node, len(honouring), closest, refusal, subject=owner.ref
    )
    remedies = [node_like(state.nodes[closest or pod.node], scene)]
    if refusal and isinstance(refusal.evidence, Shortfall):
        remedies.append(FreeRoom(closest, refusal.evidence))
    return Link(cause, owner.place(preference.path), remedies + preference.harder)


def _usable(among: Mask, pod: LivePod, state: ClusterState, scene: Scene) -> list[str]:
    """Those that the pod could use then, or can now."""
    profile = scene.world.start.setup.profile_for(pod.template)
    then, now = (usable_nodes(pod.template, profile, each) for each in (state, scene.state))
    row_now = scene.state.nodes.row_of
    names = {row: state.nodes.objects[row].name for row in among.nonzero()[0].tolist()}
    return [name for row, name in names.items() if then[row] or (name in row_now and now[row_now[name]])]


def _joined_after(node: Node, pod: LivePod) -> bool:
    """A reconstruction has today's nodes. A pod that a rehearsal placed saw only those that were there."""
    joined = node.metadata.creation_timestamp
    if not (joined and pod.found and pod.found.spec.node_name):
        return False
    return parse_time(joined) > pod.created


def _restart(owner: Owner) -> list[Remedy]:
    if owner.editable and owner.ref.startswith(("Deployment/", "StatefulSet/")):
        return [RestartWorkload(owner.ref, operations=(Restart(workload=owner.ref),))]
    return [RestartWorkload(owner.ref)]


def _outscored(preference: Preference, pod: LivePod, expected: str, assessment: Assessment, owner: Owner) -> Link:
    ours, theirs = assessment.scores[pod.node], assessment.scores[expected]
    leads = sorted(((plugin, ours[plugin] - theirs[plugin]) for plugin in ours), key=lambda each: -each[1])
    totals = assessment.total(pod.node), assessment.total(expected)
    has_requests = any(pod.template.demand.real.get(resource) for resource in _TRIAL_REQUESTS)
    cause = SoftRuleOutscored(
        preference.kind,
        preference.key,
        pod.name,
        pod.node,
        expected,
        totals,
        tuple(each for each in leads if each[1]),
        has_requests,
        subject=owner.ref,
    )
    remedies = [*preference.harder, *preference.louder]
    if totals[0] < totals[1]:
        remedies = _restart(owner) + remedies
    if not has_requests:
        edits = owner.setting(("containers", 0, "resources", "requests"), **_TRIAL_REQUESTS)
        remedies.append(SetRequests(tuple(_TRIAL_REQUESTS.items()), edits=edits))
    return Link(cause, owner.place(preference.path), remedies)
