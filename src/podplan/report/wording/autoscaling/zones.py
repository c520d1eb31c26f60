"""Groups and their zones."""

from podplan.diagnosis.causes.autoscaling import zones
from podplan.objects.phrases import listed
from podplan.report.fixes.operation_commands import operation_command
from podplan.report.wording.autoscaling.commands import size_command
from podplan.report.wording.causes import describe_cause, describe_remedy, remedy_command, remedy_costs
from podplan.report.wording.phrases import agreeing, counted, named


@describe_cause.register
def _(cause: zones.GroupSpansZones) -> str:
    opening = (
        f"{named(cause.workload)} needs a node in {listed(cause.wanted, joiner='or')}, and {named(cause.subject)} "
        f"cannot aim there: it spans {listed(cause.zones)}, and the cloud picks the zone."
    )
    if cause.grows:
        return f"{opening} A node that comes up in {cause.other} is of no use."
    return f"{opening} Its template names {cause.other}, so it does not grow at all."


@describe_remedy.register
def _(remedy: zones.GroupForEachZone) -> str:
    name = remedy.group.name
    return f"Add a group like {name} for each of {listed(remedy.group.zones)}, and stop {name} from growing"


@remedy_costs.register
def _(remedy: zones.GroupForEachZone) -> list[str]:
    return ["The new groups stay even only with --balance-similar-node-groups."]


@describe_cause.register
def _(cause: zones.GroupsNotBalanced) -> str:
    sizes = listed(f"{name} ({zone}) at {size}" for name, zone, size in cause.sizes)
    reasons = [] if cause.balancing else ["--balance-similar-node-groups is off"]
    if cause.difference:
        aspect, key, own, other = cause.difference
        field = f"the label {key}" if aspect == "label" else key
        reasons.append(f"{cause.twin} is not similar, for {field} ({other or 'none'} against {own or 'none'})")
    why = ", and ".join(reasons) or "balancing shares out only new nodes, among the groups that take the same pods"
    return f"The scale-up leaves {sizes}: {why}."


@describe_cause.register
def _(cause: zones.SpreadMissesZones) -> str:
    total = counted(len(cause.used) + len(cause.absent), "zone")
    return (
        f"{named(cause.subject)} is spread over {len(cause.used)} of {total}: {listed(cause.absent)} "
        f"{agreeing(len(cause.absent), 'has', 'have')} no node, so its rule does not count "
        f"{agreeing(len(cause.absent), 'it', 'them')}. Nothing makes {listed(cause.groups)} grow there, "
        "and no pod moves later."
    )


@describe_remedy.register
def _(remedy: zones.RequireDomains) -> str:
    return f"Set minDomains to {remedy.domains}" + ", and make the rule hard" * (len(remedy.edits) > 1)


@remedy_costs.register
def _(remedy: zones.RequireDomains) -> list[str]:
    return ["While a zone is down, each other zone takes only maxSkew pods."]


@describe_remedy.register
def _(remedy: zones.NodeInEachZone) -> str:
    restart = f", then restart {named(remedy.workload)}" if remedy.operations else ""
    return f"Raise the minimum size of {listed(each.name for each in remedy.before)} to a node for each zone{restart}"


@remedy_command.register
def _(remedy: zones.NodeInEachZone) -> str | None:
    sizes = [size_command(*pair) for pair in zip(remedy.before, remedy.node_groups, strict=True)]
    return "\n".join(filter(None, [*sizes, *map(operation_command, remedy.operations)])) if all(sizes) else None


@remedy_costs.register
def _(remedy: zones.NodeInEachZone) -> list[str]:
    return ["You pay for those nodes even without pods."]
