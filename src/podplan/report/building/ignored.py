"""Ignored findings as the result shows them."""

from msgspec.structs import asdict

from podplan.diagnosis import model as diagnosis
from podplan.diagnosis.ignoring import Waiver
from podplan.report.building.findings import reported_findings, source_of
from podplan.report.model import Ignored


def reported_ignored(ignored: dict[diagnosis.Finding, Waiver]) -> list[Ignored]:
    return [
        Ignored(
            **asdict(finding),
            reason=waiver.reason,
            ignored_by="annotation" if waiver.annotated else "file",
            ignored_at=source_of(waiver.place),
        )
        for finding, waiver in zip(reported_findings(list(ignored)), ignored.values(), strict=True)
    ]
