"""Disruptions and preemptions that take a workload's pods."""

from podplan.diagnosis.causes.operations import outages as o
from podplan.diagnosis.causes.operations import preemption as p
from podplan.diagnosis.causes.operations.replicas import Protect, ReplicateWithData, ReplicateWithLocalData
from podplan.objects.phrases import listed
from podplan.objects.refs import parse_ref
from podplan.report.wording.causes import describe_cause, describe_remedy, remedy_costs
from podplan.report.wording.phrases import agreeing, counted, domain_noun, named

_WAYS = {
    "bypass": "--disable-eviction deletes pods without asking any budget.",
    "deletion": "No budget applies to a deletion.",
    "failure": "No budget helps against a failure.",
    "taint": "A NoExecute taint evicts without asking any budget.",
    "preemption": "No budget is sure to stop a preemption.",
}


@describe_cause.register
def _(cause: o.TakesAllReplicas) -> str:
    name, where = named(cause.subject), f"in {cause.zone}" if cause.zone else f"on {listed(cause.nodes)}"
    if cause.way == "rollout":
        pods = "its only pod" if cause.ready <= 1 else f"all {cause.ready} ready pods"
        return f"The rollout of {name} stops {pods} before a new one is ready."
    if cause.replicas <= 1:
        return f"{name} has one replica, {where}, so nothing serves until a replacement is ready."
    pods = {1: "The only ready pod", 2: "Both ready pods"}.get(cause.ready, f"All {cause.ready} ready pods")
    pods += f" of {name} {agreeing(cause.ready, 'is', 'are')}"
    if cause.way != "eviction":
        return f"{pods} {where}. {_WAYS[cause.way]}"
    them = agreeing(cause.ready, "it", "them")
    if cause.lax_budget:
        return f"{pods} {where}, and {named(cause.lax_budget)} lets {them} go with none left."
    idle = f": {named(cause.idle_budget)} selects no pod" if cause.idle_budget else ""
    return f"{pods} {where}, and no budget covers {them}{idle}."


@describe_cause.register
def _(cause: o.NothingRecreates) -> str:
    if cause.backoff_limit is None:
        return f"{named(cause.subject)} has no controller, so nothing recreates it once it is gone from {cause.node}."
    return (
        f"The pod that {named(cause.subject)} loses on {cause.node} counts as a failure, "
        f"which takes it past its backoffLimit of {cause.backoff_limit}."
    )


@describe_cause.register
def _(cause: p.PreemptionEvicts) -> str:
    own = f"{cause.priority}{'' if cause.has_class else ', no class'}"
    text = (
        f"{named(cause.by)} (priority {cause.by_priority}) fits only by evicting {counted(len(cause.victims), 'pod')} "
        f"of {named(cause.subject)} (priority {own}) from {listed(cause.nodes)}"
    )
    text += f", against {listed(map(named, cause.budgets_broken))}." if cause.budgets_broken else "."
    if cause.moved_to:
        text += f" Replacements go to {listed(cause.moved_to)}."
    if cause.pending:
        text += f" {counted(cause.pending, 'replacement')} {agreeing(cause.pending, 'stays', 'stay')} Pending."
    return text + " Nothing recreates it." * parse_ref(cause.subject).is_pod


@describe_remedy.register
def _(remedy: Protect) -> str:
    parts = []
    if remedy.replicas:
        parts.append(f"{remedy.replicas} replicas" + (f" (the minimum of {named(remedy.hpa)})" if remedy.hpa else ""))
    if remedy.budget:
        parts.append("a budget with maxUnavailable 1")
    if remedy.spread_key:
        parts.append(f"a hard spread by {domain_noun(remedy.spread_key)}")
    return f"Give {named(remedy.workload)} {listed(parts)}"


@remedy_costs.register
def _(remedy: Protect) -> list[str]:
    if isinstance(remedy, ReplicateWithData):
        return ["It keeps data on a volume: a second copy is safe only if the program is made for that."]
    if isinstance(remedy, ReplicateWithLocalData):
        return ["Each copy gets its own local volume: if the program keeps state there, the copies will disagree."]
    return ["The program must be able to run as two copies."] if remedy.replicas == 2 else []


@describe_remedy.register
def _(remedy: o.CorrectBudgetSelector) -> str:
    return f"Give {named(remedy.budget)} the selector of {named(remedy.workload)}"


@describe_remedy.register
def _(remedy: o.SurgeBeforeStopping) -> str:
    return "Set maxUnavailable to 0 and maxSurge to 1"


@describe_remedy.register
def _(remedy: o.KeepToBudgets) -> str:
    return "Drain without --disable-eviction"


@describe_remedy.register
def _(remedy: o.RaiseBackoffLimit) -> str:
    return f"Raise the backoffLimit of {named(remedy.job)} to {remedy.limit}"


@describe_remedy.register
def _(remedy: p.RaisePriority) -> str:
    return f"Give {named(remedy.workload)} the PriorityClass {remedy.priority_class} too"


@describe_remedy.register
def _(remedy: p.NeverPreempt) -> str:
    return f"Give {named(remedy.workload)} a new PriorityClass, {remedy.priority_class}, with preemptionPolicy Never"
