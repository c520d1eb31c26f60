"""Pods that the autoscaler will not evict, and so keep their nodes."""

from typing import ClassVar

from podplan.autoscaler.scale_down.evidence import Reason, Unremovable
from podplan.autoscaler.scale_down.rules.context import SAFE_TO_EVICT
from podplan.autoscaler.scale_down.rules.local_storage import SAFE_VOLUMES
from podplan.diagnosis.causes.autoscaling import levers
from podplan.diagnosis.causes.placement.owner import Owner
from podplan.diagnosis.model import Cause, Link, Remedy
from podplan.diagnosis.scene import Scene
from podplan.objects.edits import Edit
from podplan.objects.meta import ObjectMeta
from podplan.objects.pod import Pod
from podplan.objects.policies import BudgetSpec, PodDisruptionBudget
from podplan.objects.workloads import Workload
from podplan.simulation.addons.cluster_autoscaler.concerns import NodesKept

_FLAGS = {
    Reason.LOCAL_STORAGE: "--skip-nodes-with-local-storage=false",
    Reason.SYSTEM_POD: "--skip-nodes-with-system-pods=false",
}


class BlockedByPod(Cause, frozen=True):
    id: ClassVar[str] = "scale-down-blocked-by-pod"

    nodes: tuple[str, ...]
    # Those that nothing else holds.
    alone: tuple[str, ...]
    # Each with the volumes, budget or controller that it is about.
    reasons: tuple[tuple[Reason, tuple[str, ...]], ...]


class MarkEvictable(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    workload: str
    key: str
    value: str
    reason: Reason


class AddSystemBudget(Remedy, frozen=True):
    workload: str


class LoosenBudget(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    budget: str


class MoveByHand(Remedy, frozen=True):
    harm: ClassVar[int] = 2

    nodes: tuple[str, ...]


def blocked_by_pods(symptom: NodesKept, stays: list[Unremovable], scene: Scene) -> Link:
    first = stays[0].pod
    assert first is not None
    owner, by_reason = Owner.of(first, scene), {stay.reason: stay for stay in stays}
    reasons = tuple((reason, stay.subjects) for reason, stay in by_reason.items())
    remedies = [remedy for stay in by_reason.values() for remedy in _remedies(stay, owner, scene)]
    cause = BlockedByPod(symptom.nodes, symptom.alone, reasons, subject=symptom.subject)
    return Link(cause, owner.place(), remedies or [MoveByHand(symptom.nodes)])


def _remedies(stay: Unremovable, owner: Owner, scene: Scene) -> list[Remedy]:
    setup, reason = levers.setup_of(scene), stay.reason
    remedies: list[Remedy] = []
    if reason is Reason.BUDGET_SPENT:
        return [_loosened(ref) for ref in stay.subjects if scene.state.inventory.find(ref)]
    if reason is Reason.LOCAL_STORAGE and setup.release.listed_volumes_are_safe:
        listed = filter(None, (owner.pod.annotations.get(SAFE_VOLUMES), *stay.subjects))
        remedies.append(_marked(owner, SAFE_VOLUMES, ",".join(listed), reason))
    elif reason is Reason.SYSTEM_POD and isinstance(owner.written, Workload):
        remedies.append(AddSystemBudget(owner.ref, created=(_budget_for(owner.written, scene),)))
    elif reason not in (Reason.CONTROLLER_GONE, Reason.TOO_FEW_REPLICAS):
        remedies.append(_marked(owner, SAFE_TO_EVICT, "true", reason))
    group = setup.group_of(scene.state.nodes[owner.pod.node])
    if group and reason in _FLAGS:
        remedies += levers.set_flags("evict", [_FLAGS[reason]], group, scene)
    return remedies


def _marked(owner: Owner, key: str, value: str, reason: Reason) -> Remedy:
    edits: tuple[Edit, ...] = ()
    if isinstance(owner.written, Workload):
        edits = (Edit(owner.ref, ("spec", "template", "metadata", "annotations", key), value),)
    elif isinstance(owner.written, Pod) and not owner.pod.owner:
        edits = (Edit(owner.ref, ("metadata", "annotations", key), value),)
    return MarkEvictable(owner.ref, key, value, reason, edits=edits)


def _loosened(budget: str) -> Remedy:
    edits = (Edit(budget, ("spec", "minAvailable"), None), Edit(budget, ("spec", "maxUnavailable"), 1))
    return LoosenBudget(budget, edits=edits)


def _budget_for(workload: Workload, scene: Scene) -> PodDisruptionBudget:
    name = workload.name
    while scene.state.inventory.get(PodDisruptionBudget, name, workload.namespace):
        name += "-pdb"
    return PodDisruptionBudget(
        api_version=scene.state.release.budget_api,
        metadata=ObjectMeta(name=name, namespace=workload.namespace),
        spec=BudgetSpec(selector=workload.selector, max_unavailable=1),
    )
