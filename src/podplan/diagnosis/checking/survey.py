"""A whole check: of the cluster itself, or of what an apply changes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from podplan.diagnosis.checking.comparing import worse_than
from podplan.diagnosis.checking.control import RollAsBefore, control_for, differs_from_control
from podplan.diagnosis.checking.gathering import Gathered, gather, latent_links
from podplan.diagnosis.checking.placements import bases_after
from podplan.diagnosis.checking.reach import Reach
from podplan.diagnosis.checking.relevance import TrialSymptom, is_uneven, relevant_symptoms
from podplan.diagnosis.checking.running import (
    Base,
    PlannedTrial,
    TrialResult,
    TrialSummary,
    effort_for,
    effort_for_apply,
    run_trials,
)
from podplan.diagnosis.checking.trials import Trial, trials_for
from podplan.objects.errors import InputError
from podplan.simulation.engine.chance import Sampler, choices_for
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
    planned = [PlannedTrial(base, trial) for trial in trials_for(start)]
    effort = effort_for(planned, asked)
    tried: list[TrialResult] = []

    def try_as_it_stands() -> None:
        now, exploration = _first(base, Trial("now"), replace(asked, workers=1), progress)
        now.summary.worlds.update(exploration.worlds.items())
        tried.append(now)

    disruptions = run_trials(planned, effort, progress, "Trying drains, losses and rollouts", try_as_it_stands)
    tried += disruptions
    shown = relevant_symptoms(tried)
    return Survey([base], tried, effort, shown, gather(shown, latent_links(start), 1, progress))


def survey_change(start: Start, apply: Apply, asked: Effort, progress: Progress | None = None) -> Survey:
    by_placement = replace(effort_for_apply(start, apply, asked), group_by="placement")
    applied, exploration = _first(Base(start), Trial("apply", operations=(apply,)), by_placement, progress)
    likeliest = exploration.groups[0].outcome.token
    first = Base(settled(start, (apply,), likeliest), likeliest)
    control = control_for(start, first.start, apply)
    only_rolls = not any(differs_from_control(obj, control, start, first.start) for obj in apply.objects)
    bases, every_shape = ([first], True) if only_rolls else bases_after(exploration, first)
    reaches = [Reach(start, base.start, apply) for base in bases]
    planned, skipped = [], []
    for base, reach in zip(bases, reaches, strict=True):
        for trial in trials_for(base.start):
            if not only_rolls and reach.affects(trial, base.start):
                planned.append(PlannedTrial(base, trial))
            elif base is first:
                skipped.append(trial)
    effort = effort_for(planned, asked)
    tried = run_trials(planned, effort, progress, "Trying drains, losses and rollouts")
    moved = {workload for reach in reaches for workload in reach.moved}
    touched = moved | {obj.ref for obj in apply.objects}
    # How evenly a trial leaves the pods of some other workload is a matter of its ties.
    shown = [
        each
        for each in relevant_symptoms([applied, *tried])
        if not is_uneven(each.symptom) or each.symptom.subject in touched
    ]
    after = gather(shown, latent_links(first.start), len(bases), progress)
    before = Gathered([], {})
    if after.findings:
        rolled = (
            applied
            if only_rolls
            else _first(Base(start), Trial("apply", operations=(control,)), by_placement, progress)[0]
        )
        before = _without_the_change(start, control, rolled, shown, effort, progress)
    return Survey(
        bases, [applied, *tried], effort, shown, worse_than(before, after, moved), touched, skipped, every_shape
    )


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


def _without_the_change(
    start: Start,
    control: RollAsBefore,
    rolled: TrialResult,
    after: Sequence[TrialSymptom],
    effort: Effort,
    progress: Progress | None,
) -> Gathered:
    """Check the control, in only those trials that the comparison needs. `rolled` has the runs of its rollouts."""
    troubled = [each for each in after if each.tried.trial.kind != "apply"]
    planned, unchanged = [], Base(start)
    for token in dict.fromkeys(each.tried.base.token for each in troubled):
        base = Base(settled(start, (control,), _for_any_run(token)), token) if control.workloads else unchanged
        own = [each for each in troubled if each.tried.base.token == token]
        planned += [PlannedTrial(base, trial) for trial in _counterparts(own, base.start)]
    tried = run_trials(
        list({(each.base, each.trial.name): each for each in planned}.values()),
        effort,
        progress,
        "Trying the same without the change",
    )
    workloads = {name for each in after for name in each.workloads}
    # A rollout that fails is the change's doing even if a restart would fail too. That it ends unevenly is not.
    shown = [each for each in relevant_symptoms([rolled]) if is_uneven(each.symptom)] + relevant_symptoms(tried)
    return gather(
        [each for each in shown if not workloads.isdisjoint(each.workloads)], latent_links(start), 1, progress
    )


def _for_any_run(token: str) -> str:
    """A seed fits any rehearsal, but a search's list of picks fits only its own."""
    return token if isinstance(choices_for(token), Sampler) else Sampler(0, 0).token


def _counterparts(troubled: Sequence[TrialSymptom], start: Start) -> list[Trial]:
    """Return the trials that showed trouble, and their like wherever the suffering workloads' pods are in `start`."""
    names = {name for each in troubled for name in each.tried.trial.names}
    hosts: dict[str, set[str]] = {}
    for each in troubled:
        for workload in each.workloads:
            hosts.setdefault(each.tried.trial.kind, set()).update(start.replica_counts(workload).placement)
    return [
        trial
        for trial in trials_for(start)
        if not names.isdisjoint(trial.names) or not hosts.get(trial.kind, set()).isdisjoint(trial.nodes(start))
    ]
