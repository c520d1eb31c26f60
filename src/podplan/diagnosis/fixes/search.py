"""Decides what to try next: each remedy alone, then a failed one together with the remedies for why it failed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from podplan.diagnosis.findings import diagnose
from podplan.diagnosis.fixes.changes import clash, undoes
from podplan.diagnosis.fixes.model import LOSES_DATA, CandidateFix, Problem, can_be_tried, cost_of, untried
from podplan.diagnosis.fixes.runner import OutOfWork, Runner
from podplan.diagnosis.fixes.verifier import Run, Verifier
from podplan.diagnosis.model import Finding
from podplan.diagnosis.remedies.base import Remedy
from podplan.objects.node import Node
from podplan.objects.policies import PodDisruptionBudget
from podplan.simulation.exploring.explorer import Exploration

_MOST_COMBINATIONS, _MOST_ROUNDS = 24, 4

Remedies = tuple[Remedy, ...]


class _Combination(NamedTuple):
    remedies: Remedies
    # How often a failed fix has been added to.
    round: int = 0


def search_fixes(problem: Problem, remedies: Sequence[Remedy], runner: Runner) -> list[CandidateFix]:
    """Return a fix for each remedy, tried or not, and for each combination that was tried."""
    fixes: list[CandidateFix] = []
    waiting = [_Combination((each,)) for each in remedies if can_be_tried(each)]
    verifier = Verifier(problem, runner)
    try:
        if waiting and not verifier.symptom_shows():
            return untried(remedies, "passes")
        while waiting and runner.has_work_left and len(fixes) < len(remedies) + _MOST_COMBINATIONS:
            candidate = min(waiting, key=_promise)
            waiting.remove(candidate)
            if candidate.round and not _could_be_better(candidate.remedies, fixes):
                continue
            # Once there is a cure, the others get only what work is to spare.
            if runner.spent > runner.allowance // 2 and any(_is_cure(each) for each in fixes):
                break
            fix, run = verifier.attempt(candidate.remedies)
            fixes.append(fix)
            if run and candidate.round < _MOST_ROUNDS:
                runner.charge(3 * run.outcome.work + 200)
                additions = _additions(run, candidate.remedies)
                waiting += [_Combination(candidate.remedies + more, candidate.round + 1) for more in additions]
    except OutOfWork:
        pass
    left = [each for each in remedies if all(fix.remedies != (each,) for fix in fixes)]
    return fixes + untried(left, "out-of-work")


def _is_cure(fix: CandidateFix) -> bool:
    return fix.verified and fix.harm < LOSES_DATA


def _promise(candidate: _Combination) -> tuple[bool, int, int]:
    return candidate.round > 0, *cost_of(candidate.remedies)


def _could_be_better(remedies: Remedies, fixes: list[CandidateFix]) -> bool:
    for fix in fixes:
        within = all(each in remedies for each in fix.remedies)
        if within and (fix.verified or len(fix.remedies) == len(remedies)):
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
        if is_real or not (remedy.operations or remedy.operation_fields or _adds_nodes_again(remedy, tried))
    ]
    return sorted(remedies, key=lambda remedy: cost_of((remedy,)))


def _bypasses_own_budget(remedy: Remedy, tried: Remedies) -> bool:
    adds_budget = any(isinstance(obj, PodDisruptionBudget) for each in tried for obj in each.created)
    return adds_budget and bool(remedy.operation_fields.get("disable_eviction"))


def _adds_nodes_again(remedy: Remedy, tried: Remedies) -> bool:
    """Whether nodes would be added twice. The next stress would take the new node away in its turn."""
    return _adds_nodes(remedy) and any(map(_adds_nodes, tried))


def _adds_nodes(remedy: Remedy) -> bool:
    return any(isinstance(obj, Node) for obj in remedy.created)
