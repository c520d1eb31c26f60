"""A disruption that leaves a workload with no ready pod, for a while or for good."""

from typing import ClassVar, Literal

from podplan.diagnosis.causes.operations.drains import ForcedOut, GiveController
from podplan.diagnosis.causes.operations.owners import editable, operator_of, place_in
from podplan.diagnosis.causes.operations.preemption import why_preempted
from podplan.diagnosis.causes.operations.replicas import allow_one_down, protect, selector_value
from podplan.diagnosis.model import Cause, Link, Remedy
from podplan.diagnosis.scene import Scene
from podplan.objects import labels
from podplan.objects.edits import Edit
from podplan.objects.policies import PodDisruptionBudget
from podplan.objects.workloads import Deployment, Workload
from podplan.simulation.controllers.job import JobController
from podplan.simulation.kubernetes.eviction import pdb_status
from podplan.simulation.operations.drain import Drain
from podplan.simulation.operations.nodes import Fail
from podplan.simulation.operations.upgrade import Upgrade
from podplan.simulation.symptoms import LostForGood, Outage

Way = Literal["eviction", "bypass", "rollout", "deletion", "failure", "taint", "preemption"]
_WAYS: dict[str, Way] = {
    "Evicted": "eviction",
    "NodeNotReady": "failure",
    "TaintEvicted": "taint",
    "Preempted": "preemption",
}


class TakesAllReplicas(Cause, frozen=True):
    id: ClassVar[str] = "disruption-takes-all-replicas"

    way: Way
    replicas: int
    ready: int
    nodes: tuple[str, ...]
    # Set if several nodes share it.
    zone: str
    # For an eviction: the budget that allowed it, or else one that looks meant for the workload and selects no pod.
    lax_budget: str = ""
    idle_budget: str = ""


class NothingRecreates(Cause, frozen=True):
    id: ClassVar[str] = "disruption-takes-all-replicas"

    node: str
    # None for a pod without a controller.
    backoff_limit: int | None


class CorrectBudgetSelector(Remedy, frozen=True):
    budget: str
    workload: str


class SurgeBeforeStopping(Remedy, frozen=True):
    pass


class KeepToBudgets(Remedy, frozen=True):
    pass


class RaiseBackoffLimit(Remedy, frozen=True):
    job: str
    limit: int


def why_outage(symptom: Outage, scene: Scene) -> list[Link]:
    ref, way = symptom.subject, _way(symptom, scene)
    workload, nodes = scene.workload(ref), scene.world.availability.downtimes[ref].nodes
    start = scene.rehearsal.start
    tables = (start.state.nodes, scene.state.nodes)
    zones = {table[name].zone for table in tables for name in nodes if name in table.row_of}
    zone = zones.pop() if len(zones) == 1 and len(nodes) > 1 else ""
    pods = scene.world.owners.pods_of(ref, scene.state) or start.owners.pods_of(ref, start.state)
    covering = scene.world.evictions.covering(pods[0]) if pods else []
    lax = covering[0] if covering and way == "eviction" else None
    idle = _idle_budget(workload, scene) if workload and not covering and way == "eviction" else None
    replicas = 2 if symptom.replicas < 2 else 0
    place, remedies = place_in(workload, "spec", "replicas"), []
    if lax and not operator_of(lax):
        remedies = protect(ref, scene, replicas=replicas)
        remedies += [allow_one_down(lax, 2)] if lax.spec.max_unavailable != 1 else []
        place = place if replicas else place_in(lax, "spec")
    elif idle and workload:
        edit = Edit(idle.ref, ("spec", "selector"), selector_value(workload))
        remedies = [CorrectBudgetSelector(idle.ref, ref, edits=(edit,))]
        place = place_in(idle, "spec", "selector")
    if way == "eviction" and not lax:
        remedies += protect(ref, scene, replicas=replicas, budget=True)
    if way == "bypass":
        remedies.append(KeepToBudgets(operation_fields={"disable_eviction": False}))
    if way == "rollout" and isinstance(workload, Deployment) and editable(ref, scene):
        path = ("spec", "strategy", "rollingUpdate")
        edits = (Edit(ref, (*path, "maxUnavailable"), 0), Edit(ref, (*path, "maxSurge"), 1))
        remedies.append(SurgeBeforeStopping(edits=edits))
        place = place_in(workload, *path, "maxUnavailable")
    elif way in ("rollout", "deletion") and replicas:
        remedies += protect(ref, scene, replicas=replicas)
    elif way not in ("rollout", "deletion"):
        remedies += protect(ref, scene, replicas=replicas, spread_key=_key_to_spread_by(zone, scene))
    budgets = (lax.ref if lax else "", idle.ref if idle else "")
    cause = TakesAllReplicas(way, symptom.replicas, symptom.ready_before, nodes, zone, *budgets, subject=ref)
    return [Link(cause, place, remedies, why_preempted(symptom, scene) if way == "preemption" else [])]


def why_lost(symptom: LostForGood, scene: Scene) -> list[Link]:
    ref, owners = symptom.subject, scene.world.owners
    if preempted := why_preempted(symptom, scene):
        return preempted
    if ref in owners.bare:
        place = place_in(scene.rehearsal.start.state.inventory.find(ref))
        if _was_forced_out(ref, scene):
            return [Link(ForcedOut(symptom.node, subject=ref), place, [GiveController((ref,))])]
        return [Link(NothingRecreates(symptom.node, None, subject=ref), place, [GiveController((ref,))])]
    family = map(owners.controllers.get, owners.family(ref))
    job = next(each for each in family if isinstance(each, JobController) and each.gave_up_on is not None)
    limit, path = job.failures + job.workload.spec.parallelism, ("spec", "backoffLimit")
    remedy = RaiseBackoffLimit(ref, limit, edits=(Edit(ref, path, limit),) if editable(ref, scene) else ())
    cause = NothingRecreates(symptom.node, job.workload.spec.backoff_limit, subject=ref)
    return [Link(cause, place_in(job.workload, *path), [remedy])]


def _way(symptom: Outage, scene: Scene) -> Way:
    if symptom.last_event in _WAYS:
        return _WAYS[symptom.last_event]
    world = scene.world
    if symptom.node in world.lifecycle.lost:
        return "failure"
    bypassed = any(
        isinstance(step.operation, Drain) and step.operation.disable_eviction for step in scene.rehearsal.steps
    )
    if bypassed and any(event.event == "Cordoned" and event.node == symptom.node for event in world.timeline):
        return "bypass"
    rolled = getattr(world.owners.controllers.get(symptom.subject), "generation", 0)
    return "rollout" if rolled and symptom.last_event == "Deleted" else "deletion"


def _was_forced_out(pod: str, scene: Scene) -> bool:
    forced = any(isinstance(step.operation, Drain | Upgrade) and step.operation.force for step in scene.rehearsal.steps)
    timeline = scene.world.timeline
    cordoned = {event.node for event in timeline if event.event == "Cordoned"}
    return forced and any(
        e.subject == pod and e.event in ("Evicted", "Deleted") and e.node in cordoned for e in timeline
    )


def _key_to_spread_by(shared_zone: str, scene: Scene) -> str:
    zone_lost = any(isinstance(step.operation, Fail) and step.operation.zone for step in scene.rehearsal.steps)
    several_zones = len({node.zone for node in scene.state.nodes.objects} - {""}) > 1
    return labels.ZONE if zone_lost or (shared_zone and several_zones) else labels.HOSTNAME


def _idle_budget(workload: Workload, scene: Scene) -> PodDisruptionBudget | None:
    for budget in scene.state.inventory.all(PodDisruptionBudget):
        values = budget.spec.selector.match_labels.values() if budget.spec.selector else ()
        meant = budget.name.removesuffix("-pdb") == workload.name or workload.name in values
        if (
            meant
            and budget.namespace == workload.namespace
            and not pdb_status(budget, scene.state, scene.world.owners).pods
        ):
            return budget
    return None
