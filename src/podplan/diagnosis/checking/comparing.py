"""Keeps what a change adds or makes worse."""

from collections.abc import Collection, Hashable, Iterable

from podplan.diagnosis.checking.gathering import Gathered, key_of
from podplan.diagnosis.checking.relevance import TrialSymptom, size_of
from podplan.diagnosis.model import Finding
from podplan.simulation.symptoms import SEVERITY_RANK


def worse_than(before: Gathered, after: Gathered, moved: Collection[str]) -> Gathered:
    """An old root of a new problem stays, as `info`. `moved` are the workloads whose pods the change has touched."""
    old = {key_of(finding): before.showings[finding] for finding in before.findings}
    worse: dict[Finding, list[TrialSymptom]] = {}
    for finding in after.findings:
        now, was = after.showings[finding], old.get(key_of(finding))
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
    return Gathered(findings, {finding: worse.get(finding, after.showings[finding]) for finding in findings})


def with_roots(findings: Iterable[Finding]) -> set[Finding]:
    kept, waiting = set(), list(findings)
    while waiting:
        finding = waiting.pop()
        if finding not in kept:
            kept.add(finding)
            waiting += finding.caused_by
    return kept


def _news(before: list[TrialSymptom], after: list[TrialSymptom], moved: Collection[str]) -> list[TrialSymptom]:
    """The showings that are of a new kind, graver or larger; or certain in more trials than were even possible."""
    old, new = _by_kind(before), _by_kind(after)
    # The count of nodes that a moved workload touches is a matter of luck.
    grown = {
        kind
        for kind, showings in new.items()
        if kind in old and not any(name in moved for name in showings[0].workloads)
        if _surely_in(showings) > _trials(old[kind])
    }
    worst = {kind: max(map(_weight, showings)) for kind, showings in old.items()}
    return [
        each for each in after if (kind := _kind(each)) not in worst or kind in grown or _weight(each) > worst[kind]
    ]


def _by_kind(showings: list[TrialSymptom]) -> dict[Hashable, list[TrialSymptom]]:
    kinds: dict[Hashable, list[TrialSymptom]] = {}
    for showing in showings:
        kinds.setdefault(_kind(showing), []).append(showing)
    return kinds


def _kind(showing: TrialSymptom) -> Hashable:
    return showing.tried.trial.kind, type(showing.symptom), showing.workloads


def _weight(showing: TrialSymptom) -> tuple[int, int]:
    return SEVERITY_RANK[showing.symptom.severity], size_of(showing.symptom)


def _trials(showings: Iterable[TrialSymptom]) -> int:
    return len({name for each in showings for name in each.tried.trial.names})


def _surely_in(showings: list[TrialSymptom]) -> int:
    """In how many trials it shows, however the apply and the trials run."""
    bases = {each.tried.base.token for each in showings}
    return min(_trials(s for s in showings if s.in_every_run and s.tried.base.token == base) for base in bases)
