"""A whole check: of the cluster itself, or of what an apply changes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from podplan.diagnosis.checking.comparing import worse_than
from podplan.diagnosis.checking.gathering import Gathered, gather, latent_links
from podplan.diagnosis.checking.placements import bases_after
from podplan.diagnosis.checking.reach import Reach
from podplan.diagnosis.checking.relevance import TrialSymptom, relevant_symptoms
from podplan.diagnosis.checking.running import (
    Base,
    PlannedTrial,
    TrialResult,
    TrialSummary,
    effort_for,
    effort_for_apply,
    run_trials,
)
from podplan.diagnosis.checking.trials import OF_A_WORKLOAD, Trial, trials_for
from podplan.objects.errors import InputError
from podplan.simulation.engine.start import Start
from podplan.simulation.exploring.explorer import Effort, Exploration, Progress, explore
from podplan.simulation.operations.apply import Apply
from podplan.simulation.rehearsal import Rehearsal, settled


@dataclass
class Survey:
    # After an apply, the likeliest placement comes first.
    bases: list[Base]
    # The cluster as it stands, or the apply; then the trials.
    tried: list[TrialResult]
    effort: Effort
    occurrences: list[TrialSymptom]
    gathered: Gathered
    # The rest is for an apply: the workloads that it touches, and the trials that it cannot affect.
    touched: set[str] | None = None
    skipped: list[Trial] = field(default_factory=list)
    every_shape: bool = True


def survey_cluster(start: Start, asked: Effort, progress: Progress | None = None) -> Survey:
    base = Base(start)
    now, _ = _first(base, Trial("now"), asked, progress)
    planned = [PlannedTrial(base, trial) for trial in trials_for(start)]
    effort = effort_for(planned, asked)
    tried = run_trials(planned, effort, progress, "Trying drains, losses and rollouts")
    shown = relevant_symptoms([now, *tried])
    return Survey([base], [now, *tried], effort, shown, gather(shown, latent_links(start), 1, progress))


def survey_change(start: Start, apply: Apply, asked: Effort, progress: Progress | None = None) -> Survey:
    by_placement = replace(effort_for_apply(start, apply, asked), group_by="placement")
    applied, exploration = _first(Base(start), Trial("apply", operations=(apply,)), by_placement, progress)
    bases, every_shape = bases_after(exploration)
    reaches = [Reach(start, base.start, apply) for base in bases]
    planned, skipped = [], []
    for base, reach in zip(bases, reaches, strict=True):
        for trial in trials_for(base.start):
            if reach.affects(trial, base.start):
                planned.append(PlannedTrial(base, trial))
            elif base is bases[0]:
                skipped.append(trial)
    effort = effort_for(planned, asked)
    tried = run_trials(planned, effort, progress, "Trying drains, losses and rollouts")
    shown = relevant_symptoms([applied, *tried])
    after = gather(shown, latent_links(bases[0].start), len(bases), progress)
    moved = {workload for reach in reaches for workload in reach.moved}
    before = _before(start, shown, effort, progress) if after.findings else Gathered([], {})
    touched = moved | {obj.ref for obj in apply.objects}
    worse = worse_than(before, after, moved)
    return Survey(bases, [applied, *tried], effort, shown, worse, touched, skipped, every_shape)


def rehearsal_named(replay: str, start: Start, apply: Apply | None) -> tuple[Rehearsal, str]:
    """Return the trial that a finding's `replay` names, and the token of its run."""
    named, _, base = replay.partition("@")
    name, _, token = named.rpartition(":")
    first = Trial("apply", operations=(apply,)) if apply else Trial("now")
    if name == first.name and not base:
        return first.rehearsal(start), token
    if bool(base) == bool(apply):
        start = settled(start, first.operations, base) if base else start
        for trial in trials_for(start):
            if trial.name == name:
                return trial.rehearsal(start), token
    raise InputError(f"--replay: {replay!r} is not a token that `check` prints for this input")


def _first(base: Base, trial: Trial, effort: Effort, progress: Progress | None) -> tuple[TrialResult, Exploration]:
    exploration = explore(trial.rehearsal(base.start), effort, progress)
    return TrialResult(base, trial, TrialSummary.of(exploration)), exploration


def _before(start: Start, after: Sequence[TrialSymptom], effort: Effort, progress: Progress | None) -> Gathered:
    """Check the cluster before the apply, in only those trials that the comparison needs."""
    troubled = {each.tried.trial.name for each in after} | {each.tried.trial.kind for each in after}
    trials = [t for t in trials_for(start) if (t.name if t.kind in OF_A_WORKLOAD else t.kind) in troubled]
    base = Base(start)
    planned = [PlannedTrial(base, trial) for trial in trials]
    tried = run_trials(planned, effort, progress, "Trying the same before the change")
    workloads = {name for each in after for name in each.workloads}
    shown = [each for each in relevant_symptoms(tried) if not workloads.isdisjoint(each.workloads)]
    return gather(shown, latent_links(start), 1, progress)
