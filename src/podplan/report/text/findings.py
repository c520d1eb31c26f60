"""Causes, roots first, each with its fixes."""

from collections.abc import Sequence

from podplan.report.model import Finding, Fix
from podplan.report.text.page import Page

_MOST_FINDINGS = 6
_SEVERITY_STYLES = {"error": "bold red", "warning": "bold yellow", "info": "bold"}


def write_findings(findings: Sequence[Finding], page: Page) -> None:
    for finding in findings[: page.most(_MOST_FINDINGS)]:
        page.gap()
        source = finding.source
        where = "" if source is None else f"  {source.file}" + (f":{source.line}" if source.line else "")
        remarks = ["already so"] * (finding.severity == "info") + ["possible"] * (finding.certainty == "possible")
        remarks += [
            f"because of {cause}" for cause in dict.fromkeys(findings[each].cause for each in finding.caused_by)
        ]
        page.line(
            (finding.cause, _SEVERITY_STYLES[finding.severity]),
            where,
            (f"  ({', '.join(remarks)})" * bool(remarks), "dim"),
        )
        page.paragraph(finding.summary)
        for fix in finding.fixes[: page.most(1)]:
            _write_fix(fix, page)
    page.left_out(len(findings), _MOST_FINDINGS, "findings", indent=0)


def _write_fix(fix: Fix, page: Page) -> None:
    page.paragraph(fix.summary, bullet="Fix, verified: " if fix.verified else "Fix, not verified: ")
    for line in (fix.patch or fix.command or "").splitlines():
        page.line((line, {"+": "green", "-": "red"}.get(line[:1], "cyan")), indent=4)
    for trade_off in fix.trade_offs:
        page.paragraph(trade_off, indent=4, style="dim")
