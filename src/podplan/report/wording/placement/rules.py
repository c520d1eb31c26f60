"""Hard rules that block, skew that rollouts and scale-ins leave, and changes to rules."""

from podplan.diagnosis.causes.placement import drift, hard_rules, spreading
from podplan.objects.phrases import listed
from podplan.objects.selectors import format_selector
from podplan.report.wording.causes import describe_cause, describe_remedy, remedy_costs
from podplan.report.wording.phrases import counted, domain_noun, named
from podplan.report.wording.placement.refusals import refuses
from podplan.simulation.symptoms import PiledUp, Skewed

_WAITS = "A pod that cannot keep the rule stays Pending."


@describe_cause.register
def _(cause: hard_rules.AntiAffinityBlocks) -> str:
    term, workload = cause.blockers[0].term, named(cause.subject)
    noun, count = domain_noun(term.topology_key), len(cause.blockers)
    holders = listed(
        f"{each.domain} has {each.other.partition('/')[2]}{' (terminating)' * each.other_terminating}"
        for each in cause.blockers
    )
    if cause.only_siblings and cause.everywhere and cause.replicas > count:
        need = f"{workload} needs a {noun} for each of its {cause.replicas} replicas (required anti-affinity)"
        return f"{need}, and can use only {count}: {holders}."
    whose = "its pods" if cause.rule_of == cause.subject else f"the pods of {workload}"
    where = f"every {noun} that they could use" if cause.everywhere else counted(count, noun)
    rule = f"The required anti-affinity of {named(cause.rule_of)} against {format_selector(term.query.selector)}"
    return f"{rule} keeps {whose} off {where}: {holders}."


@describe_cause.register
def _(cause: hard_rules.SpreadCountsUnusableDomain) -> str:
    skew, noun = cause.skew, domain_noun(cause.skew.key)
    rule, cap = f"The hard {noun} spread of {named(cause.subject)}", counted(skew.lowest + skew.max_skew, "pod")
    if cause.refusal is None:
        too_few = f"has minDomains {cause.min_domains} but finds {counted(cause.domains, noun)}"
        return f"{rule} {too_few}, so each is capped at {cap}."
    refusal = f"{'it' if noun == 'node' else 'its closest node'} {refuses(cause.refusal)}"
    return (
        f"{rule} counts {skew.lowest_domain} with {counted(skew.lowest, 'pod')}, although {refusal}. "
        f"That caps every other {noun} at {cap}."
    )


@describe_cause.register
def _(cause: drift.RolloutSkewsSpread) -> str:
    return (
        f"A rollout of {named(cause.subject)} can end {_split(cause.skew)}: its spread constraint counts "
        "old and new pods together, and then the old ones go."
    )


@describe_cause.register
def _(cause: drift.ScaleInSkewsSpread) -> str:
    return (
        f"Scaling {named(cause.subject)} from {cause.before} to {cause.after} can leave it {_split(cause.skew)}: "
        "spread is not checked when pods are deleted."
    )


def _split(skew: Skewed | PiledUp) -> str:
    if isinstance(skew, PiledUp):
        return f"all on {skew.node}"
    counts = [str(count) for _, count in skew.counts]
    split = "/".join(counts) if len(counts) <= 6 else f"{counts[-1]} to {counts[0]}"
    return f"at {split} by {domain_noun(skew.topology_key)}, above maxSkew {skew.max_skew}"


@describe_remedy.register
def _(remedy: spreading.SpreadBy) -> str:
    return f"Add a {'hard' if remedy.hard else 'soft'} spread constraint by {domain_noun(remedy.key)} with maxSkew 1"


@remedy_costs.register
def _(remedy: spreading.SpreadBy) -> list[str]:
    return [_WAITS] if remedy.hard else []


@describe_remedy.register
def _(remedy: spreading.HardenSpread) -> str:
    safeguards = f", with {listed(remedy.safeguards)}" if remedy.safeguards else ""
    return f"Make the {domain_noun(remedy.key)} spread hard (DoNotSchedule){safeguards}"


@describe_remedy.register
def _(remedy: spreading.RequireTerm) -> str:
    return f"Make the {'anti-affinity' if remedy.anti else 'pod affinity'} required"


@remedy_costs.register
def _(remedy: spreading.HardenSpread | spreading.RequireTerm) -> list[str]:
    return [_WAITS]


@describe_remedy.register
def _(remedy: spreading.Soften) -> str:
    if remedy.anti_affinity:
        return "Make the anti-affinity preferred instead of required"
    return f"Make the {domain_noun(remedy.key)} spread soft (ScheduleAnyway)"


@describe_remedy.register
def _(remedy: hard_rules.ReplaceWithSpread) -> str:
    return f"Replace the anti-affinity with a hard spread constraint by {domain_noun(remedy.key)}"


@remedy_costs.register
def _(remedy: spreading.Soften | hard_rules.ReplaceWithSpread) -> list[str]:
    return [f"More replicas may then share a {domain_noun(remedy.key)}, and they do not move apart later."]


@describe_remedy.register
def _(remedy: hard_rules.NarrowSelector) -> str:
    return f"Narrow the anti-affinity of {named(remedy.workload)} to its own pods"


@describe_remedy.register
def _(remedy: hard_rules.HonourTaints) -> str:
    return f"Set nodeTaintsPolicy to Honor on the {domain_noun(remedy.key)} spread"


@describe_remedy.register
def _(remedy: hard_rules.HonourNodeAffinity) -> str:
    return f"Set nodeAffinityPolicy to Honor on the {domain_noun(remedy.key)} spread"


@describe_remedy.register
def _(remedy: hard_rules.LowerMinDomains) -> str:
    return f"Lower minDomains to {remedy.domains}" if remedy.domains > 1 else "Remove minDomains"


@describe_remedy.register
def _(remedy: drift.CountOneRevision) -> str:
    return f"Add pod-template-hash to the matchLabelKeys of the {domain_noun(remedy.key)} spread"


@describe_remedy.register
def _(remedy: drift.ReplaceInPlace) -> str:
    return "Set maxSurge to 0 and maxUnavailable to 1"


@remedy_costs.register
def _(remedy: drift.ReplaceInPlace) -> list[str]:
    return ["Rollouts take longer, and run one replica short."]


@describe_remedy.register
def _(remedy: drift.Rebalance) -> str:
    return f"Run the descheduler's RemovePodsViolatingTopologySpreadConstraint for {named(remedy.workload)}"


@describe_remedy.register
def _(remedy: drift.SetDeletionCost) -> str:
    return "Before scaling in, give the pods that should go a lower controller.kubernetes.io/pod-deletion-cost"
