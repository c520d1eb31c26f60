"""The worst run decides, and the first rule that applies wins."""

from collections.abc import Sequence
from typing import Literal

from podplan.diagnosis.model import Finding
from podplan.objects.caveats import Unknown

Verdict = Literal["safe", "risky", "unknown", "unsafe"]


def verdict_of(findings: Sequence[Finding], unknowns: Sequence[Unknown]) -> Verdict:
    errors = [finding for finding in findings if finding.severity == "error"]
    if any(not finding.doubtful for finding in errors):
        return "unsafe"
    if errors or unknowns:
        return "unknown"
    return "risky" if any(finding.severity == "warning" for finding in findings) else "safe"
