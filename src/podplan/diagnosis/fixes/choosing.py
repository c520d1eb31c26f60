"""Picks the fixes that can be written to the manifests together."""

from collections.abc import Callable, Sequence
from typing import Literal

from podplan.diagnosis.fixes.changes import clash
from podplan.diagnosis.fixes.engine import LEAST_ALLOWANCE
from podplan.diagnosis.fixes.model import LOSES_DATA, Case, Fix, Problem
from podplan.diagnosis.fixes.runner import OutOfWork, Runner
from podplan.diagnosis.fixes.trial import Trials
from podplan.diagnosis.model import Finding
from podplan.diagnosis.remedies.base import Remedy

# It has no verified fix; that loses data; it may not suit the program; it is not just an edit of files; it does not
# hold beside an earlier one.
Obstacle = Literal["unverified", "loses-data", "needs-judgement", "not-in-files", "clashes"]


def choose_to_write(cases: Sequence[Case], can_write: Callable[[Fix], bool], seed: int) -> dict[Case, Fix | Obstacle]:
    """Return, for each case with fixes, the one to write or why there is none. Several cases may share one."""
    choices: dict[Case, Fix | Obstacle] = {}
    chosen: dict[Fix, Finding] = {}
    findings = [case.finding for case in cases]
    for case in (each for each in cases if each.fixes):
        symptoms = {each.key for each in case.finding.symptoms}
        cure = next((fix for fix, cured in chosen.items() if symptoms <= {each.key for each in cured.symptoms}), None)
        choice = cure or _best(case.fixes, can_write)
        if isinstance(choice, Fix) and choice not in chosen:
            if _holds_beside(choice, case.finding, chosen, findings, seed):
                chosen[choice] = case.finding
            else:
                choice = "clashes"
        choices[case] = choice
    return choices


def remedies_of(fixes: Sequence[Fix]) -> tuple[Remedy, ...]:
    """Those that the fixes share count once."""
    remedies: list[Remedy] = []
    for fix in fixes:
        remedies += _beyond(fix, remedies)
    return tuple(remedies)


def _beyond(fix: Fix, remedies: Sequence[Remedy]) -> list[Remedy]:
    return [each for each in fix.remedies if all(each.edits != other.edits for other in remedies)]


def _best(fixes: Sequence[Fix], can_write: Callable[[Fix], bool]) -> Fix | Obstacle:
    verified = [fix for fix in fixes if fix.verified]
    harmless = [fix for fix in verified if fix.harm < LOSES_DATA]
    if not harmless:
        return "loses-data" if verified else "unverified"
    plain = [fix for fix in harmless if not any(each.needs_judgement for each in fix.remedies)]
    if not plain:
        return "needs-judgement"
    return next((fix for fix in plain if _only_edits_manifests(fix) and can_write(fix)), None) or "not-in-files"


def _only_edits_manifests(fix: Fix) -> bool:
    for remedy in fix.remedies:
        if remedy.created or remedy.operations or remedy.operation_fields or remedy.node_groups:
            return False
        if remedy.autoscaler_flags or not all(fix.targets[edit.ref].in_manifests for edit in remedy.edits):
            return False
    return True


def _holds_beside(
    fix: Fix, finding: Finding, chosen: dict[Fix, Finding], findings: Sequence[Finding], seed: int
) -> bool:
    """Each fix was verified alone. It is tried again with those before it, and so are any that edit the same object."""
    earlier = remedies_of(list(chosen))
    if not earlier:
        return True
    if clash(earlier, _beyond(fix, earlier)):
        return False
    together = remedies_of([*chosen, fix])
    known = [symptom for each in findings for symptom in each.symptoms]
    again = {other: cured for other, cured in chosen.items() if other.targets.keys() & fix.targets.keys()}
    for each, cured in (again | {fix: finding}).items():
        assert each.rehearsal is not None
        trials = Trials(Problem(each.rehearsal, cured.symptoms, cured.replay, known), Runner(LEAST_ALLOWANCE, seed))
        try:
            if not (trials.symptom_shows() and trials.attempt(together)[0].verified):
                return False
        except OutOfWork:
            return False
    return True
