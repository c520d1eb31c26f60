"""What the answer could not know, and what it took for granted."""

import re

from podplan.objects.caveats import Unknown
from podplan.objects.kinds import KINDS
from podplan.objects.phrases import listed, named
from podplan.objects.refs import parse_ref
from podplan.report.model import Result
from podplan.report.text.page import Page

_MOST_IGNORED, _MOST_UNKNOWNS, _MOST_ASSUMPTIONS = 2, 6, 5


def write_caveats(result: Result, page: Page) -> None:
    if result.ignored:
        page.heading(f"Ignored ({len(result.ignored):,})")
        reasons: dict[tuple[str, str], list[str]] = {}
        for each in result.ignored:
            reasons.setdefault((each.cause, each.reason), []).append(named(each.subject))
        for (cause, reason), names in page.first(list(reasons.items()), _MOST_IGNORED, "reasons"):
            page.paragraph(f"{cause} for {listed(names, page.most(2))}: {reason}", style="dim")
    if result.unknowns:
        page.heading("Unknown")
        for unknown in page.first(result.unknowns, _MOST_UNKNOWNS, "unknowns"):
            page.paragraph(f"{_with_subjects(unknown)} [{unknown.id}]", bullet="? ")
            if unknown.remedy:
                page.line((unknown.remedy, "cyan"), indent=4)
    if result.assumptions or result.self_check.summary:
        page.gap()
    if result.self_check.summary:
        page.paragraph(result.self_check.summary, 0, "dim")
    if result.assumptions:
        for index, assumption in enumerate(page.first(result.assumptions, _MOST_ASSUMPTIONS, "assumptions", indent=9)):
            option = f" ({assumption.option})" if assumption.option else ""
            page.paragraph(assumption.summary.rstrip(".") + option, 0, "dim", "         " if index else "Assumed: ")


def _with_subjects(unknown: Unknown) -> str:
    """Return the summary, followed by the objects that it is about unless it names them already."""
    refs = [each for each in unknown.subjects if each not in KINDS]
    said = any(re.search(rf"[ /]{re.escape(parse_ref(ref).name)}\b", unknown.summary) for ref in refs[:3])
    return unknown.summary if said or not refs else f"{unknown.summary} ({listed(map(named, refs))})"
