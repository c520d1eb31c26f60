"""A pod finds room only by evicting pods of lower priority."""

from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.remedies.edit_target import POD_SPEC, editable, live_pods, location_in_pod_spec
from podplan.diagnosis.remedies.nodes import spare_nodes
from podplan.diagnosis.scene import Scene
from podplan.diagnosis.wording.phrases import agreeing, counted, named
from podplan.objects.admission import BUILT_IN_PRIORITIES
from podplan.objects.edits import Edit
from podplan.objects.meta import ObjectMeta
from podplan.objects.phrases import listed
from podplan.objects.policies import PriorityClass
from podplan.objects.refs import parse_ref
from podplan.simulation.symptoms import Symptom


class PreemptionEvicts(Cause, frozen=True):
    id = "preemption-evicts-workload"
    title = "A pod fits only by evicting others"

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

    def describe(self) -> str:
        own = f"{self.priority}{'' if self.has_class else ', no class'}"
        text = (
            f"{named(self.by)} (priority {self.by_priority}) fits only by evicting {counted(len(self.victims), 'pod')} "
            f"of {named(self.subject)} (priority {own}) from {listed(self.nodes)}"
        )
        text += f", against {listed(map(named, self.budgets_broken))}." if self.budgets_broken else "."
        if self.moved_to:
            text += f" Replacements go to {listed(self.moved_to)}."
        if self.pending:
            text += f" {counted(self.pending, 'replacement')} {agreeing(self.pending, 'stays', 'stay')} Pending."
        return text + " Nothing recreates it." * parse_ref(self.subject).is_pod


class RaisePriority(Remedy, frozen=True):
    harm = Harm.MINOR

    workload: str
    priority_class: str

    def describe(self) -> str:
        return f"Give {named(self.workload)} the PriorityClass {self.priority_class} too"


class NeverPreempt(Remedy, frozen=True):
    harm = Harm.MINOR

    workload: str
    priority_class: str

    def describe(self) -> str:
        return f"Give {named(self.workload)} a new PriorityClass, {self.priority_class}, with preemptionPolicy Never"


def detect_preemption(symptom: Symptom, scene: Scene) -> list[Link]:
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
    return [Link(cause, location_in_pod_spec(first, scene, "priorityClassName"), remedies)]
