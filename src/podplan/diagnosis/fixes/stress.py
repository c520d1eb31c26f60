"""A drain, a rollout and a zone loss on the cluster that a fix leaves, each compared with the same without it."""

import dataclasses
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from podplan.diagnosis.fixes.elsewhere import hosts_of
from podplan.diagnosis.fixes.model import Stage, StressKind, can_be_tried
from podplan.diagnosis.fixes.runner import Runner, is_large
from podplan.diagnosis.fixes.trouble import Baseline, Watch, judge_all, workload_of
from podplan.diagnosis.remedies.base import Remedy
from podplan.objects.node import Node
from podplan.objects.policies import PodDisruptionBudget
from podplan.objects.refs import parse_ref
from podplan.simulation.controllers.workload import WorkloadController
from podplan.simulation.engine.start import Start
from podplan.simulation.judging.outcome import Outcome
from podplan.simulation.operations.apply import Apply
from podplan.simulation.operations.base import Operation
from podplan.simulation.operations.drain import AS_PROVIDERS_DO
from podplan.simulation.operations.nodes import AddNodes, Cordon, Fail
from podplan.simulation.operations.workloads import NextRevision, Scale
from podplan.simulation.rehearsal import Rehearsal, Step
from podplan.simulation.symptoms import Symptom

SHARE, MOST_RUNS = 0.01, 6
_MOST_OF_A_KIND = 3
# A zone with more pods than this is not failed as a whole.
_LARGEST_ZONE = 600


class Stress(NamedTuple):
    stage: Stage
    rehearsal: Rehearsal

    @property
    def is_partial(self) -> bool:
        return len(self.rehearsal.steps) > 1


def result_of(rehearsal: Rehearsal, runner: Runner) -> Start:
    """Return the cluster with what the scenario leaves for good, and without what it takes away."""
    return runner.settle(rehearsal.start, _lasting(rehearsal) or [Apply(objects=())])


def _lasting(rehearsal: Rehearsal) -> list[Operation]:
    return [step.operation for step in rehearsal.steps if isinstance(step.operation, Apply | Scale | AddNodes)]


def stages_for(workloads: Sequence[str], start: Start, most: int = _MOST_OF_A_KIND) -> Iterator[Stage]:
    """Yield up to `most` drains and zone losses, where the workloads have most pods first."""
    nodes = start.state.nodes
    hosts = [node for node, _ in hosts_of(workloads, start).most_common()]
    hosts = hosts or [name for name in nodes.row_of if name not in start.dead][:1]
    for workload in [each for each in workloads if _can_roll(each, start)][:_MOST_OF_A_KIND]:
        yield Stage("rollout", (workload,))
    if len(nodes) > 1:
        yield from (Stage("drain", (node,)) for node in hosts[:most])
    if len({node.zone for node in nodes.objects} - {""}) > 1:
        zones = [zone for zone in dict.fromkeys(nodes[node].zone for node in hosts) if zone]
        yield from (Stage("zone loss", (zone,)) for zone in zones[:most])


def kinds_affected(remedies: Sequence[Remedy], start: Start) -> set[StressKind]:
    """Return the stresses that can go otherwise with these remedies. Only an eviction asks a budget."""
    # The flags of the user's own drain are no part of the cluster.
    lasting = [each for each in remedies if can_be_tried(replace(each, operation_fields={}))]
    refs = [ref for each in lasting for ref in (*(edit.ref for edit in each.edits), *(obj.ref for obj in each.created))]
    others = any(can_be_tried(replace(each, edits=(), created=())) for each in lasting)
    if lasting and is_large(start) and all(map(_only_adds_room, lasting)):
        return {"drain", "rollout"}
    if others or any(parse_ref(ref).qualified_kind != PodDisruptionBudget.kind_key for ref in refs):
        return {"drain", "rollout", "zone loss"}
    return {"drain"} if refs else set()


def _only_adds_room(remedy: Remedy) -> bool:
    """Whether it does no more than add nodes, or change the groups from which they come."""
    others = tuple(obj for obj in remedy.created if not isinstance(obj, Node))
    return not can_be_tried(replace(remedy, created=others, node_groups=()))


def breadth(remedies: Sequence[Remedy], start: Start) -> int:
    """Return how many nodes and zones to take away. On a large cluster one does, unless a pod's rules change."""
    edits = (edit for remedy in remedies for edit in remedy.edits)
    changes_rules = any("spec" in edit.path[1:] and edit.path[-1] != "image" for edit in edits)
    return _MOST_OF_A_KIND if changes_rules or not is_large(start) else 1


def stress_for(stage: Stage, workloads: Sequence[str], start: Start) -> Stress | None:
    """Return the rehearsal of a stress, or None if this cluster lacks what the stage is aimed at."""
    operations = _operations(stage, workloads, start)
    steps = tuple(map(Step, operations))
    return Stress(stage, Rehearsal(start, steps, (Watch(workloads=tuple(workloads)),), brief=True)) if steps else None


class Unfixed:
    """What each stress does without the fix. It is worked out only when a fix shows something to compare."""

    def __init__(self, rehearsal: Rehearsal, runner: Runner) -> None:
        self._rehearsal = rehearsal
        self._runner = runner
        self._known: dict[tuple[Stage, tuple[str, ...]], Baseline] = {}

    @cached_property
    def _start(self) -> Start:
        shared, lasting = self._runner.shared, _lasting(self._rehearsal)
        key = (self._rehearsal.start, *map(id, lasting))
        if key not in shared:
            # The entry holds the operations, so that no other object can get their ids.
            shared[key] = result_of(self._rehearsal, self._runner), lasting
        start: Start = shared[key][0]
        return start

    def suffers(self, symptom: Symptom, stage: Stage, workloads: Sequence[str]) -> bool:
        """Whether the symptom shows without the fix too, in this stress or in one aimed at where the pods then lie."""
        alike = (each for each in stages_for(workloads, self._start) if each.kind == stage.kind)
        # Those that have been run already come first, since any one will do.
        stages = sorted((stage, *alike), key=lambda each: not self._has_run(each, workloads))
        return any(self._baseline(each, tuple(workloads)).has_like(symptom) for each in stages)

    def is_down(self, symptom: Symptom) -> bool:
        """Whether the symptom's workload has no ready pod without the fix, so that nothing can be worse."""
        workload = workload_of(symptom)
        return workload is not None and not self._start.replica_counts(workload).ready

    def _baseline(self, stage: Stage, workloads: tuple[str, ...]) -> Baseline:
        if (stage, workloads) not in self._known:
            stress = stress_for(stage, workloads, self._start)
            outcomes = self._outcomes(stress) if stress else []
            baseline = Baseline(outcomes=outcomes)
            if untouched := tuple(name for name in workloads if not judge_all(outcomes, [name])):
                idle = Rehearsal(self._start, (Step(Apply(objects=())),), (Watch(workloads=untouched),))
                standing = next(self._runner.sample(idle, 0, 1)).symptoms
                baseline.note(each for each in standing if each.subject in untouched)
            self._known[stage, workloads] = baseline
        return self._known[stage, workloads]

    def _has_run(self, stage: Stage, workloads: Sequence[str]) -> bool:
        stress = stress_for(stage, workloads, self._start)
        return stress is not None and self._key(stress) in self._runner.shared

    def _key(self, stress: Stress) -> Hashable:
        return self._start, repr(stress.rehearsal.steps)

    def _outcomes(self, stress: Stress) -> list[Outcome]:
        """Run it with no workload watched, so that every problem can use the result."""
        shared, key = self._runner.shared, self._key(stress)
        if key not in shared:
            unwatched = dataclasses.replace(stress.rehearsal, expectations=())
            shared[key] = list(self._runner.sample(unwatched, 2 * SHARE, 2 * MOST_RUNS))
        outcomes: list[Outcome] = shared[key]
        return outcomes


def _operations(stage: Stage, workloads: Sequence[str], start: Start) -> list[Operation]:
    nodes, aim = start.state.nodes, stage.where[0]
    if stage.kind == "rollout":
        return [NextRevision(workload=aim)] if _can_roll(aim, start) else []
    if stage.kind == "drain":
        # Without `force`, any pod that lacks a controller would stop the drain before it has shown anything.
        return [replace(AS_PROVIDERS_DO, nodes=(aim,), force=True)] if aim in nodes.row_of else []
    members = [node.name for node in nodes.objects if node.zone == aim]
    if len(members) * len(start.state.pods) <= _LARGEST_ZONE * len(nodes):
        return [Fail(zone=aim)] if members else []
    own = tuple(node for node in hosts_of(workloads, start) if nodes[node].zone == aim)
    return [Cordon(zone=aim), Fail(nodes=own or tuple(members[:1]))]


def _can_roll(workload: str, start: Start) -> bool:
    controller = start.owners.controllers.get(workload)
    return isinstance(controller, WorkloadController) and controller.rolls_on_change
