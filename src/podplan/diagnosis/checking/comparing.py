"""Keeps what a change adds or makes worse."""

from collections.abc import Collection, Hashable, Iterable

from podplan.diagnosis.checking.gathering import Gathered, key_of
from podplan.diagnosis.checking.relevance import TrialSymptom, size_of
from podplan.diagnosis.model import Finding
from podplan.simulation.symptoms import SEVERITY_RANK


def worse_than(before: Gathered, after: Gathered, moved: Collection[str]) -> Gathered:
    """Keep the findings that are new or worse, and as `info` their old root causes.

    `moved` are the workloads whose pods the change has touched.
    """
    old = {key_of(finding): before.occurrences[finding] for finding in before.findings}
    worse: dict[Finding, list[TrialSymptom]] = {}
    for finding in after.findings:
        now, was = after.occurrences[finding], old.get(key_of(finding))
        if was is None:
            worse[finding] = now
        elif news := _news(was, now, moved):
            worse[finding] = news
            finding.severity = news[0].symptom.severity
            finding.replay = news[0].tried.replay(news[0].observed.token)
            finding.symptoms = list({each.symptom.key: each.symptom for each in news}.values())
            finding.doubtful = news[0].symptom.doubtful
            if not news[0].in_every_run:
                finding.certainty = "possible"
    kept = with_roots(worse)
    for finding in kept - worse.keys():
        finding.severity = "info"
    findings = [finding for finding in after.findings if finding in kept]
    return Gathered(findings, {finding: worse.get(finding, after.occurrences[finding]) for finding in findings})


def with_roots(findings: Iterable[Finding]) -> set[Finding]:
    kept, waiting = set(), list(findings)
    while waiting:
        finding = waiting.pop()
        if finding not in kept:
            kept.add(finding)
            waiting += finding.caused_by
    return kept


def _news(before: list[TrialSymptom], after: list[TrialSymptom], moved: Collection[str]) -> list[TrialSymptom]:
    """Keep the occurrences that are of a new kind, graver, larger, or certain in more trials than before."""
    old, new = _by_kind(before), _by_kind(after)
    # The count of nodes that a moved workload touches is a matter of luck.
    grown = {
        kind
        for kind, occurrences in new.items()
        if kind in old and not any(name in moved for name in occurrences[0].workloads)
        if _surely_in(occurrences) > _trials(old[kind])
    }
    worst = {kind: max(map(_weight, occurrences)) for kind, occurrences in old.items()}
    return [
        each for each in after if (kind := _kind(each)) not in worst or kind in grown or _weight(each) > worst[kind]
    ]


def _by_kind(occurrences: list[TrialSymptom]) -> dict[Hashable, list[TrialSymptom]]:
    kinds: dict[Hashable, list[TrialSymptom]] = {}
    for occurrence in occurrences:
        kinds.setdefault(_kind(occurrence), []).append(occurrence)
    return kinds


def _kind(occurrence: TrialSymptom) -> Hashable:
    return occurrence.tried.trial.kind, type(occurrence.symptom), occurrence.workloads


def _weight(occurrence: TrialSymptom) -> tuple[int, int]:
    return SEVERITY_RANK[occurrence.symptom.severity], size_of(occurrence.symptom)


def _trials(occurrences: Iterable[TrialSymptom]) -> int:
    return len({name for each in occurrences for name in each.tried.trial.names})


def _surely_in(occurrences: list[TrialSymptom]) -> int:
    """Count the trials that show the symptom however the apply and the trials run."""
    bases = {each.tried.base.token for each in occurrences}
    return min(_trials(s for s in occurrences if s.in_every_run and s.tried.base.token == base) for base in bases)
