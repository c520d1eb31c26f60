"""What a finished run could not know, and which of its symptoms rest on that."""

from msgspec.structs import replace

from podplan.cluster.live_pod import LivePod
from podplan.cluster.template import Template
from podplan.objects import labels
from podplan.objects.caveats import Unknown
from podplan.objects.meta import Kinds, find_condition
from podplan.objects.node import Node
from podplan.objects.pod import Container, Pod
from podplan.objects.policies import LimitRange, Namespace, PodDisruptionBudget, Service
from podplan.objects.refs import parse_ref
from podplan.objects.requests import container_requests
from podplan.objects.selectors import matches
from podplan.objects.workloads import SPREAD_OWNERS
from podplan.scheduler.blind_spots import CLAIMED_KINDS, kinds_read, unmodelled
from podplan.simulation.controllers.registry import controller_class
from podplan.simulation.controllers.workload import WorkloadController
from podplan.simulation.judging.field_unknowns import field_unknowns
from podplan.simulation.symptoms import DrainBlocked, Outage, PiledUp, PodsPending, RolloutStuck, Symptom
from podplan.simulation.world import World


class RunUnknowns:
    def __init__(self, world: World, symptoms: list[Symptom], *, whole_cluster: bool) -> None:
        self._world = world
        inventory = world.state.inventory
        self.kinds: Kinds = {Node, Pod, *world.kinds_read}
        self.unknowns: list[Unknown] = [*world.unknowns, *_stale_unknowns(world)]
        # The workloads whose Pending pods, and those whose placement, may not be what we found.
        self._room_in_doubt: set[str] = set()
        self._place_in_doubt: set[str] = set()
        for template, pod in world.queue.tried.items():
            if not whole_cluster and pod.found and world.state.pods[pod.id] == pod:
                continue  # It was Pending before and still is, which does not count.
            workload, kinds = world.owners.workload_of(pod), kinds_read(template, world.start.setup, world.state)
            if world.start.state.has_pods_of(pod.owner):
                kinds |= controller_class(pod.owner).kinds_behind(template)
            self.kinds |= kinds
            absent = {kind for kind in kinds if not world.start.facts.inventory.knows(kind)}
            if absent & CLAIMED_KINDS or Node in absent:
                self._room_in_doubt.add(workload)
            if absent & {Service, Pod, *SPREAD_OWNERS}:
                self._place_in_doubt.add(workload)
            if unknown := unmodelled(template, world.start.setup, world.state) or self._surprise(pod):
                self.unknowns.append(replace(unknown, subjects=(workload,)))
            self.unknowns += field_unknowns(pod, world)
        if world.queue.tried:
            self.unknowns += world.start.setup.unknowns
        self._note_custom_owners(symptoms)
        self.unknowns += [unknown for actor in world.actors for unknown in actor.unknowns(symptoms)]
        self._doubted = {subject for unknown in (*self.unknowns, *inventory.unknowns) for subject in unknown.subjects}

    def marked(self, symptom: Symptom) -> Symptom:
        subjects = {symptom.subject}
        if isinstance(symptom, DrainBlocked):
            subjects = {symptom.workload, symptom.budget or ""}
        partial = bool(self._world.state.inventory.partial)
        if isinstance(symptom, PiledUp):
            doubtful = partial or bool(self._world.start.setup.unknowns) or symptom.subject in self._place_in_doubt
        elif isinstance(symptom, Outage):
            # A budget might have held the last eviction back.
            evicted = symptom.last_event == "Evicted" and symptom.severity == "error"
            doubtful = evicted and not self._world.start.facts.inventory.knows(PodDisruptionBudget)
        else:
            needs_room = isinstance(symptom, PodsPending | RolloutStuck | DrainBlocked)
            all_sized = self._world.state.nodes.allocatable("cpu").all()
            doubtful = needs_room and (not all_sized or not subjects.isdisjoint(self._room_in_doubt))
        rests_on_subject = isinstance(symptom, PodsPending | RolloutStuck | DrainBlocked | PiledUp)
        if doubtful or (rests_on_subject and not subjects.isdisjoint(self._doubted)):
            return replace(symptom, doubtful=True)
        return symptom

    def _surprise(self, pod: LivePod) -> Unknown | None:
        world = self._world
        if pod.template.spec.scheduling_gates and world.state.release.scheduling_gates:
            return Unknown(
                "A scheduling gate holds the pod until some controller lifts it; that is not modelled.",
                id="scheduling-gate",
            )
        condition = pod.found and find_condition(pod.found.status.conditions, "PodScheduled")
        if condition and condition.reason == "Unschedulable" and not pod.nominated:
            before = world.start.state
            if world.start.setup.profile_for(pod.template).feasible(pod.template, before).any():
                return Unknown(
                    "The real scheduler found no node for a pod that fits here, so the input may lack something.",
                    remedy=f"podplan explain -n {pod.namespace} {pod.name}",
                    id="scheduler-disagrees",
                )
        return None

    def _note_custom_owners(self, symptoms: list[Symptom]) -> None:
        """An operator is taken to recreate its pod. That matters only where the replacement then fits nowhere."""
        world = self._world
        for symptom in symptoms:
            if not isinstance(symptom, PodsPending) or symptom.severity == "info":
                continue
            modelled = isinstance(world.owners.controllers.get(symptom.subject), WorkloadController)
            recreated = any((pod := world.state.pods[each]) and not pod.found for each in symptom.pod_ids)
            if recreated and not modelled and parse_ref(symptom.subject).is_custom:
                summary = "A copy of the lost pod fits nowhere, but its operator may do something else instead."
                self.unknowns.append(Unknown(summary, (symptom.subject,), id="operator-may-act"))


def _stale_unknowns(world: World) -> list[Unknown]:
    """Changes that a run makes to Namespaces and LimitRanges, where they do not reach the pods that they bear on."""
    if world.state.inventory is world.start.facts.inventory or not world.queue.tried:
        return []
    found = {
        "A Namespace gets labels that a namespaceSelector reads; its old labels were used.": _misread(world),
        "A LimitRange changes, but replacements were given the requests of the pods before them.": _defaulted(world),
    }
    return [
        Unknown(summary, tuple(dict.fromkeys(subjects)), id="change-not-followed")
        for summary, subjects in found.items()
        if subjects
    ]


def _misread(world: World) -> list[str]:
    """The workloads whose affinity terms select other namespaces than the catalog, which all runs share, says."""
    state, before = world.state, world.start.facts.inventory
    changes = [
        (state.catalog.namespace_labels(each.name), {"kubernetes.io/metadata.name": each.name} | each.metadata.labels)
        for each in state.inventory.all(Namespace)
        if each is not before.get(Namespace, each.name)
    ]
    if all(old == new for old, new in changes):
        return []

    def differs(pod: Template) -> bool:
        selectors = (scope.selector for term in pod.terms for scope in term.query.scopes if scope.selector)
        return any(matches(each, old) != matches(each, new) for each in selectors for old, new in changes)

    pods = {pod.template: pod for pod in state.all_pods() if pod.template.terms}
    return [world.owners.workload_of(pod) for template, pod in pods.items() if differs(template)]


def _defaulted(world: World) -> list[str]:
    """The workloads whose new pods copy requests that a LimitRange, changed since, may have given a live sibling."""
    changed = {
        old.namespace
        for old in world.start.facts.inventory.all(LimitRange)
        if (new := world.state.inventory.get(LimitRange, old.name, old.namespace)) is None or new.spec != old.spec
    }
    found = []
    for pod in world.queue.tried.values():
        controller = world.owners.controllers.get(pod.owner)
        if pod.namespace in changed and not pod.found and isinstance(controller, WorkloadController):
            blueprint = controller.blueprint
            unmarked = blueprint.sibling and labels.LIMIT_RANGER not in blueprint.sibling.annotations
            if unmarked and any(map(_takes_defaults, blueprint.written.spec.containers)):
                found.append(world.owners.workload_of(pod))
    return found


def _takes_defaults(container: Container) -> bool:
    return not {"cpu", "memory"} <= container_requests(container).keys()
