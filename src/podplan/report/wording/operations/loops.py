"""Rules that undo each other."""

from podplan.diagnosis.causes.operations import loops
from podplan.objects.phrases import listed
from podplan.report.wording.causes import describe_cause, describe_remedy, remedy_costs
from podplan.report.wording.phrases import agreeing, counted, named
from podplan.report.wording.rejections import detail, gist


@describe_cause.register
def _(cause: loops.DeschedulerLoop) -> str:
    text = (
        f"{cause.strategy} evicts {counted(cause.evictions, 'pod')} from {listed(cause.nodes)} in each cycle, "
        f"and the scheduler puts {agreeing(cause.evictions, 'it', 'them')} back"
    )
    if cause.rejection:
        return f"{text}: {gist(cause.rejection)} on {cause.rival} ({detail(cause.rejection)})."
    return f"{text}: {cause.rival} loses on {cause.plugin}." if cause.plugin else f"{text}."


@describe_cause.register
def _(cause: loops.AutoscalerLoop) -> str:
    node = f"evicts {counted(cause.evictions, 'pod')} of {listed(map(named, cause.evicted))}" if cause.evictions else ""
    removal = f"Scale-down {node} and removes a node" if node else "Scale-down removes an empty node"
    between = f", the descheduler's {cause.strategy} evicts pods" if cause.strategy else ""
    reason = f"for {listed(map(named, cause.grows_for))}" if cause.grows_for else "to reach its minimum"
    return f"{removal} of {named(cause.subject)}{between}, and scale-up adds one again {reason}."


@describe_remedy.register
def _(remedy: loops.ChangePolicy) -> str:
    return {
        "node-fit": "Turn on nodeFit in the descheduler's policy",
        "exclude": f"Exclude the namespace {remedy.namespace} from {remedy.strategy}",
        "disable": f"Turn {remedy.strategy} off",
    }[remedy.change]


@describe_remedy.register
def _(remedy: loops.PackTightly) -> str:
    return "Have the scheduler score by MostAllocated, where the provider lets you"


@describe_remedy.register
def _(remedy: loops.KeepGroupSize) -> str:
    return f"Raise the minimum size of {remedy.group} to {remedy.size}"


@describe_remedy.register
def _(remedy: loops.KeepItsNode) -> str:
    return f"Mark the pods of {listed(map(named, remedy.workloads))} as not safe to evict"


@remedy_costs.register
def _(remedy: loops.KeepItsNode) -> list[str]:
    return ["The autoscaler never removes the nodes that they are on."]
