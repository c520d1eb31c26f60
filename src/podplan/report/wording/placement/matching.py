"""Selectors, taints and labels that do not match."""

from podplan.diagnosis.causes.placement import idle_selectors, latent, no_match, topology_labels
from podplan.objects.phrases import listed
from podplan.objects.selectors import format_selector
from podplan.report.wording.causes import describe_cause, describe_remedy, remedy_costs
from podplan.report.wording.phrases import agreeing, counted, domain_noun, named
from podplan.report.wording.placement.refusals import refuses
from podplan.report.wording.rejections import gist
from podplan.report.wording.symptoms import describe_symptom
from podplan.scheduler.evidence import AffinityUnmet, LabelMismatch

_LABEL_EFFECTS = {
    "hard": "the hard spread constraint of {workload} rules {them} out",
    "soft": "the soft spread constraints of {workload} give {them} no score",
    "default": "this scheduler does not spread {workload} by default, not even over nodes",
    "anti-affinity": "the anti-affinity of {workload} does not keep pods apart there",
    "affinity": "the pod affinity of {workload} can never be met there",
}


@describe_symptom.register
def _(symptom: latent.RuleIneffective) -> str:
    return f"a placement rule of {named(symptom.subject)} does not work as written"


@describe_cause.register
def _(cause: no_match.NoNodeMatches) -> str:
    workload = named(cause.subject)
    if not cause.nodes:
        return f"The input shows no node for {workload}."
    first, *rest = cause.rejections
    match first.evidence:
        case AffinityUnmet(term):
            wanted, domain = format_selector(term.query.selector), domain_noun(term.topology_key)
            return f"{workload} must share a {domain} with a pod that has {wanted}, and none runs where it could go."
        case LabelMismatch(None):
            return f"The required node affinity of {workload} has no terms, so it matches no node."
        case LabelMismatch():
            text = f"{workload} wants a node with {gist(first).removeprefix('not ')}, and none that it could use has it"
            text += f"; the nearest is {listed(cause.near_labels, joiner='or')}." if cause.near_labels else "."
            return text + (f" Besides, {cause.nodes[0]} {listed(map(refuses, rest))}." if rest else "")
    why = f"{cause.nodes[0]} {listed(map(refuses, cause.rejections))}"
    if len(cause.nodes) == 1:
        return f"Only one node suits {workload}, and it takes no such pod: {why}."
    return f"None of the {len(cause.nodes):,} nodes that suit {workload} takes its pods: {why}."


@describe_cause.register
def _(cause: idle_selectors.SelectorMatchesNothing) -> str:
    fault = {
        "absent": "it has no labelSelector",
        "empty": "its labelSelector is empty, which counts no pod",
        "labels": f"it wants {format_selector(cause.wanted)}, and the pods have {format_selector(cause.own)}",
        "namespaces": "it looks only in other namespaces, where no pod matches",
    }[cause.fault]
    if cause.anti_affinity:
        return f"The anti-affinity of {named(cause.subject)} does nothing: {fault}."
    rule = f"{domain_noun(cause.key)} spread constraint"
    return f"The {rule} of {named(cause.subject)} does nothing: {fault}. It also turns default spreading off."


@describe_cause.register
def _(cause: topology_labels.TopologyLabelMissing) -> str:
    count = len(cause.unlabelled)
    lacking = f"{listed(cause.unlabelled)} {agreeing(count, 'lacks', 'lack')} the label"
    if count == cause.nodes:
        lacking = "No usable node has the label"
    effect = _LABEL_EFFECTS[cause.rule].format(workload=named(cause.subject), them=agreeing(count, "it", "them"))
    similar = f" {agreeing(count, 'It has', 'They have')} {cause.similar_key}." if cause.similar_key else ""
    return f"{lacking} {cause.key}, so {effect}.{similar}"


@describe_remedy.register
def _(remedy: no_match.CorrectNodeSelector) -> str:
    return f"Select nodes by {remedy.key}={remedy.value}"


@describe_remedy.register
def _(remedy: no_match.DropNodeSelector) -> str:
    return f"Stop requiring {remedy.clause}"


@remedy_costs.register
def _(remedy: no_match.DropNodeSelector) -> list[str]:
    return [f"The pods may then run on nodes that lack whatever {remedy.clause.key} stands for."]


@describe_remedy.register
def _(remedy: no_match.LabelMatchingNodes) -> str:
    return f"Label {listed(remedy.nodes)} with {remedy.key}={remedy.value}"


@remedy_costs.register
def _(remedy: no_match.LabelMatchingNodes) -> list[str]:
    return ["Put the label on the node pool too, or replacement nodes will lack it."]


@describe_remedy.register
def _(remedy: no_match.ProvideNodes) -> str:
    return f"Add a node that has {remedy.clause}"


@describe_remedy.register
def _(remedy: no_match.Tolerate) -> str:
    return f"Tolerate {listed(map(str, remedy.taints))}"


@remedy_costs.register
def _(remedy: no_match.Tolerate) -> list[str]:
    return ["The pods then use nodes that were set aside."]


@describe_remedy.register
def _(remedy: no_match.UncordonNode) -> str:
    return f"Uncordon {remedy.node}"


@describe_remedy.register
def _(remedy: no_match.DropAffinity) -> str:
    return "Remove the required pod affinity term"


@describe_remedy.register
def _(remedy: idle_selectors.SelectOwnPods) -> str:
    hardened = ", and make it a hard rule" if remedy.hardened else ""
    return f"Have the rule select the workload's own pods ({format_selector(remedy.own)}){hardened}"


@remedy_costs.register
def _(remedy: idle_selectors.SelectOwnPods) -> list[str]:
    return ["A pod that cannot keep the rule stays Pending."] if remedy.hardened else []


@describe_remedy.register
def _(remedy: topology_labels.LabelTopology) -> str:
    label = f"{remedy.key}={remedy.placeholder}" if remedy.placeholder else remedy.key
    return f"Label {listed(remedy.nodes) if len(remedy.nodes) < 4 else counted(len(remedy.nodes), 'node')} with {label}"


@remedy_costs.register
def _(remedy: topology_labels.LabelTopology) -> list[str]:
    costs = ["New nodes need the label too."]
    if remedy.placeholder:
        costs.append(f"{remedy.placeholder!r} is a stand-in: use each node's real {domain_noun(remedy.key)}.")
    return costs


@describe_remedy.register
def _(remedy: topology_labels.UseTopologyKey) -> str:
    return f"Set topologyKey to {remedy.key}"
