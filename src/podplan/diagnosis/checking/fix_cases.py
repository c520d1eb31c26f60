"""Prepares the findings of a check for the search for fixes. Each is fixed in its gravest trial."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from podplan.diagnosis.causes.base import RuleIneffective
from podplan.diagnosis.checking.relevance import TrialSymptom
from podplan.diagnosis.checking.survey import Survey
from podplan.diagnosis.checking.trials import Trial
from podplan.diagnosis.fixes.model import Case, Problem, Stage
from podplan.diagnosis.fixes.trouble import trouble_of
from podplan.diagnosis.model import Finding


def cases_of(survey: Survey, findings: Sequence[Finding]) -> list[Case]:
    known = {(trouble_of(each.symptom), each.symptom.severity) for each in survey.occurrences}
    cases = []
    for finding in findings:
        occurrences = survey.gathered.occurrences[finding]
        tried = occurrences[0].tried if occurrences else survey.tried[0]
        case = Case(
            _in_gravest_trial(finding, occurrences, survey),
            # Findings of one trial share its rehearsal, by which the engine knows the links of a chain.
            tried.rehearsal,
            outcomes=tried.summary.outcomes,
            other_trials=list(_other_trials(occurrences)) if occurrences else [],
            all_troubles=known,
            own_troubles={(trouble_of(each.symptom), each.symptom.severity) for each in occurrences},
        )
        cases.append(case)
    return cases


def _in_gravest_trial(finding: Finding, occurrences: list[TrialSymptom], survey: Survey) -> Finding:
    """Return a copy of the finding with the symptoms and the token of one trial."""
    if occurrences:
        symptoms = [each.symptom for each in occurrences if each.tried is occurrences[0].tried]
        return replace(finding, symptoms=symptoms, replay=occurrences[0].observed.token)
    if finding.cause.subject in survey.bases[0].start.owners.controllers:
        idle = RuleIneffective(subject=finding.cause.subject, severity="warning")
        return replace(finding, symptoms=[idle], replay=survey.bases[0].token or "s0")
    return finding


def _other_trials(occurrences: list[TrialSymptom]) -> Iterator[tuple[Stage, Problem]]:
    """Yield the gravest example from each other kind of trial."""
    examples = {each.tried.trial.kind: each for each in reversed(occurrences)}
    del examples[occurrences[0].tried.trial.kind]
    for tried, observed, _ in examples.values():
        problem = Problem(tried.rehearsal, [observed.symptom], observed.token, outcomes=tried.summary.outcomes)
        yield _stage_of(tried.trial), problem


def _stage_of(trial: Trial) -> Stage:
    match trial.kind:
        case "drain" | "forced-drain":
            return Stage("drain", (trial.target,))
        case "rollout":
            return Stage("rollout", (trial.target,))
        case "zone-loss":
            return Stage("zone loss", (trial.target,))
        case "node-loss":
            return Stage("node loss", (trial.target,))
    return Stage("scenario")
