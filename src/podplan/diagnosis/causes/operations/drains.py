"""Why kubectl refuses a drain, or waits for ever on a budget that could allow it."""

from typing import Any, ClassVar

from podplan.cluster.live_pod import LivePod
from podplan.diagnosis.causes.operations.budgets import budget_faults, limit_of
from podplan.diagnosis.causes.operations.owners import operator_of, place_in, place_in_pod_spec
from podplan.diagnosis.causes.operations.refusals import refusals_of
from podplan.diagnosis.causes.operations.spare_nodes import spare_nodes
from podplan.diagnosis.causes.operations.terminating import why_still_there
from podplan.diagnosis.causes.operations.waiting import why_unready
from podplan.diagnosis.model import Cause, Link, Remedy
from podplan.diagnosis.scene import Scene
from podplan.objects.edits import Edit
from podplan.objects.policies import PodDisruptionBudget
from podplan.simulation.kubernetes.eviction import PdbStatus, pdb_status
from podplan.simulation.operations.drain import Drain
from podplan.simulation.operations.upgrade import Upgrade
from podplan.simulation.symptoms import DrainBlocked, DrainRefused

_FIELDS = {
    "--ignore-daemonsets": "ignore_daemonsets",
    "--delete-emptydir-data": "delete_emptydir_data",
    "--force": "force",
}


class DrainRefusesPods(Cause, frozen=True):
    id: ClassVar[str] = "drain-refuses-pod"

    # Each missing flag, with the pods that need it.
    needs: tuple[tuple[str, tuple[str, ...]], ...]


class ForcedOut(Cause, frozen=True):
    id: ClassVar[str] = "drain-refuses-pod"

    node: str


class ReplacementPending(Cause, frozen=True):
    id: ClassVar[str] = "drain-replacement-pending"

    budget: str
    # "" if it is never created.
    replacement: str
    healthy: int
    needed: int


class HeldByUnhealthyPods(Cause, frozen=True):
    id: ClassVar[str] = "pdb-held-by-unhealthy-pods"

    healthy: int
    needed: int
    # Each pod with its node, which is "" while it is Pending.
    unhealthy: tuple[tuple[str, str], ...]
    # For how many seconds the first of them has been so.
    seconds: float


class AddDrainFlags(Remedy, frozen=True):
    flags: tuple[str, ...]


class AddLossyDrainFlags(AddDrainFlags, frozen=True):
    harm: ClassVar[int] = 3


class GiveController(Remedy, frozen=True):
    pods: tuple[str, ...]


class SurgeFirst(Remedy, frozen=True):
    harm: ClassVar[int] = 1


class RepairPods(Remedy, frozen=True):
    pods: tuple[str, ...]


class AlwaysAllowUnhealthy(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    budget: str


class BypassBudgets(Remedy, frozen=True):
    harm: ClassVar[int] = 2


def why_refused(symptom: DrainRefused, scene: Scene) -> list[Link]:
    by_flag = {flag: tuple(pod for needed, pod in symptom.needs if needed == flag) for flag in _FIELDS}
    needs = {flag: pods for flag, pods in by_flag.items() if pods}
    kind = AddDrainFlags if list(needs) == ["--ignore-daemonsets"] else AddLossyDrainFlags
    remedies: list[Remedy] = [kind(tuple(needs), operation_fields={_FIELDS[flag]: True for flag in needs})]
    if "--force" in needs:
        remedies.insert(0, GiveController(needs["--force"]))
    flag, pods = list(needs.items())[-1]
    there = scene.state.pods_on(symptom.subject.removeprefix("Node/"))
    pod, place = next((each for each in there if each.ref == pods[0]), None), None
    if pod and flag == "--delete-emptydir-data":
        place = place_in_pod_spec(pod, scene, "volumes")
    elif pod and flag == "--force":
        place = place_in(pod.found)
    return [Link(DrainRefusesPods(tuple(needs.items()), subject=symptom.subject), place, remedies)]


def why_blocked(symptom: DrainBlocked, scene: Scene) -> list[Link]:
    pod = scene.state.pods[symptom.pod_id]
    if pod is None:
        return []
    budget = scene.state.inventory.find(symptom.budget or "")
    if not isinstance(budget, PodDisruptionBudget):
        return why_still_there(pod, scene, by_drain=True)
    return why_spent(budget, pod, scene)


def why_spent(budget: PodDisruptionBudget, held: LivePod, scene: Scene) -> list[Link]:
    """Why the budget does not let this pod go."""
    found = pdb_status(budget, scene.state, scene.world.owners)
    if found.allowed:
        return []
    if faults := budget_faults(budget, scene):
        return faults
    down = [pod for pod in found.pods if not pod.ready or pod.terminating]
    since_eviction = _subjects_since_first_eviction(scene)
    stranded = [pod for pod in down if not pod.node and ("Created", pod.ref) in since_eviction]
    links = [
        _replacement(budget, found, scene.workload_of(pod), pod.ref, why_unready(pod, scene), scene)
        for pod in stranded[:1]
    ]
    refused: list[Link] = []
    for workload in dict.fromkeys(map(scene.workload_of, found.pods)):
        refusals = refusals_of(workload, scene)
        if refusals and any(("FailedCreate", ref) in since_eviction for ref in scene.world.owners.family(workload)):
            links.append(_replacement(budget, found, workload, "", refusals, scene))
        else:
            refused += refusals
    unhealthy = [pod for pod in down if pod not in stranded]
    if unhealthy or refused:
        links.append(_unhealthy(budget, found, unhealthy, held, scene))
        links[-1].because += refused
    return links


def _subjects_since_first_eviction(scene: Scene) -> set[tuple[str, str]]:
    timeline = scene.world.timeline
    first = next((index for index, event in enumerate(timeline) if event.event == "Evicted"), len(timeline))
    return {(event.event, event.subject) for event in timeline[first:]}


def _replacement(
    budget: PodDisruptionBudget, found: PdbStatus, workload: str, pod: str, because: list[Link], scene: Scene
) -> Link:
    cause = ReplacementPending(budget.ref, pod, found.healthy, found.desired, subject=workload)
    return Link(cause, place_in(budget, "spec", limit_of(budget)[0]), _surge(scene) if pod else [], because)


def _surge(scene: Scene) -> list[Remedy]:
    """Fresh nodes in place of the first that was emptied, and of all that are."""
    operations = [step.operation for step in scene.rehearsal.steps]
    if any(isinstance(each, Upgrade) and each.max_surge in (0, "0%") for each in operations):
        return [SurgeFirst(operation_fields={"max_surge": 1, "max_unavailable": 0})]
    cordoned = [event.node for event in scene.world.timeline if event.event == "Cordoned"]
    fields: dict[str, Any] = {}
    drains = [each for each in operations if isinstance(each, Drain)]
    if len(drains) == 1 and not drains[0].nodes:
        # The copies would match the drain's selector too.
        fields["nodes"] = tuple(cordoned)
    return spare_nodes(cordoned[:1], scene, fields) + (spare_nodes(cordoned, scene, fields) if cordoned[1:] else [])


def _unhealthy(budget: PodDisruptionBudget, found: PdbStatus, pods: list[LivePod], held: LivePod, scene: Scene) -> Link:
    now = scene.world.clock.now
    first = pods[0] if pods else None
    since = (first.terminating_since if first.terminating else first.ready_since or first.created) if first else now
    cause = HeldByUnhealthyPods(
        found.healthy,
        found.desired,
        tuple((pod.ref, pod.node) for pod in pods),
        max(0.0, scene.rehearsal.start.now - since) if since else 0.0,
        subject=budget.ref,
    )
    remedies: list[Remedy] = [RepairPods(tuple(pod.ref for pod in pods))] if pods else []
    allows_already = budget.spec.unhealthy_pod_eviction_policy == "AlwaysAllow"
    can_allow = scene.state.release.unhealthy_pod_eviction_policy and not allows_already and not operator_of(budget)
    if can_allow and any(pod.node and not pod.terminating for pod in pods):
        edit = Edit(budget.ref, ("spec", "unhealthyPodEvictionPolicy"), "AlwaysAllow")
        remedies.insert(1 if held.ready else 0, AlwaysAllowUnhealthy(budget.ref, edits=(edit,)))
    if any(isinstance(step.operation, Drain) for step in scene.rehearsal.steps):
        remedies.append(BypassBudgets(operation_fields={"disable_eviction": True}))
    alike = {(pod.template, bool(pod.node), pod.terminating): pod for pod in reversed(pods)}
    because = [link for pod in list(alike.values())[:5] for link in why_unready(pod, scene)]
    return Link(cause, place_in(budget, "spec", limit_of(budget)[0]), remedies, because)
