"""Findings and caveats as the result shows them."""

from collections.abc import Sequence

from podplan.diagnosis import model as diagnosis
from podplan.report.model import Finding, Fix, Source
from podplan.report.wording import (
    operations,  # noqa: F401 (registers its sentences)
    placement,  # noqa: F401 (registers its sentences)
)
from podplan.report.wording.causes import describe_cause
from podplan.report.wording.phrases import sentence
from podplan.report.wording.symptoms import describe_symptom


def reported_findings(findings: Sequence[diagnosis.Finding]) -> list[Finding]:
    position = {finding: index for index, finding in enumerate(findings)}
    return [
        Finding(
            cause=finding.cause.id,
            severity=finding.severity,
            certainty=finding.certainty,
            subject=finding.cause.subject,
            summary=describe_cause(finding.cause),
            effects=list(dict.fromkeys(sentence(describe_symptom(each)) for each in finding.symptoms)),
            source=source_of(finding.place),
            caused_by=[position[each] for each in finding.caused_by if each in position],
            replay=finding.replay,
            fixes=_fixes(finding),
        )
        for finding in findings
    ]


def _fixes(finding: diagnosis.Finding) -> list[Fix]:
    if not finding.fixes:
        return []
    from podplan.report.fixes.building import reported_fixes

    return reported_fixes(finding.fixes)


def source_of(place: diagnosis.Place | None) -> Source | None:
    if place is None or place.origin is None or place.origin.file == "<cluster>":
        return None
    return Source(file=place.origin.file, line=place.origin.line(place.path))
