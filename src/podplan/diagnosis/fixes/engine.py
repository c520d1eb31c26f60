"""Gives findings their ranked fixes, within a fixed amount of work."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from podplan.diagnosis.fixes.changes import targets_of
from podplan.diagnosis.fixes.model import CandidateFix, Case, Mode, Problem, Setback, Stage, Untried, untried
from podplan.diagnosis.fixes.runner import OutOfWork, Runner, is_large
from podplan.diagnosis.fixes.search import search_fixes
from podplan.diagnosis.fixes.trouble import trouble_of
from podplan.diagnosis.fixes.verifier import Verifier
from podplan.diagnosis.model import Finding
from podplan.diagnosis.remedies.base import Remedy
from podplan.simulation.exploring.explorer import Progress
from podplan.simulation.exploring.parallel import Workers, fan_out
from podplan.simulation.rehearsal import Rehearsal
from podplan.simulation.symptoms import Symptom

# In the units of `Outcome.work`: about four seconds of one core.
DEFAULT_WORK = 120_000
LEAST_ALLOWANCE, _MOST_ALLOWANCE = 10_000, 60_000
# This many problems are taken on at once whatever the number of workers, so that it cannot change the result.
_WAVE = 4
# On a large cluster problems are taken on one by one, and share the stresses of the cluster without a fix. After this
# much work for each trial that has findings, or half of all the work, only the first error of each cause is still taken
# on, for as much work again.
_WORK_FOR_A_TRIAL = 30_000
_MOST_FAILED_COMBINATIONS = 2
# For trying verified fixes in the other kinds of trial: a second or two.
_WORK_FOR_OTHER_TRIALS = 4 * LEAST_ALLOWANCE


@dataclass
class _Task:
    """One search, shared by findings with the same symptoms, such as the links of a chain."""

    problem: Problem
    remedies: list[Remedy] = field(default_factory=list)
    cases: list[Case] = field(default_factory=list)


def attach_fixes(
    cases: Sequence[Case],
    mode: Mode,
    *,
    seed: int = 0,
    workers: Workers = 1,
    work: int = DEFAULT_WORK,
    progress: Progress | None = None,
) -> None:
    """Set `fixes` on each case, best first. The work goes to the earliest cases; the rest say that it ran out."""
    if mode == "none":
        return
    cases = sorted(cases, key=lambda case: case.turn)
    tasks: list[_Task] = []
    asides: list[_Task] = []
    for task in _tasks(cases):
        (asides if all(case.already_so for case in task.cases) else tasks).append(task)
    unfixed: dict[Hashable, Any] = {}
    found: list[list[CandidateFix]] = []
    if mode == "verify" and tasks and is_large(tasks[0].problem.rehearsal.start):
        found = _search_in_turn(tasks, Runner(work, seed, unfixed), progress)
    elif mode == "verify":
        found = _search_in_waves(tasks, seed, workers, work, progress)
    reason: Untried = "out-of-work" if mode == "verify" else "not-asked"
    found += [untried(task.remedies, reason) for task in tasks[len(found) :]]
    found += [untried(task.remedies, "already-so") for task in asides]
    for task, fixes in zip(tasks + asides, found, strict=True):
        _set_targets(fixes, task.problem.rehearsal)
        for case in task.cases:
            case.fixes = _fixes_of(case.finding, fixes)
    for case in cases:
        if not case.finding.symptoms:
            # Such as a budget that stops no drain yet: no run could show that a fix works.
            case.fixes = untried(case.finding.remedies, "advice")
            _set_targets(case.fixes, case.rehearsal)
    _try_in_other_trials(cases, Runner(_WORK_FOR_OTHER_TRIALS, seed, unfixed))


def _set_targets(fixes: list[CandidateFix], rehearsal: Rehearsal) -> None:
    for fix in fixes:
        fix.rehearsal, fix.targets = rehearsal, targets_of(rehearsal, fix.remedies)


def _tasks(cases: Sequence[Case]) -> list[_Task]:
    known: dict[int, list[Symptom]] = {}
    tasks: dict[object, _Task] = {}
    for case in cases:
        finding, rehearsal = case.finding, case.rehearsal
        seen = known.setdefault(id(rehearsal), [])
        seen += finding.symptoms
        if finding.remedies and finding.symptoms:
            key = (id(rehearsal), frozenset(each.key for each in finding.symptoms))
            task = tasks.setdefault(key, _Task(Problem(rehearsal, finding.symptoms, finding.replay, seen)))
            task.remedies += [each for each in finding.remedies if each not in task.remedies]
            task.cases.append(case)
    return list(tasks.values())


def _search_in_turn(tasks: list[_Task], whole: Runner, progress: Progress | None) -> list[list[CandidateFix]]:
    work = min(whole.allowance // 2, _WORK_FOR_A_TRIAL * len({id(task.problem.rehearsal) for task in tasks}))
    found: list[list[CandidateFix]] = []
    for task in tasks:
        is_pressing = any(case.turn <= 1 and case.finding.severity == "error" for case in task.cases)
        # A verification is not given up halfway, so one that would most likely overrun is not begun.
        usual = whole.spent // max(1, len(found))
        if whole.spent >= (2 * work if is_pressing else work - usual):
            break
        if progress:
            progress("Trying fixes", len(found), len(tasks))
        runner = Runner(_allowance(work - whole.spent, len(tasks) - len(found)), whole.seed, whole.shared)
        found.append(search_fixes(task.problem, task.remedies, runner))
        whole.spent += runner.spent
    return found


def _allowance(work: int, tasks: int) -> int:
    return min(max(work // tasks, LEAST_ALLOWANCE), _MOST_ALLOWANCE)


def _search_in_waves(
    tasks: list[_Task], seed: int, workers: Workers, work: int, progress: Progress | None
) -> list[list[CandidateFix]]:
    found: list[list[CandidateFix]] = []
    while len(found) < len(tasks) and work > 0:
        allowance = _allowance(work, len(tasks) - len(found))
        wave = tasks[len(found) : len(found) + _WAVE]
        if progress:
            progress("Trying fixes", len(found), len(tasks))
        for fixes, spent in fan_out(_search, (wave, allowance, seed), range(len(wave)), workers):
            found.append(fixes)
            work -= spent
    return found


def _search(shared: tuple[list[_Task], int, int], index: int) -> tuple[list[CandidateFix], int]:
    tasks, allowance, seed = shared
    runner = Runner(allowance, seed)
    return search_fixes(tasks[index].problem, tasks[index].remedies, runner), runner.spent


def _fixes_of(finding: Finding, fixes: list[CandidateFix]) -> list[CandidateFix]:
    """Select the fixes that hold one of the finding's remedies, best first."""
    keys = [_idea(each) for each in finding.remedies]
    own = sorted((fix for fix in fixes if any(_idea(each) in keys for each in fix.remedies)), key=lambda fix: fix.rank)
    failed_together = [fix for fix in own if fix.failure and len(fix.remedies) > 1]
    # Beside a cure, the dead ends on the way to it are of no interest.
    kept = 0 if any(fix.verified for fix in own) else _MOST_FAILED_COMBINATIONS
    return [fix for fix in own if fix not in failed_together[kept:]]


def _idea(remedy: Remedy) -> object:
    """Return a key that a remedy shares with its copy from another process, whose groups have other origins."""
    plain = replace(remedy, created=(), node_groups=())
    return remedy.idea or (plain, [obj.ref for obj in remedy.created], [group.ref for group in remedy.node_groups])


def _try_in_other_trials(cases: Sequence[Case], runner: Runner) -> None:
    """Add what a verified fix leaves uncured in other trials to its trade-offs, and rank whole cures first."""
    is_partial: dict[CandidateFix, bool] = {}
    for case in cases:
        cured = False
        for fix in (each for each in case.fixes if each.verified):
            if fix not in is_partial:
                left = [] if cured else [each for each in _left_by(fix, case, runner) if not _is_unrelated(each, case)]
                fix.trade_offs = left + [each for each in fix.trade_offs if not _is_unrelated(each, case)]
                is_partial[fix] = bool(left)
            cured = cured or not is_partial[fix]
        case.fixes.sort(key=lambda fix: (fix.rank[:2], is_partial.get(fix, False)))


def _is_unrelated(setback: Setback, case: Case) -> bool:
    """Whether it goes wrong for others with or without the fix. That is a finding of its own, and no trade-off."""
    if isinstance(setback.what, str) or setback.stage.kind == "change":
        return False
    trouble = trouble_of(setback.what), setback.what.severity
    return trouble in case.all_troubles and trouble not in case.own_troubles


def _left_by(fix: CandidateFix, case: Case, runner: Runner) -> list[Setback]:
    left = []
    for trial, problem in case.other_trials:
        if not runner.has_work_left:
            break
        own = Runner(LEAST_ALLOWANCE // 4, 0, runner.shared)
        verifier = Verifier(problem, own)
        with suppress(OutOfWork):
            failure = verifier.attempt(fix.remedies, stressed=True)[0].failure if verifier.symptom_shows() else None
            if failure and isinstance(failure.what, Symptom):
                left.append(Setback(_named_after(trial, failure.stage), failure.what))
        runner.spent += own.spent
    return left


def _named_after(trial: Stage, failed: Stage) -> Stage:
    """Name a failed stage for the reader, to whom "the scenario" means the finding's gravest trial."""
    if failed.kind not in ("scenario", "elsewhere"):
        return failed
    return trial if trial.kind == "scenario" else Stage(trial.kind, failed.where or trial.where)
