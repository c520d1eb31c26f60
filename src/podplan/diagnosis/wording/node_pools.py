"""Why a NodePool launches no node for a pod, and Karpenter's own symptoms, as clauses."""

from podplan.karpenter import refusals as r
from podplan.karpenter.disruption.evidence import Why
from podplan.objects.phrases import agreeing, counted, domain_noun, hourly, listed, named, quantity
from podplan.simulation.addons.karpenter import concerns
from podplan.simulation.symptoms import Symptom

_UNUSABLE = {
    "not-ready": "is not Ready",
    "deleting": "is being deleted",
    "fixed-replicas": "has fixed replicas",
    "no-catalogue": "has instance types that podplan does not know",
    "no-types": "has requirements that no instance type meets",
    "out-of-stock": "gets no instances from the cloud",
}
_HOLDS = {
    Why.NOT_SAFE_TO_EVICT: "{} is marked do-not-disrupt",
    Why.BUDGET_SPENT: "the budget of {} allows no eviction",
    Why.SEVERAL_BUDGETS: "{} is under two budgets",
    Why.NO_DESTINATION: "no node can be had for {}",
    Why.POOL_BUDGET: "the budget of {} allows no disruption",
    Why.POOL_OVER_LIMIT: "{} is over its limit",
    Why.OPTED_OUT: "the node is marked do-not-disrupt",
}


def describe_refusal(refusal: r.Refusal) -> str:
    """Return a clause whose subject is the pool: `has the taint gpu:NoSchedule`."""
    match refusal:
        case r.Unusable(why=why):
            return _UNUSABLE[why]
        case r.Untolerated(taint=taint):
            return f"has the taint {taint}, which the pod does not tolerate"
        case r.LabelConflict():
            return _label_conflict(refusal)
        case r.TooLarge(resource=resource, needed=needed, most=most) if needed > most:
            has = f"the largest has {quantity(resource, most)} beside its DaemonSets" if most else "none has any"
            return f"has no type with {quantity(resource, needed)} of {resource}: {has}"
        case r.TooLarge():
            return "has no type with enough of all that the pod requests"
        case r.PortTaken():
            return "runs a DaemonSet that has the pod's host port"
        case r.TopologyUnmet(kind=kind, key=key, open_domains=domains):
            only = f"only {listed(domains, joiner='or')}" if domains else f"no {domain_noun(key)}"
            return f"has no {domain_noun(key)} that the pod's {kind} allows: it allows {only}"
        case r.TooFewValues(key=key, wanted=wanted, found=found):
            return f"has minValues {wanted} for {key}, and the pod leaves {found}"
        case r.AtLimit(resource=resource, limit=limit, used=used, needed=needed):
            figures = f"{quantity(resource, used)} in use, and the pod's node needs {quantity(resource, needed)}"
            return f"is held by its {resource} limit of {quantity(resource, limit)}, with {figures}"
    raise NotImplementedError(type(refusal))


def describe_concern(symptom: Symptom) -> str | None:
    """Return None for a symptom that is not Karpenter's."""
    name = named(symptom.subject)
    match symptom:
        case concerns.NodesHeld(nodes=nodes):
            why = _HOLDS.get(symptom.why, f"it is {symptom.why.value}").format(name)
            return f"the {symptom.purpose} of {listed(nodes, 2)} never ends: {why}"
        case concerns.NodesUnconsolidated(nodes=nodes):
            whose = "in" if symptom.hold == "price" else "for"
            return (
                f"Karpenter keeps {counted(len(nodes), 'little-used node')} {whose} {name}, at {hourly(symptom.price)}"
            )
        case concerns.LaunchedInVain(nodes=nodes):
            them = agreeing(len(nodes), "it", "them")
            return (
                f"{name} launches {counted(len(nodes), 'node')} for {named(symptom.workload)}, which cannot use {them}"
            )
        case concerns.Churn():
            return f"Karpenter replaces the nodes of {name} again and again"
    return None


def _label_conflict(conflict: r.LabelConflict) -> str:
    asker = "the pod's volume" if conflict.for_volume else "the pod"
    if conflict.offered is None:
        return f"does not define the label {conflict.key}, which {asker} needs"
    if conflict.offered.is_empty:
        return f"has no type with the label {conflict.key} as {asker} needs it ({conflict.wanted})"
    return f"has {conflict.key} {conflict.offered}, and {asker} needs {conflict.wanted}"
