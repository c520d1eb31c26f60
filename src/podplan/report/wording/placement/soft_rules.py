"""Preferences that did not hold."""

from podplan.diagnosis.causes.placement import late_nodes, preferences, soft_rules
from podplan.objects.phrases import listed
from podplan.objects.times import format_duration
from podplan.report.wording.causes import describe_cause, describe_remedy, remedy_costs
from podplan.report.wording.phrases import domain_noun, named
from podplan.report.wording.placement.refusals import refuses, short_by

_ADVANTAGES = {
    "ImageLocality": "has the image",
    "NodeResourcesFit": "scores better on resources",
    "NodeResourcesLeastAllocated": "has more room",
    "NodeResourcesMostAllocated": "is fuller",
    "NodeResourcesBalancedAllocation": "keeps cpu and memory more even",
    "NodeAffinity": "is a preferred node",
    "InterPodAffinity": "suits pod affinity better",
    "PodTopologySpread": "spreads better",
    "TaintToleration": "has fewer PreferNoSchedule taints",
}


def _goes_against(cause: soft_rules.SoftRuleBroken) -> str:
    rule = {
        "spread": f"its soft {domain_noun(cause.key)} spread",
        "default-spread": "default spreading",
        "anti-affinity": "its preferred anti-affinity",
        "affinity": "its preferred pod affinity",
        "node-affinity": "its preferred node affinity",
    }[cause.rule]
    return f"{cause.pod} goes to {cause.node} despite {rule}"


@describe_cause.register
def _(cause: soft_rules.SoftRuleOutscored) -> str:
    ours, theirs = cause.totals
    if ours < theirs:
        return (
            f"{_goes_against(cause)}, although {cause.expected} should have won by {theirs - ours}. "
            "The input does not show why: the cluster was different then, or the scheduler did not look at that node."
        )
    table = ", ".join(f"{plugin} {lead:+}" for plugin, lead in cause.leads)
    result = f"ties with {cause.expected}" if ours == theirs else f"beats {cause.expected} by {ours - theirs}"
    if not cause.leads:
        return f"{_goes_against(cause)}: it {result}, since the rule scores both the same."
    advantage = _ADVANTAGES.get(cause.leads[0][0], "scores better elsewhere")
    idle = "" if cause.has_requests else " The pods request nothing, so they hardly lower their node's score."
    return f"{_goes_against(cause)}: {cause.node} {advantage} and {result} ({table}).{idle}"


@describe_cause.register
def _(cause: soft_rules.SoftRuleNoRoom) -> str:
    if cause.refusal is None:
        return f"{_goes_against(cause)}: every {domain_noun(cause.key)} that it can use has such a pod already."
    which = "the only node" if cause.nodes == 1 else f"the closest of {cause.nodes:,} nodes"
    return f"{_goes_against(cause)}: {cause.closest}, {which} that would honour it, {refuses(cause.refusal)}."


@describe_cause.register
def _(cause: late_nodes.NodesJoinedLater) -> str:
    return (
        f"{cause.pods} pods of {named(cause.subject)} share {cause.node}, the only node for them "
        f"when they were placed: {listed(cause.later, 2)} joined at least {format_duration(round(cause.gap))} later, "
        "and nothing moves a pod."
    )


@describe_remedy.register
def _(remedy: preferences.RaiseWeight) -> str:
    return f"Raise the term's weight to {remedy.weight}"


@describe_remedy.register
def _(remedy: preferences.TightenSkew) -> str:
    return f"Lower maxSkew to 1 on the {domain_noun(remedy.key)} spread"


@describe_remedy.register
def _(remedy: preferences.RequireNodes) -> str:
    return "Require the most preferred kind of node"


@remedy_costs.register
def _(remedy: preferences.RequireNodes) -> list[str]:
    return ["Pods stay Pending when those nodes are full or gone."]


@describe_remedy.register
def _(remedy: soft_rules.SetRequests) -> str:
    return f"Request {listed(f'{amount} {resource}' for resource, amount in remedy.requests)} for each pod"


@remedy_costs.register
def _(remedy: soft_rules.SetRequests) -> list[str]:
    return ["These amounts are a trial: request what the pods really use, and rehearse again."]


@describe_remedy.register
def _(remedy: soft_rules.RestartWorkload) -> str:
    return f"Restart {named(remedy.workload)}, so that its pods are placed again"


@describe_remedy.register
def _(remedy: soft_rules.FreeRoom) -> str:
    return f"Free {short_by(remedy.shortfall)} on {remedy.node}"
