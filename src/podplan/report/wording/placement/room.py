"""Full nodes, and how to make room."""

from podplan.diagnosis.causes.placement import room
from podplan.diagnosis.causes.placement.more_nodes import AddNodesLike
from podplan.diagnosis.causes.placement.pending import OtherBlocker
from podplan.objects.phrases import listed
from podplan.report.wording.causes import describe_cause, describe_remedy, remedy_costs
from podplan.report.wording.phrases import agreeing, counted, named, quantity
from podplan.report.wording.placement.refusals import short_by
from podplan.report.wording.rejections import detail
from podplan.scheduler.evidence import Shortfall

_SOURCES = {
    "containers": "",
    "limits": " (a limit without a request counts as one)",
    "init": " (init containers included)",
    "admission": " (with what a LimitRange, a sidecar or overhead adds)",
}


@describe_cause.register
def _(cause: room.RequestsDoNotFit) -> str:
    first = cause.shortfalls[0]
    needs = listed(f"{quantity(each.resource, each.needed)} {each.resource}" for each in cause.shortfalls)
    opening = f"{named(cause.subject)} asks for {needs}{_SOURCES[cause.source]}"
    if not first.allocatable:
        return f"{opening}, and no node that it may use has any {first.resource}."
    if cause.largest_empty < first.needed:
        largest = f"{quantity(first.resource, max(cause.largest_empty, 0))} {first.resource}"
        return f"{opening}, too much even for an empty node: the largest that it may use has {largest} for pods."
    which = "the only node left to it" if cause.nodes == 1 else f"the closest of {cause.nodes:,} full nodes"
    text = f"{opening}; {cause.node}, {which}, is {listed(map(short_by, cause.shortfalls))} short."
    if cause.nodes > 1 and cause.free_in_all >= first.needed:
        text += (
            f" Together they have {quantity(first.resource, cause.free_in_all)} {first.resource} free, but in pieces."
        )
    return text


@describe_cause.register
def _(cause: room.NodeSlotsExhausted) -> str:
    limit = cause.limit
    if isinstance(limit, Shortfall):
        used = f"runs {limit.allocatable - limit.free} of at most {limit.allocatable} pods"
    else:
        used = f"has {limit.attached} of at most {limit.limit} {limit.driver} volumes"
    more = cause.nodes - 1
    others = f" {counted(more, 'more node')} {agreeing(more, 'is', 'are')} at the limit too." if more else ""
    spare = f"has cpu and memory for {named(cause.subject)} but " if cause.has_room else ""
    return f"{cause.node} {spare}{used}.{others}"


@describe_cause.register
def _(cause: room.DaemonSetNoRoom) -> str:
    others = f" and {counted(cause.missing - 1, 'more node')}" if cause.missing > 1 else ""
    return (
        f"{named(cause.subject)} is missing on {cause.node}{others}: {cause.node} is "
        f"{listed(map(short_by, cause.shortfalls))} short, and at priority {cause.priority:,} it cannot preempt "
        "enough. More nodes do not help."
    )


@describe_cause.register
def _(cause: OtherBlocker) -> str:
    others = f" and {counted(cause.nodes - 1, 'more node')}" if cause.nodes > 1 else ""
    return f"{named(cause.subject)} is kept off {cause.node}{others}: {detail(cause.rejection)}."


@describe_remedy.register
def _(remedy: AddNodesLike) -> str:
    size = f", with {remedy.factor} times the cpu and memory" if remedy.factor > 1 else ""
    where = f" in {listed(remedy.zones)}" if remedy.zones else ""
    return f"Add {counted(len(remedy.models), 'node')} like {listed(dict.fromkeys(remedy.models))}{where}{size}"


@remedy_costs.register
def _(remedy: AddNodesLike) -> list[str]:
    return [f"You pay for {counted(len(remedy.models), 'more node')}."]


@describe_remedy.register
def _(remedy: room.LowerRequests) -> str:
    changes = (f"{name} from {quantity(name, old)} to {quantity(name, new)}" for name, old, new in remedy.changes)
    return f"Lower the pod's request for {listed(changes)}"


@remedy_costs.register
def _(remedy: room.LowerRequests) -> list[str]:
    return ["A pod that uses more than it requests is slowed or evicted first on a busy node. Check its real use."]


@describe_remedy.register
def _(remedy: room.RaisePodLimit) -> str:
    return f"Raise the kubelet's maxPods to {remedy.limit} or more, if the network has addresses for them"


@describe_remedy.register
def _(remedy: room.RaisePriority) -> str:
    return f"Set priorityClassName to {remedy.priority_class}"


@remedy_costs.register
def _(remedy: room.RaisePriority) -> list[str]:
    return [f"It preempts {listed(remedy.victims)}."]
