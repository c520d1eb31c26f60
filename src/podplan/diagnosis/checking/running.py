"""Runs trials, each as often as the size of the whole job allows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from podplan.cluster.arrays import Memo
from podplan.diagnosis.checking.trials import OF_A_WORKLOAD, OF_KARPENTER, Trial
from podplan.objects.caveats import Assumption, Unknown
from podplan.objects.meta import Kinds
from podplan.objects.workloads import Workload
from podplan.simulation.controllers.registry import controller_class
from podplan.simulation.engine.start import Start
from podplan.simulation.exploring.explorer import (
    ALWAYS_AFFORDED,
    Effort,
    Exploration,
    ObservedSymptom,
    Progress,
    explore,
)
from podplan.simulation.exploring.parallel import fan_out
from podplan.simulation.judging.outcome import Outcome
from podplan.simulation.operations.apply import Apply
from podplan.simulation.operations.scaling import Consolidate
from podplan.simulation.operations.workloads import Scale
from podplan.simulation.rehearsal import Rehearsal
from podplan.simulation.symptoms import Symptom

_MOST_RUNS, _MOST_STATES, _MOST_FOR_APPLY = 20, 40, 60
# The work that all trials' runs may take, and their searches again: a few seconds each.
_WORK = 50_000
_WORK_OF_A_RUN, _WORK_OF_A_POD = 20, 8
# Below this much work, starting processes costs more than it saves.
_WORTH_SHARING = 10_000
# With more trials than this, only the costliest keep their ends for the diagnosis. The others are replayed.
_MOST_TRIALS_KEPT = 500
# Each decision that is kept is a fork of the cluster.
_MOST_PODS_FOR_DECISIONS = 1000


class Base(NamedTuple):
    """A cluster that trials start from."""

    start: Start
    # The run of the apply that left it so.
    token: str = ""


class PlannedTrial(NamedTuple):
    base: Base
    trial: Trial


@dataclass
class TrialSummary:
    """What a trial's runs showed, small enough to send between processes."""

    observed_symptoms: list[ObservedSymptom]
    runs: int
    work: int
    kinds_read: Kinds
    unknowns: list[Unknown]
    assumptions: list[Assumption]
    # One run for each way in which it ends, for comparing a fix with. Empty if there is nothing to fix.
    outcomes: list[Outcome]
    # The ends of runs that showed a symptom, by token. They do not leave their process.
    worlds: Memo = field(default_factory=Memo)

    @classmethod
    def of(cls, exploration: Exploration) -> "TrialSummary":
        reported = [each for each in exploration.observed_symptoms if _is_reported(each.symptom, exploration)]
        return cls(
            reported,
            exploration.runs,
            exploration.worst.work,
            exploration.kinds_read,
            list(exploration.unknowns),
            list(exploration.assumptions),
            [replace(each, placement={}) for each in exploration.outcomes] if reported else [],
        )


@dataclass(eq=False)
class TrialResult:
    base: Base
    trial: Trial
    summary: TrialSummary

    @cached_property
    def rehearsal(self) -> Rehearsal:
        return self.trial.rehearsal(self.base.start)

    def replay(self, token: str) -> str:
        """Return the token that names the trial, its run, and the run of the apply before it."""
        return f"{self.trial.name}:{token}" + (f"@{self.base.token}" if self.base.token else "")


def effort_for(planned: Sequence[PlannedTrial], asked: Effort) -> Effort:
    """Choose the runs and the search of each trial, from the input alone and never from the machine."""
    work = max(1, sum(map(estimated_work, planned)))
    affordable = _WORK // work
    # A search's second state differs from its first only in the order of the run's first two tasks.
    effort = _or_default(asked, min(_MOST_RUNS, affordable), 1 if affordable == 2 else min(_MOST_STATES, affordable))
    is_default = asked.runs is None and asked.search is None
    return replace(effort, up_to=is_default and work * _MOST_RUNS > ALWAYS_AFFORDED)


def effort_for_apply(start: Start, apply: Apply, asked: Effort) -> Effort:
    """Choose the runs and the search of the apply: more than a trial's, since every trial starts from it."""
    workloads = (obj for obj in apply.objects if isinstance(obj, Workload))
    pods = sum(
        len(start.state.nodes) if controller_class(each.ref).one_pod_per_node else each.replicas for each in workloads
    )
    work = _WORK_OF_A_RUN + 2 * _WORK_OF_A_POD * pods + len(start.state.pods) // 500
    affordable = min(_MOST_FOR_APPLY, _WORK // work)
    return _or_default(asked, affordable, affordable)


def _or_default(asked: Effort, runs: int, search: int) -> Effort:
    return replace(asked, runs=asked.runs or max(1, runs), search=search if asked.search is None else asked.search)


def run_trials(
    planned: Sequence[PlannedTrial],
    effort: Effort,
    progress: Progress | None,
    doing: str,
    meanwhile: Callable[[], None] | None = None,
) -> list[TrialResult]:
    """`meanwhile` is done in this process, while any others begin with the trials."""
    works = list(map(estimated_work, planned))
    total, done = sum(works), 0
    work = total * ((effort.runs or 1) + (effort.search or 0))
    workers = 1 if isinstance(effort.workers, int) and work < _WORTH_SHARING else effort.workers
    shared, summaries = (planned, replace(effort, workers=1)), dict[int, TrialSummary]()
    # A worker cannot hand back the end of a run, so the one costly run of a zone loss would be made here again.
    kept = [index for index, each in enumerate(planned) if each.trial.kind == "zone-loss" and effort.runs == 1]
    dealt = [index for index in range(len(planned)) if index not in kept]

    def take(index: int, summary: TrialSummary) -> None:
        nonlocal done
        summaries[index], done = summary, done + works[index]
        if progress:
            progress(doing, done, total)

    def do_own_part() -> None:
        if meanwhile:
            meanwhile()
        for index in kept:
            take(index, _run(shared, index))

    for summary, index in zip(fan_out(_run, shared, dealt, workers, do_own_part), dealt, strict=True):
        take(index, summary)
    return [TrialResult(each.base, each.trial, summaries[index]) for index, each in enumerate(planned)]


def _run(shared: tuple[Sequence[PlannedTrial], Effort], index: int) -> TrialSummary:
    planned, effort = shared
    base, trial = planned[index]
    rehearsal = trial.rehearsal(base.start)
    if trial.kind in OF_KARPENTER:
        # A run of these moves a whole pool, so a search could vary only its first moments.
        effort = replace(effort, search=0)
        rehearsal = replace(rehearsal, keeps_decisions=len(base.start.state.pods) <= _MOST_PODS_FOR_DECISIONS)
    elif effort.up_to and effort.search == 1 and not _has_rivals(planned[index]):
        effort = replace(effort, search=0)
    exploration = explore(rehearsal, effort)
    summary = TrialSummary.of(exploration)
    if trial.kind in ("zone-loss", *OF_KARPENTER) or len(planned) <= _MOST_TRIALS_KEPT:
        shown = {each.token for each in summary.observed_symptoms}
        summary.worlds.update((token, world) for token, world in exploration.worlds.items() if token in shown)
    return summary


def estimated_work(planned: PlannedTrial) -> int:
    # A rollout or a scale-in stops as many pods as it starts.
    twice = planned.trial.kind in OF_A_WORKLOAD and planned.trial.kind != "scale-out"
    pods = _pods_placed(planned) * (2 if twice else 1)
    return _WORK_OF_A_RUN + _WORK_OF_A_POD * pods + len(planned.base.start.state.pods) // 500


def _has_rivals(planned: PlannedTrial) -> bool:
    """Whether a hostile run could end in an error: two unlike pods may want one place, and three like ones pile up."""
    return _pods_placed(planned) >= (3 if planned.trial.kind in OF_A_WORKLOAD else 2)


def _pods_placed(planned: PlannedTrial) -> int:
    start, trial = planned.base.start, planned.trial
    if trial.kind not in OF_A_WORKLOAD:
        return sum(len(start.state.pods_on(node)) for node in trial.nodes(start))
    first, ready = trial.operations[0], start.replica_counts(trial.target).ready
    peak = max(ready, first.replicas if isinstance(first, Scale) else 0)
    return peak - ready if trial.kind == "scale-out" else peak


def _is_reported(symptom: Symptom, exploration: Exploration) -> bool:
    rehearsal = exploration.rehearsal
    shrinks = rehearsal.judges_whole_cluster or any(isinstance(step.operation, Consolidate) for step in rehearsal.steps)
    return symptom.severity != "info" or (symptom.harmless and shrinks)
