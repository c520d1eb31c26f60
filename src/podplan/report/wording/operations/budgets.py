"""Budgets that are at fault in themselves."""

from podplan.diagnosis.causes.operations import budgets as b
from podplan.diagnosis.causes.operations.replicas import SetMaxUnavailable
from podplan.objects.phrases import listed
from podplan.objects.refs import parse_ref
from podplan.report.wording.causes import describe_cause, describe_remedy, remedy_costs
from podplan.report.wording.phrases import agreeing, counted, named


@describe_cause.register
def _(cause: b.BudgetNeverAllows) -> str:
    budget, workloads = named(cause.subject), listed(map(named, cause.workloads))
    why = f"{cause.field} {cause.value} needs {cause.needed} ready, and {workloads} "
    why += f"{agreeing(len(cause.workloads), 'has', 'have')} {counted(cause.pods, 'pod')}"
    if cause.value is None:
        why = "it sets neither minAvailable nor maxUnavailable"
    if cause.hpa:
        text = f"{budget} allows no eviction once {named(cause.hpa)} is at its minimum: {why} then."
    else:
        text = f"{budget} can never allow an eviction: {why}."
        text += f" It blocks the drain of {listed(cause.nodes)}." if cause.nodes else ""
    if cause.operator:
        text += f" {named(cause.operator)} owns it, and may fail over by itself once the node is cordoned."
    return text


@describe_cause.register
def _(cause: b.BudgetsOverlap) -> str:
    return (
        f"{listed(map(named, cause.budgets))} {'both' if len(cause.budgets) == 2 else 'all'} select "
        f"{named(cause.subject)}. A pod under more than one budget cannot be evicted, whatever they allow."
    )


@describe_cause.register
def _(cause: b.BudgetCannotCount) -> str:
    count = len(cause.strays)
    lacks = "no controller" if parse_ref(cause.strays[0]).is_pod else "no scale"
    return (
        f"{named(cause.subject)} allows no eviction: {cause.field} {cause.value} needs a replica count for each pod "
        f"that it selects, and {listed(map(named, cause.strays))} {agreeing(count, 'has', 'have')} {lacks}."
    )


@describe_remedy.register
def _(remedy: SetMaxUnavailable) -> str:
    return f"Give {named(remedy.budget)} maxUnavailable {remedy.max_unavailable}"


@remedy_costs.register
def _(remedy: SetMaxUnavailable) -> list[str]:
    return ["Each eviction takes the only pod down until its replacement is ready."] if remedy.harm > 1 else []


@describe_remedy.register
def _(remedy: b.ChangeCustomResource) -> str:
    return f"Change the replicas or the budget in {named(remedy.operator)}, which would undo an edit to the budget"


@describe_remedy.register
def _(remedy: b.DeleteBudget) -> str:
    return f"Delete {named(remedy.budget)}{', or take its selector away' if remedy.edits else ''}"


@remedy_costs.register
def _(remedy: b.DeleteBudget) -> list[str]:
    return [f"Pods that only {named(remedy.budget)} selects are left without a budget."]


@describe_remedy.register
def _(remedy: b.NarrowBudget) -> str:
    return f"Narrow the selector of {named(remedy.budget)} with {remedy.clause}"


@describe_remedy.register
def _(remedy: b.CountByNumber) -> str:
    return f"Give {named(remedy.budget)} minAvailable {remedy.min_available}, a number that needs no scale"
