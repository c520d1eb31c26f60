"""Nodes that scale-down leaves."""

from podplan.autoscaler.scale_down.evidence import Reason
from podplan.diagnosis.causes.autoscaling import holding_pods, kept_nodes
from podplan.objects.phrases import listed
from podplan.objects.refs import parse_ref
from podplan.report.wording.causes import describe_cause, describe_remedy, remedy_costs
from podplan.report.wording.phrases import agreeing, counted, named
from podplan.report.wording.placement.refusals import refuses

_REASONS = {
    Reason.NOT_SAFE_TO_EVICT: "it is annotated safe-to-evict={}",
    Reason.NO_CONTROLLER: "it has no controller that the autoscaler knows",
    Reason.CONTROLLER_GONE: "its controller does not exist",
    Reason.TOO_FEW_REPLICAS: "it has fewer replicas than --min-replica-count",
    Reason.SYSTEM_POD: "it is in kube-system without a disruption budget",
    Reason.LOCAL_STORAGE: "it has local storage ({})",
    Reason.BUDGET_SPENT: "{} allows no disruption",
}
_COSTS = {
    Reason.LOCAL_STORAGE: "What a pod keeps in those volumes is lost when it moves.",
    Reason.NO_CONTROLLER: "Nothing may create the pod again once it is evicted.",
    Reason.NOT_SAFE_TO_EVICT: "Someone opted out, perhaps for a reason.",
}


@describe_cause.register
def _(cause: holding_pods.BlockedByPod) -> str:
    reasons = [
        _REASONS[reason].format(listed(named(each) if "/" in each else each for each in subjects))
        for reason, subjects in cause.reasons
    ]
    text = f"{named(cause.subject)} keeps {listed(cause.nodes)} from being scaled down: {listed(reasons)}."
    if len(cause.alone) == len(cause.nodes):
        return f"{text} No other pod holds {agreeing(len(cause.nodes), 'that node', 'those nodes')}."
    return f"{text} Other pods hold {listed(node for node in cause.nodes if node not in cause.alone)} too."


@describe_remedy.register
def _(remedy: holding_pods.MarkEvictable) -> str:
    pods = "" if parse_ref(remedy.workload).is_pod else "the pods of "
    return f"Annotate {pods}{named(remedy.workload)} with {remedy.key}={remedy.value}"


@remedy_costs.register
def _(remedy: holding_pods.MarkEvictable) -> list[str]:
    return [_COSTS[remedy.reason]] if remedy.reason in _COSTS else []


@describe_remedy.register
def _(remedy: holding_pods.AddSystemBudget) -> str:
    return f"Give {named(remedy.workload)} a disruption budget with maxUnavailable 1"


@describe_remedy.register
def _(remedy: holding_pods.LoosenBudget) -> str:
    return f"Set maxUnavailable to 1 in {named(remedy.budget)}"


@describe_remedy.register
def _(remedy: holding_pods.MoveByHand) -> str:
    return f"Drain {listed(remedy.nodes)} by hand"


@describe_cause.register
def _(cause: kept_nodes.ThresholdUnreachable) -> str:
    empty = cause.empty
    return (
        f"With only its DaemonSet and mirror pods, a node of {named(cause.subject)} is at {empty.ratio:.0%} of its "
        f"{empty.resource}; the scale-down threshold is {empty.threshold:.0%}. That keeps {listed(cause.nodes)}."
    )


@describe_remedy.register
def _(remedy: kept_nodes.UseLargerNodes) -> str:
    return f"Give {remedy.group} larger nodes, or the DaemonSets smaller requests"


@describe_cause.register
def _(cause: kept_nodes.NoDestination) -> str:
    reasons = [f"{node} {refuses(rejection)}" for node, rejection in cause.refusals]
    if cause.others > len(reasons):
        reasons.append(f"and so on for {counted(cause.others - len(reasons), 'more node')}")
    stay = agreeing(len(cause.nodes), "is under the threshold but stays", "are under the threshold but stay")
    why = f". From {cause.nodes[0]}: {'; '.join(reasons)}" if reasons else ""
    pod = named(cause.subject) if parse_ref(cause.subject).is_pod else f"a pod of {named(cause.subject)}"
    return f"{listed(cause.nodes)} {stay}, because {pod} would fit no other node{why}."


@describe_cause.register
def _(cause: kept_nodes.HeldAtMinimum) -> str:
    empty = agreeing(len(cause.nodes), "is empty but stays", "are empty but stay")
    return f"{listed(cause.nodes)} {empty}, because {named(cause.subject)} is at its minimum of {cause.minimum}."


@describe_remedy.register
def _(remedy: kept_nodes.RelaxRule) -> str:
    return {
        "selector": "Drop that label from the node selector of {}",
        "anti-affinity": "Drop the required anti-affinity term of {}",
        "spread": "Make the spread constraint of {} ScheduleAnyway",
    }[remedy.rule].format(named(remedy.workload))


@describe_remedy.register
def _(remedy: kept_nodes.MakeRoom) -> str:
    return f"Make a place for {remedy.pod} on another node, or accept that its node stays"
