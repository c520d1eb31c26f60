"""What a check tried, a short ranked list, and what each workload survives."""

from podplan.objects.phrases import agreeing, counted, listed
from podplan.report.model import Check, Trials
from podplan.report.text.findings import write_findings
from podplan.report.text.page import TO_COPY, Need, Page
from podplan.report.text.survival import write_survival
from podplan.report.wording.check import TRIAL_NOUNS


def write_check_answer(result: Check, page: Page) -> None:
    page.paragraph(trials_tried(result.trials), indent=0, style="dim")


def write_check_advice(result: Check, page: Page) -> None:
    write_findings(result.findings, page, ranked=True)
    page.gap()
    if command := next(filter(None, (each.replay_command for each in result.findings)), None):
        with page.optional(Need.DETAIL):
            page.line("To watch one: ", (command, TO_COPY))
    if result.out_of_scope:
        page.line(f"Not shown: {counted(result.out_of_scope, 'finding')} outside -n and -l; -A shows every namespace.")
    if result.known:
        with page.optional(Need.NONE, "what the baseline has"):
            page.heading(f"In the baseline ({len(result.known):,})")
            for each in result.known:
                page.paragraph(f"{each.cause} ({each.severity}): {each.summary}", style="dim", bullet="- ")
    # The table also holds what was so before or is ignored, which would seem to contradict `safe`.
    contradicts = result.verdict == "safe" and any({*each.trials.values()} - {"ok"} for each in result.workloads)
    with page.optional(Need.NONE if contradicts or result.known else Need.DETAIL, "what each workload survives"):
        write_survival(result.workloads, page)
        if contradicts:
            page.paragraph("What is not ok here was so before, is ignored, or does no harm.", 0, "dim")


def trials_tried(trials: Trials) -> str:
    kinds = [counted(trials.counts[kind], *nouns) for kind, nouns in TRIAL_NOUNS.items() if kind in trials.counts]
    sentences = []
    if kinds:
        starts = f", after each of {trials.placements} ways that the apply can end" if trials.placements > 1 else ""
        times = {1: "once", 2: "twice"}.get(trials.runs, f"up to {trials.runs:,} times")
        search = ", and searched for worse outcomes" if trials.search else ""
        sentences.append(f"Simulated {listed(kinds, None)}, each {times}{starts}{search}.")
    if trials.folded:
        sentences.append(
            f"{trials.folded:,} of them {agreeing(trials.folded, 'takes', 'take')} the result of an identical node."
        )
    if trials.skipped:
        sentences.append(f"Skipped {counted(trials.skipped, 'trial')} that the change cannot affect.")
    return " ".join(sentences)
