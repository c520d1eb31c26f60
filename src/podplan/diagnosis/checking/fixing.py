"""Hands findings to the fix engine, which knows one rehearsal, although a finding may show in many trials."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from podplan.diagnosis.checking.relevance import Showing
from podplan.diagnosis.checking.running import Tried
from podplan.diagnosis.checking.survey import Survey
from podplan.diagnosis.fixes.changes import targets_of
from podplan.diagnosis.fixes.engine import LEAST_ALLOWANCE, attach_fixes
from podplan.diagnosis.fixes.model import Fix, Mode, Setback, Stage
from podplan.diagnosis.fixes.runner import OutOfWork, Runner
from podplan.diagnosis.fixes.trial import Problem, Trials
from podplan.diagnosis.model import Finding
from podplan.simulation.explorer import Progress
from podplan.simulation.rehearsal import Rehearsal
from podplan.simulation.symptoms import Symptom

# For trying verified fixes in the other kinds of trial: about three seconds.
_WORK = 8 * LEAST_ALLOWANCE


def fix_findings(survey: Survey, findings: Sequence[Finding], mode: Mode, progress: Progress | None) -> list[Finding]:
    """Sets their `fixes`. Returns each as the engine saw it: with the symptoms and the token of its gravest trial."""
    showings, effort = survey.gathered.showings, survey.effort
    rehearsals: dict[Tried, Rehearsal] = {}
    cases = []
    for finding in findings:
        if showings[finding]:
            first = showings[finding][0]
            rehearsal = rehearsals.setdefault(first.tried, first.tried.rehearsal)
            symptoms = [each.symptom for each in showings[finding] if each.tried is first.tried]
            cases.append((replace(finding, symptoms=symptoms, replay=first.sighting.token), rehearsal))
        else:
            finding.fixes = _suggestions(finding, Rehearsal(survey.bases[0].start, ()))
    attach_fixes(cases, mode, seed=effort.seed, workers=effort.workers, progress=progress)
    runner = Runner(_WORK, effort.seed)
    done: set[Fix] = set()
    for finding, (seen, _) in zip((each for each in findings if showings[each]), cases, strict=True):
        partial = []
        for fix in (each for each in seen.fixes if each.verified and each not in done):
            done.add(fix)
            left = _left_by(fix, showings[finding], runner)
            fix.trade_offs[:0] = left
            if not left:
                break
            partial.append(fix)
        finding.fixes = seen.fixes = sorted(seen.fixes, key=lambda fix: (fix.rank[:2], fix in partial))
    return [seen for seen, _ in cases]


def _suggestions(finding: Finding, rehearsal: Rehearsal) -> list[Fix]:
    """Without a symptom there is nothing to verify."""
    return [
        Fix((remedy,), untried="advice", rehearsal=rehearsal, targets=targets_of(rehearsal, [remedy]))
        for remedy in finding.remedies
    ]


def _left_by(fix: Fix, showings: list[Showing], runner: Runner) -> list[Setback]:
    """What it does not cure in the other kinds of trial."""
    examples = {each.tried.trial.kind: each for each in reversed(showings)}
    del examples[showings[0].tried.trial.kind]
    left = []
    for tried, sighting, _ in examples.values():
        if runner.has_work_left:
            known = [each.symptom for each in tried.seen.sightings]
            own = Runner(LEAST_ALLOWANCE // 4, 0)
            trials = Trials(Problem(tried.rehearsal, [sighting.symptom], sighting.token, known), own)
            with suppress(OutOfWork):
                failure = trials.attempt(fix.remedies)[0].failure if trials.symptom_shows() else None
                if failure and isinstance(failure.what, Symptom):
                    left.append(Setback(_stage_of(tried, failure.stage), failure.what))
            runner.spent += own.spent
    return left


def _stage_of(tried: Tried, stage: Stage) -> Stage:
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
