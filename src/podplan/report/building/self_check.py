"""The comparison with the cluster's own statuses, as a result holds it."""

from collections import Counter

from podplan.objects.phrases import agreeing, counted, listed, named
from podplan.report.model import Disagreement, SelfCheck
from podplan.simulation.self_check import Comparison


def reported_self_check(comparisons: list[Comparison]) -> SelfCheck:
    agreed = Counter(each.noun for each in comparisons if each.agrees)
    differing = [each for each in comparisons if not each.agrees]
    clauses = []
    if agreed:
        counts = listed([counted(count, noun) for noun, count in agreed.items()], None)
        clauses.append(f"{counts} {agreeing(agreed.total(), 'agrees', 'agree')}")
    if differing:
        clauses.append(
            f"{listed([named(each.subject) for each in differing])} {agreeing(len(differing), 'differs', 'differ')}"
        )
    return SelfCheck(
        agreed=agreed.total(),
        disagreed=[Disagreement(subject=each.subject, ours=each.ours, theirs=each.theirs) for each in differing],
        summary=f"Checked against the cluster: {'; '.join(clauses)}." if clauses else "",
    )
