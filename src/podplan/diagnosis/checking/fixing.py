"""Hands findings to the fix engine, which knows one rehearsal, although a finding may show in many trials."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from podplan.diagnosis.causes.base import RuleIneffective
from podplan.diagnosis.checking.relevance import TrialSymptom
from podplan.diagnosis.checking.running import TrialResult
from podplan.diagnosis.checking.survey import Survey
from podplan.diagnosis.fixes.changes import targets_of
from podplan.diagnosis.fixes.engine import LEAST_ALLOWANCE, Case, attach_fixes
from podplan.diagnosis.fixes.model import Fix, Mode, Setback, Stage
from podplan.diagnosis.fixes.runner import OutOfWork, Runner
from podplan.diagnosis.fixes.trial import Problem, Trials
from podplan.diagnosis.fixes.trouble import trouble_of
from podplan.diagnosis.model import Finding
from podplan.simulation.exploring.explorer import Progress
from podplan.simulation.rehearsal import Rehearsal
from podplan.simulation.symptoms import Severity, Symptom

# For trying verified fixes in the other kinds of trial: a second or two.
_WORK = 4 * LEAST_ALLOWANCE


def fix_findings(survey: Survey, findings: Sequence[Finding], mode: Mode, progress: Progress | None) -> list[Finding]:
    """Sets their `fixes`. Returns each as the engine saw it: with the symptoms and the token of its gravest trial."""
    rehearsals: dict[TrialResult, Rehearsal] = {}
    cases = {finding: _case(finding, survey, rehearsals) for finding in _one_of_each_first(findings)}
    attach_fixes(list(cases.values()), mode, seed=survey.effort.seed, workers=survey.effort.workers, progress=progress)
    known = {(trouble_of(each.symptom), each.symptom.severity) for each in survey.showings}
    runner = Runner(_WORK, survey.effort.seed)
    partial: dict[Fix, bool] = {}
    for finding, (seen, _) in cases.items():
        showings = survey.gathered.showings[finding]
        # What goes wrong for others with or without the fix is a finding of its own, and no cost of this one.
        others = known - {(trouble_of(each.symptom), each.symptom.severity) for each in showings}
        cured = not showings
        for fix in (each for each in seen.fixes if each.verified):
            if fix not in partial:
                left = [] if cured else [each for each in _left_by(fix, showings, runner) if not _among(each, others)]
                fix.trade_offs = left + [each for each in fix.trade_offs if not _among(each, others)]
                partial[fix] = bool(left)
            cured = cured or not partial[fix]
        finding.fixes = seen.fixes = sorted(seen.fixes, key=lambda fix: (fix.rank[:2], partial.get(fix, False)))
    return [cases[finding][0] for finding in findings]


def _one_of_each_first(findings: Sequence[Finding]) -> list[Finding]:
    """The work may run out, and the text shows the fix of the first finding of each cause."""
    counts: Counter[tuple[str, str]] = Counter()
    places = {}
    for finding in findings:
        places[finding] = counts[finding.cause.id, finding.severity]
        counts[finding.cause.id, finding.severity] += 1
    return sorted(findings, key=places.__getitem__)


def _case(finding: Finding, survey: Survey, rehearsals: dict[TrialResult, Rehearsal]) -> Case:
    """Findings of one trial share its rehearsal, by which the engine knows the links of a chain."""
    showings = survey.gathered.showings[finding]
    tried = showings[0].tried if showings else survey.tried[0]
    rehearsal = rehearsals.setdefault(tried, tried.rehearsal)
    if showings:
        symptoms = [each.symptom for each in showings if each.tried is tried]
        return replace(finding, symptoms=symptoms, replay=showings[0].observed.token), rehearsal
    if finding.cause.subject in survey.bases[0].start.owners.controllers:
        idle = RuleIneffective(subject=finding.cause.subject, severity="warning")
        return replace(finding, symptoms=[idle], replay=survey.bases[0].token or "s0"), rehearsal
    # A budget that stops no drain yet: no run could show that a fix works.
    advice = [
        Fix((remedy,), untried="advice", rehearsal=rehearsal, targets=targets_of(rehearsal, [remedy]))
        for remedy in finding.remedies
    ]
    return replace(finding, fixes=advice), rehearsal


def _among(setback: Setback, troubles: set[tuple[tuple[str, str], Severity]]) -> bool:
    what = setback.what
    return (
        isinstance(what, Symptom) and setback.stage.kind != "change" and (trouble_of(what), what.severity) in troubles
    )


def _left_by(fix: Fix, showings: list[TrialSymptom], runner: Runner) -> list[Setback]:
    """What it does not cure in the other kinds of trial."""
    examples = {each.tried.trial.kind: each for each in reversed(showings)}
    del examples[showings[0].tried.trial.kind]
    left = []
    for tried, observed, _ in examples.values():
        if runner.has_work_left:
            known = [each.symptom for each in tried.seen.observed_symptoms]
            own = Runner(LEAST_ALLOWANCE // 4, 0)
            trials = Trials(Problem(tried.rehearsal, [observed.symptom], observed.token, known), own)
            with suppress(OutOfWork):
                failure = trials.attempt(fix.remedies)[0].failure if trials.symptom_shows() else None
                if failure and isinstance(failure.what, Symptom):
                    left.append(Setback(_stage_of(tried, failure.stage), failure.what))
            runner.spent += own.spent
    return left


def _stage_of(tried: TrialResult, stage: Stage) -> Stage:
    if stage.kind not in ("scenario", "elsewhere"):
        return stage
    where = stage.where or (tried.trial.target,)
    match tried.trial.kind:
        case "drain" | "forced-drain":
            return Stage("drain", where)
        case "rollout":
            return Stage("rollout", where)
        case "zone-loss":
            return Stage("zone loss", where)
        case "node-loss":
            return Stage("node loss", where)
    return Stage("scenario")
