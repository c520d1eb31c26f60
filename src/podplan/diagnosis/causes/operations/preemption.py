"""A pod that finds room only by evicting pods of lower priority."""

from typing import ClassVar

from podplan.diagnosis.causes.operations.owners import POD_SPEC, editable, live_pods, place_in_pod_spec
from podplan.diagnosis.causes.operations.spare_nodes import spare_nodes
from podplan.diagnosis.model import Cause, Link, Remedy
from podplan.diagnosis.scene import Scene
from podplan.objects.admission import BUILT_IN_PRIORITIES
from podplan.objects.edits import Edit
from podplan.objects.meta import ObjectMeta
from podplan.objects.policies import PriorityClass
from podplan.simulation.symptoms import Symptom


class PreemptionEvicts(Cause, frozen=True):
    id: ClassVar[str] = "preemption-evicts-workload"

    by: str
    by_priority: int
    priority: int
    # Whether the victims name a PriorityClass.
    has_class: bool
    victims: tuple[str, ...]
    nodes: tuple[str, ...]
    budgets_broken: tuple[str, ...]
    # What became of their replacements.
    moved_to: tuple[str, ...]
    pending: int


class RaisePriority(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    workload: str
    priority_class: str


class NeverPreempt(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    workload: str
    priority_class: str


def why_preempted(symptom: Symptom, scene: Scene) -> list[Link]:
    ref, world = symptom.subject, scene.world
    hits = [
        (pod, victim, position < preemption.violations)
        for pod, preemption in world.queue.preemptions
        for position, victim in enumerate(preemption.victims)
        if scene.workload_of(victim) == ref
    ]
    if not hits:
        return []
    pod, first, _ = hits[0]
    by, nodes = scene.workload_of(pod), list(dict.fromkeys(victim.node for _, victim, _ in hits))
    broken = (budget.ref for _, victim, breaks in hits if breaks for budget in world.evictions.covering(victim))
    successors = [each for each in live_pods(ref, scene) if each.id > pod.id and not each.found]
    cause = PreemptionEvicts(
        by,
        pod.template.priority,
        first.template.priority,
        bool(first.template.spec.priority_class_name),
        tuple(victim.ref for _, victim, _ in hits),
        tuple(nodes),
        tuple(dict.fromkeys(broken)),
        tuple(dict.fromkeys(each.node for each in successors if each.node)),
        sum(not each.node for each in successors),
        subject=ref,
    )
    remedies = [] if pod.is_daemon else spare_nodes(nodes, scene)
    name, field = pod.template.spec.priority_class_name, (*POD_SPEC, "priorityClassName")
    if name and name not in BUILT_IN_PRIORITIES:
        if editable(ref, scene):
            remedies.append(RaisePriority(ref, name, edits=(Edit(ref, field, name),)))
        if editable(by, scene):
            # A class's preemptionPolicy cannot be changed, so it takes a new class.
            metadata = ObjectMeta(name=f"{name}-no-preemption")
            patient = PriorityClass(
                "scheduling.k8s.io/v1", metadata, value=pod.template.priority, preemption_policy="Never"
            )
            remedies.append(NeverPreempt(by, patient.name, edits=(Edit(by, field, patient.name),), created=(patient,)))
    return [Link(cause, place_in_pod_spec(first, scene, "priorityClassName"), remedies)]
