"""Gives findings their ranked fixes, within a fixed amount of work."""

import dataclasses
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from msgspec.structs import replace

from podplan.diagnosis.fixes.changes import targets_of
from podplan.diagnosis.fixes.model import (
    CandidateFix,
    Case,
    Mode,
    Problem,
    Setback,
    Stage,
    can_be_tried,
    remedies_of,
    untried,
)
from podplan.diagnosis.fixes.runner import GRACE, OutOfWork, Runner, is_large
from podplan.diagnosis.fixes.search import search_fixes
from podplan.diagnosis.fixes.trouble import trouble_of
from podplan.diagnosis.fixes.verifier import Verifier
from podplan.diagnosis.model import Finding
from podplan.diagnosis.remedies.base import Remedy
from podplan.simulation.exploring.explorer import Progress
from podplan.simulation.rehearsal import Rehearsal
from podplan.simulation.symptoms import DrainOverruns, PodsPending, Symptom

# In the units of `Outcome.work`: about four seconds of one core.
DEFAULT_WORK = 120_000
LEAST_ALLOWANCE, _MOST_ALLOWANCE = 10_000, 20_000
# The lead of an entry is taken on until this part of all the work is spent. By the time that the errors have taken the
# warnings' part, they fill the screen too.
_SHARE_FOR_ERRORS, _SHARE_FOR_WARNINGS = 2, 0.5
# On a small cluster: the work for further fixes of findings that have a cure, and the part of all the work within which
# the other findings of an entry are taken on, if there are few. A large cluster has none to spare.
_SPARE_WORK, _SHARE_FOR_FOLLOWERS, _FEW_TASKS = 12_000, 0.25, 8
_MOST_FAILED_COMBINATIONS = 2
# For trying verified fixes in the other kinds of trial.
_WORK_FOR_OTHER_TRIALS = 8_000


@dataclass
class _Task:
    """One search, shared by findings with the same symptoms, such as the links of a chain."""

    problem: Problem
    remedies: list[Remedy] = field(default_factory=list)
    cases: list[Case] = field(default_factory=list)
    # It is the first of its entry that has something to try.
    leads: bool = False

    @property
    def lacks_sizes(self) -> bool:
        """Whether it is about room, in an input that does not show how large the nodes are."""
        unshown = self.problem.rehearsal.start.state.inventory.unshown.values()
        is_about_room = any(isinstance(each, PodsPending) for each in self.problem.symptoms)
        return is_about_room and any("size" in facts for facts in unshown)

    @property
    def blocks_upgrade(self) -> bool:
        return any(isinstance(each, DrainOverruns) and each.severity == "error" for each in self.problem.symptoms)

    @property
    def already_so(self) -> bool:
        return all(case.already_so for case in self.cases)


def attach_fixes(
    cases: Sequence[Case], mode: Mode, *, seed: int = 0, work: int = DEFAULT_WORK, progress: Progress | None = None
) -> None:
    """Set `fixes` on each case, best first. The work goes to the lead of each entry, in order, and then to the rest."""
    if mode == "none":
        return
    tasks = sorted(_tasks(cases), key=lambda task: not task.leads)
    whole = Runner(work, seed)
    for done, task in enumerate(tasks):
        if task.already_so:
            fixes = untried(task.remedies, "already-so")
        elif mode == "suggest":
            fixes = untried(task.remedies, "not-asked")
        elif task.lacks_sizes:
            fixes = untried(task.remedies, "no-sizes")
        elif not _can_afford(task, len(tasks), whole):
            fixes = untried(task.remedies, "out-of-work")
        else:
            if progress:
                progress("Trying fixes", done, len(tasks))
            fixes = _search(task, len(tasks), whole)
        _set_targets(fixes, task.problem.rehearsal)
        for case in task.cases:
            case.fixes = _fixes_of(case.finding, fixes)
    for case in cases:
        if not case.finding.symptoms:
            # Such as a budget that stops no drain yet: no run could show that a fix works.
            case.fixes = untried(case.finding.remedies, "advice")
            _set_targets(case.fixes, case.rehearsal)
    _try_in_other_trials([case for task in tasks for case in task.cases], Runner(_WORK_FOR_OTHER_TRIALS, seed))
    _unblock_upgrade([task for task in tasks if task.blocks_upgrade], whole)


def _can_afford(task: _Task, tasks: int, whole: Runner) -> bool:
    if task.leads:
        has_error = any(case.finding.severity == "error" for case in task.cases)
        if has_error:
            return whole.spent < whole.allowance * _SHARE_FOR_ERRORS
        # The costlier its scenario, the sooner a warning is left out.
        return whole.spent + 2 * task.problem.work_of_a_run < whole.allowance * _SHARE_FOR_WARNINGS
    rehearsal = task.problem.rehearsal
    # `--write-fixes` needs a verified fix for each manifest.
    if any(each.in_manifests for each in targets_of(rehearsal, task.remedies).values()):
        return whole.has_work_left
    return (
        tasks <= _FEW_TASKS and not is_large(rehearsal.start) and whole.spent < whole.allowance * _SHARE_FOR_FOLLOWERS
    )


def _search(task: _Task, tasks: int, whole: Runner) -> list[CandidateFix]:
    """Search with a runner of its own, which shares the stresses of the cluster without a fix."""
    start = task.problem.rehearsal.start
    allowance = max(_MOST_ALLOWANCE // tasks, LEAST_ALLOWANCE)
    # However large the cluster is, the first fix is seen through.
    grace = GRACE if whole.spent else max(3 * GRACE, 10 * len(start.state.pods))
    # It takes two runs of the scenario at the very least. Work that cannot end in a verdict is kept for the others.
    if 2 * task.problem.work_of_a_run > allowance + grace:
        return untried(task.remedies, "out-of-work")
    runner = Runner(allowance, whole.seed, whole.shared, grace)
    fixes = search_fixes(task.problem, task.remedies, runner, 0 if is_large(start) else _SPARE_WORK // tasks)
    whole.spent += runner.spent
    return fixes


def _unblock_upgrade(tasks: list[_Task], whole: Runner) -> None:
    """One blocked node fails the whole upgrade, so the best fixes of all its blockers are tried as one, and lead."""
    cases = [case for task in tasks for case in task.cases if case.fixes and case.fixes[0].verified]
    best = list(dict.fromkeys(case.fixes[0] for case in cases))
    if len(best) < 2:
        return
    symptoms = list({each.key: each for case in cases for each in case.finding.symptoms}.values())
    problem = dataclasses.replace(tasks[0].problem, symptoms=symptoms)
    verifier = Verifier(problem, Runner(LEAST_ALLOWANCE, whole.seed, whole.shared))
    with suppress(OutOfWork):
        if verifier.symptom_shows() and (joint := verifier.attempt(remedies_of(best))[0]).verified:
            _set_targets([joint], problem.rehearsal)
            for case in cases:
                case.fixes.insert(0, joint)


def _set_targets(fixes: list[CandidateFix], rehearsal: Rehearsal) -> None:
    for fix in fixes:
        fix.rehearsal, fix.targets = rehearsal, targets_of(rehearsal, fix.remedies)


def _tasks(cases: Sequence[Case]) -> list[_Task]:
    known: dict[int, list[Symptom]] = {}
    tasks: dict[object, _Task] = {}
    led: set[int] = set()
    for case in cases:
        finding, rehearsal = case.finding, case.rehearsal
        seen = known.setdefault(id(rehearsal), [])
        seen += finding.symptoms
        if finding.remedies and finding.symptoms:
            key = (id(rehearsal), frozenset(each.key for each in finding.symptoms))
            task = tasks.setdefault(
                key, _Task(Problem(rehearsal, finding.symptoms, finding.replay, seen, case.outcomes))
            )
            task.remedies += [each for each in finding.remedies if each not in task.remedies]
            task.cases.append(case)
            # Controllers that merely restart share one line, which shows no fix.
            is_shown = not case.already_so and (finding.impact != "restart" or finding is cases[0].finding)
            if is_shown and finding.entry not in led and any(map(can_be_tried, finding.remedies)):
                led.add(finding.entry)
                task.leads = True
    return list(tasks.values())


def _fixes_of(finding: Finding, fixes: list[CandidateFix]) -> list[CandidateFix]:
    """Select the fixes that hold one of the finding's remedies, best first."""
    keys = [_idea(each) for each in finding.remedies]
    own = [fix for fix in fixes if any(_idea(each) in keys for each in (*fix.remedies, *fix.in_place_of))]
    own.sort(key=lambda fix: fix.rank)
    failed_together = [fix for fix in own if fix.failure and len(fix.remedies) > 1]
    # Beside a cure, the dead ends on the way to it are of no interest.
    kept = 0 if any(fix.verified for fix in own) else _MOST_FAILED_COMBINATIONS
    return [fix for fix in own if fix not in failed_together[kept:]]


def _idea(remedy: Remedy) -> object:
    """Return a key that a remedy shares with its copy from another process, whose groups have other origins."""
    plain = replace(remedy, created=(), node_groups=())
    return remedy.idea or (plain, [obj.ref for obj in remedy.created], [group.ref for group in remedy.node_groups])


def _try_in_other_trials(cases: Sequence[Case], runner: Runner) -> None:
    """Note what a verified fix leaves uncured in other trials. At equal harm, whole cures come first."""
    is_partial: dict[CandidateFix, bool] = {}
    for case in cases:
        cured = False
        for fix in (each for each in case.fixes if each.verified):
            if fix not in is_partial:
                left = [] if cured else [each for each in _left_by(fix, case, runner) if not _is_unrelated(each, case)]
                fix.leaves += left
                fix.trade_offs = [each for each in fix.trade_offs if not _is_unrelated(each, case)]
                is_partial[fix] = bool(left)
            cured = cured or not is_partial[fix]
        case.fixes.sort(key=lambda fix: fix.rank)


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
        if problem.work_of_a_run > runner.allowance - runner.spent:
            continue
        own = Runner(LEAST_ALLOWANCE // 4, runner.seed, runner.shared, grace=runner.allowance - runner.spent)
        verifier = Verifier(problem, own)
        with suppress(OutOfWork):
            failure = verifier.attempt(fix.remedies, proven=True)[0].failure if verifier.symptom_shows() else None
            if failure and isinstance(failure.what, Symptom):
                left.append(Setback(_named_after(trial, failure.stage), failure.what))
        runner.spent += own.spent
    return left


def _named_after(trial: Stage, failed: Stage) -> Stage:
    """Name a failed stage for the reader, to whom "the scenario" means the finding's gravest trial."""
    if failed.kind not in ("scenario", "elsewhere"):
        return failed
    return trial if trial.kind == "scenario" else Stage(trial.kind, failed.where or trial.where)
