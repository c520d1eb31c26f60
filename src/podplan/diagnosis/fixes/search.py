"""Decides what to try next: each remedy alone, then a failed one together with the remedies for why it failed."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from podplan.diagnosis.findings import diagnose
from podplan.diagnosis.fixes.changes import clash, targets_of, undoes
from podplan.diagnosis.fixes.model import LOSES_DATA, CandidateFix, Problem, can_be_tried, cost_of, only_edits, untried
from podplan.diagnosis.fixes.runner import OutOfWork, Runner
from podplan.diagnosis.fixes.verifier import Run, Verifier
from podplan.diagnosis.model import Finding
from podplan.diagnosis.remedies.base import Remedy
from podplan.objects.node import Node
from podplan.objects.policies import PodDisruptionBudget
from podplan.simulation.exploring.explorer import Exploration
from podplan.simulation.rehearsal import Rehearsal

_MOST_COMBINATIONS, _MOST_ROUNDS = 24, 4

Remedies = tuple[Remedy, ...]


class _Combination(NamedTuple):
    remedies: Remedies
    # How often a failed fix has been added to.
    round: int = 0


def search_fixes(problem: Problem, remedies: Sequence[Remedy], runner: Runner, spare: int) -> list[CandidateFix]:
    """Return a fix for each remedy, tried or not, and for each combination that was tried.

    Once there is a cure, others are tried only until `spare` work is spent.
    """
    fixes: list[CandidateFix] = []
    waiting = [_Combination((each,)) for each in remedies if can_be_tried(each)]
    verifier = Verifier(problem, runner)
    with suppress(OutOfWork):
        if waiting and not verifier.symptom_shows():
            return untried(remedies, "passes")
        while waiting and len(fixes) < len(remedies) + _MOST_COMBINATIONS:
            candidate = min(waiting, key=lambda each: _promise(each, runner))
            waiting.remove(candidate)
            if candidate.round and not (runner.has_work_left and _could_be_better(candidate.remedies, fixes)):
                continue
            if runner.spent >= spare and not _is_wanted(candidate.remedies, fixes, problem.rehearsal):
                continue
            fix, run = verifier.attempt(candidate.remedies)
            fixes.append(fix)
            if problem.work_of_a_run > runner.allowance:
                break  # A scenario that takes the whole allowance is not run for one remedy after another.
            if fix.verified:
                _cut_down(fixes, verifier)
            elif run and candidate.round < _MOST_ROUNDS and runner.has_work_left:
                runner.charge(3 * run.outcome.work + 200)
                additions = _additions(run, candidate.remedies)
                waiting += [_Combination(candidate.remedies + more, candidate.round + 1) for more in additions]
    left = [each for each in remedies if all(fix.remedies != (each,) for fix in fixes)]
    needed = [fix for fix in fixes if not (fix.verified and any(_is_enough(part, fix) for part in fixes))]
    return needed + untried(left, "not-needed" if any(map(_is_cure, fixes)) else "out-of-work")


def _is_cure(fix: CandidateFix) -> bool:
    return fix.verified and fix.harm < LOSES_DATA


def _is_wanted(remedies: Remedies, fixes: list[CandidateFix], rehearsal: Rehearsal) -> bool:
    """Whether it could be the first cure, or the first that `--write-fixes` can write."""

    def is_in_files(change: Remedies) -> bool:
        return all(map(only_edits, change)) and all(
            each.in_manifests for each in targets_of(rehearsal, change).values()
        )

    cures = [fix.remedies for fix in fixes if _is_cure(fix)]
    return not cures or (is_in_files(remedies) and not any(map(is_in_files, cures)))


def _promise(candidate: _Combination, runner: Runner) -> tuple[int, ...]:
    """Sort the least harmful first. Once half the work is gone, the remedies that were not tried alone go first."""
    harm, size = cost_of(candidate.remedies)
    is_combined = candidate.round > 0
    return is_combined and runner.spent > runner.allowance // 2, harm, is_combined, size


def _cut_down(fixes: list[CandidateFix], verifier: Verifier) -> None:
    """Try the newest fix without each remedy but its last, and keep the part if that is enough."""
    whole = fixes[-1].remedies
    for remedy in whole[:-1]:
        part = tuple(each for each in fixes[-1].remedies if each is not remedy)
        if all(fix.remedies != part for fix in fixes) and (smaller := verifier.attempt(part)[0]).verified:
            smaller.in_place_of = whole
            fixes[-1] = smaller


def _is_enough(part: CandidateFix, whole: CandidateFix) -> bool:
    """Whether a verified fix is a part of this one. Nodes are nodes, whichever they copy."""
    if not (part.verified and len(part.remedies) < len(whole.remedies)):
        return False
    return all(each in whole.remedies or 0 < _nodes_in([each]) <= _nodes_in(whole.remedies) for each in part.remedies)


def _could_be_better(remedies: Remedies, fixes: list[CandidateFix]) -> bool:
    for fix in fixes:
        if len(fix.remedies) == len(remedies) and all(each in remedies for each in fix.remedies):
            return False
        if _is_enough(fix, CandidateFix(remedies)):
            return False
        if fix.verified and fix.remedies[0] == remedies[0] and cost_of(fix.remedies) <= cost_of(remedies):
            return False
    return sum(fix.verified and cost_of(fix.remedies) <= cost_of(remedies) for fix in fixes) < 2


def _additions(run: Run, tried: Remedies) -> Iterator[Remedies]:
    """Yield the remedies to add to a failed fix, by diagnosing its run like any other.

    That covers a chain's other links, and what the fix has brought about.
    """
    exploration = Exploration(run.rehearsal, "consequence")
    exploration.add(run.outcome, 1)
    offers = {finding: _usable(finding, run, tried) for finding in diagnose(exploration)}
    # Where several things stand in the way, nothing short of a remedy for each of them helps.
    one_of_each: Remedies = ()
    for finding, remedies in offers.items():
        is_root = remedies and not any(offers.get(cause) for cause in finding.caused_by)
        if is_root and remedies[0] not in one_of_each and not clash(one_of_each, remedies[:1]):
            one_of_each += (remedies[0],)
    if len(one_of_each) > 1:
        yield one_of_each
    if len(one_of_each) <= _MOST_ROUNDS:
        yield from ((remedy,) for remedies in offers.values() for remedy in remedies)


def _usable(finding: Finding, run: Run, tried: Remedies) -> list[Remedy]:
    """List the finding's remedies that could be added to those tried, the cheapest first.

    What is done to the nodes or the command of a stress says nothing about the user's own scenario.
    """
    is_real = run.stage.kind in ("change", "scenario")
    most_harm = max(cost_of(tried)[0], LOSES_DATA - 1)
    remedies = [
        remedy
        for remedy in finding.remedies
        if can_be_tried(remedy) and remedy not in tried and remedy.harm <= most_harm and not undoes(remedy, tried)
        if not _bypasses_own_budget(remedy, tried)
        if is_real or not (_is_about_the_operation(remedy) or _adds_nodes_again(remedy, tried))
    ]
    return sorted(remedies, key=lambda remedy: cost_of((remedy,)))


def _is_about_the_operation(remedy: Remedy) -> bool:
    return bool(remedy.operations or remedy.afterwards or remedy.operation_fields)


def _bypasses_own_budget(remedy: Remedy, tried: Remedies) -> bool:
    adds_budget = any(isinstance(obj, PodDisruptionBudget) for each in tried for obj in each.created)
    return adds_budget and bool(remedy.operation_fields.get("disable_eviction"))


def _adds_nodes_again(remedy: Remedy, tried: Remedies) -> bool:
    """Whether nodes would be added twice. The next stress would take the new node away in its turn."""
    return bool(_nodes_in([remedy]) and _nodes_in(tried))


def _nodes_in(remedies: Sequence[Remedy]) -> int:
    return sum(isinstance(obj, Node) for remedy in remedies for obj in remedy.created)
