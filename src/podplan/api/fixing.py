"""Adds fixes to a result, and writes them to the user's manifests."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from podplan.diagnosis.wording.phrases import named
from podplan.objects.errors import InputError
from podplan.report.model import Result

if TYPE_CHECKING:
    from podplan.diagnosis.model import Finding
    from podplan.simulation.exploring.explorer import Effort, Progress
    from podplan.simulation.rehearsal import Rehearsal

Fixes = Literal["none", "suggest", "verify"]

_OBSTACLES = {
    "unverified": "no fix is verified",
    "loses-data": "its fix loses data",
    "needs-judgement": "only you can tell whether its fix is safe for this program",
    "not-in-files": "its fix is not just an edit of manifests that podplan can change",
    "clashes": "its fix does not hold beside another one; run podplan again",
}


def add_fixes(
    result: Result,
    findings: Sequence[Finding],
    rehearsal: Rehearsal,
    mode: Fixes,
    effort: Effort,
    progress: Progress | None = None,
) -> None:
    if mode not in ("none", "suggest", "verify"):
        raise InputError("fixes must be none, suggest or verify")
    if mode == "none" or not any(each.remedies for each in findings):
        return
    from podplan.diagnosis.fixes.engine import attach_fixes
    from podplan.report.building.findings import reported_findings

    cases = [(finding, rehearsal) for finding in findings]
    already_so = {finding for finding in findings if finding.severity == "info" and not finding.harmless}
    attach_fixes(cases, mode, seed=effort.seed, workers=effort.workers, progress=progress, beside_the_point=already_so)
    result.findings = reported_findings(findings)


def write_fixes(findings: Sequence[Finding], seed: int = 0) -> list[str]:
    """Edits all of the files or none, and says what was and was not written. Raises InputError."""
    from podplan.diagnosis.fixes.choosing import choose_to_write, remedies_of
    from podplan.diagnosis.fixes.model import Fix
    from podplan.report.fixes.building import file_edits
    from podplan.report.wording.fixes import describe_fix, trade_offs_of
    from podplan.sources.patching import patch_files, why_not_editable, write_patches

    def refusal(fix: Fix) -> str | None:
        return next(filter(None, (why_not_editable(obj) for obj, _ in file_edits(fix))), None)

    choices = choose_to_write(findings, lambda fix: refusal(fix) is None, seed)
    fixes = list(dict.fromkeys(choice for choice in choices.values() if isinstance(choice, Fix)))
    targets = {ref: target for fix in fixes for ref, target in fix.targets.items()}
    patches = patch_files(file_edits(Fix(remedies_of(fixes), targets=targets)))
    write_patches(patches)
    notes = [
        " ".join([f"fixed {named(next(iter(fix.targets)))}: {describe_fix(fix)}.", *trade_offs_of(fix)])
        for fix in fixes
    ]
    for finding, choice in choices.items():
        if not isinstance(choice, Fix):
            reason = (choice == "not-in-files" and refusal(finding.fixes[0])) or _OBSTACLES[choice]
            notes.append(f"not written for {finding.cause.id} in {named(finding.cause.subject)}: {reason}")
    return [*notes, *([f"wrote {patch.file}" for patch in patches] or ["no file was changed"])]
