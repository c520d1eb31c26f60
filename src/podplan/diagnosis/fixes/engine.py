"""Gives findings their ranked fixes, within a fixed amount of work."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from podplan.diagnosis.fixes.changes import targets_of
from podplan.diagnosis.fixes.model import Fix, Mode, Untried, can_be_tried
from podplan.diagnosis.fixes.runner import Runner
from podplan.diagnosis.fixes.search import search_fixes
from podplan.diagnosis.fixes.trial import Problem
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
_MOST_FAILED_COMBINATIONS = 2

# A finding, and the rehearsal in which its `replay` shows it.
Case = tuple[Finding, Rehearsal]


@dataclass
class _Task:
    """Findings with the same symptoms, such as the links of a chain, share one search."""

    problem: Problem
    remedies: list[Remedy] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def attach_fixes(
    cases: Sequence[Case],
    mode: Mode,
    *,
    seed: int = 0,
    workers: Workers = 1,
    work: int = DEFAULT_WORK,
    progress: Progress | None = None,
    beside_the_point: Container[Finding] = (),
) -> None:
    """Sets `fixes` on each finding, best first. The work goes to the earliest cases; the rest say that it ran out.

    The fixes of findings that are `beside_the_point` are listed, but not tried.
    """
    if mode == "none":
        return
    tasks, asides = [], []
    for task in _tasks(cases):
        if all(each in beside_the_point for each in task.findings):
            asides.append(task)
        else:
            tasks.append(task)
    found = _search_all(tasks, seed, workers, work, progress) if mode == "verify" else []
    reason: Untried = "out-of-work" if mode == "verify" else "not-asked"
    found += [_untried(task, reason) for task in tasks[len(found) :]]
    found += [_untried(task, "already-so") for task in asides]
    for task, fixes in zip(tasks + asides, found, strict=True):
        for fix in fixes:
            fix.rehearsal, fix.targets = task.problem.rehearsal, targets_of(task.problem.rehearsal, fix.remedies)
        for finding in task.findings:
            finding.fixes = _fixes_of(finding, fixes)


def _untried(task: _Task, reason: Untried) -> list[Fix]:
    return [Fix((each,), untried=reason if can_be_tried(each) else "advice") for each in task.remedies]


def _tasks(cases: Sequence[Case]) -> list[_Task]:
    known: dict[int, list[Symptom]] = {}
    tasks: dict[object, _Task] = {}
    for finding, rehearsal in cases:
        seen = known.setdefault(id(rehearsal), [])
        seen += finding.symptoms
        if finding.remedies and finding.symptoms:
            key = (id(rehearsal), frozenset(each.key for each in finding.symptoms))
            task = tasks.setdefault(key, _Task(Problem(rehearsal, finding.symptoms, finding.replay, seen)))
            task.remedies += [each for each in finding.remedies if each not in task.remedies]
            task.findings.append(finding)
    return list(tasks.values())


def _search_all(
    tasks: list[_Task], seed: int, workers: Workers, work: int, progress: Progress | None
) -> list[list[Fix]]:
    found: list[list[Fix]] = []
    while len(found) < len(tasks) and work > 0:
        allowance = min(max(work // (len(tasks) - len(found)), LEAST_ALLOWANCE), _MOST_ALLOWANCE)
        # On a large cluster every search overruns its allowance, and each process would copy much of the state.
        is_large = len(tasks[0].problem.rehearsal.start.state.pods) > 20_000
        wave = tasks[len(found) : len(found) + (1 if is_large else _WAVE)]
        if progress:
            progress("Trying fixes", len(found), len(tasks))
        for fixes, spent in fan_out(_search, (wave, allowance, seed), range(len(wave)), workers):
            found.append(fixes)
            work -= spent
    return found


def _search(shared: tuple[list[_Task], int, int], index: int) -> tuple[list[Fix], int]:
    tasks, allowance, seed = shared
    runner = Runner(allowance, seed)
    return search_fixes(tasks[index].problem, tasks[index].remedies, runner), runner.spent


def _fixes_of(finding: Finding, fixes: list[Fix]) -> list[Fix]:
    """Its own remedies, and the combinations that hold one of them."""
    keys = [_idea(each) for each in finding.remedies]
    own = sorted((fix for fix in fixes if any(_idea(each) in keys for each in fix.remedies)), key=lambda fix: fix.rank)
    failed_together = [fix for fix in own if fix.failure and len(fix.remedies) > 1]
    # Beside a cure, the dead ends on the way to it are of no interest.
    kept = 0 if any(fix.verified for fix in own) else _MOST_FAILED_COMBINATIONS
    return [fix for fix in own if fix not in failed_together[kept:]]


def _idea(remedy: Remedy) -> object:
    """Equal for a remedy and its copy from another process, whose groups have origins of their own."""
    plain = replace(remedy, created=(), node_groups=())
    return plain, [obj.ref for obj in remedy.created], [group.ref for group in remedy.node_groups]
