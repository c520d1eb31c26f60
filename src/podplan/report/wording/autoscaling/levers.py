"""Flags, sizes and requests."""

from podplan.diagnosis.causes.autoscaling import levers
from podplan.report.wording.autoscaling.commands import flags_command, size_command
from podplan.report.wording.causes import describe_remedy, remedy_command, remedy_costs
from podplan.report.wording.phrases import counted, named, quantity

_COSTS = {
    "evict": "It applies to every such pod in the cluster.",
    "measure": "It applies to every group, so busier nodes get drained too.",
    "delay": "Every pod that does need a node waits that much longer.",
}


@describe_remedy.register
def _(remedy: levers.SetFlags) -> str:
    return f"Run the autoscaler with {' '.join(remedy.autoscaler_flags)}"


@remedy_command.register
def _(remedy: levers.SetFlags) -> str | None:
    return flags_command(remedy.autoscaler_flags, remedy.group, remedy.where)


@remedy_costs.register
def _(remedy: levers.SetFlags) -> list[str]:
    return [_COSTS[remedy.purpose]] if remedy.purpose in _COSTS else []


@describe_remedy.register
def _(remedy: levers.Resize) -> str:
    before, after = remedy.before, remedy.node_groups[0]
    bound, old, new = "maximum", before.max_size, after.max_size
    if after.min_size != before.min_size:
        bound, old, new = "minimum", before.min_size, after.min_size
    field = f" ({bound[:3]}Size in its file)" if before.address.format in ("eksctl", "podplan") else ""
    return f"{'Raise' if new > old else 'Lower'} the {bound} size of {before.name} from {old} to {new}{field}"


@remedy_command.register
def _(remedy: levers.Resize) -> str | None:
    return size_command(remedy.before, remedy.node_groups[0])


@remedy_costs.register
def _(remedy: levers.Resize) -> list[str]:
    more = remedy.node_groups[0].min_size - remedy.before.min_size
    costs = [f"You pay for {counted(more, 'node')} even without pods."] if more > 0 else []
    return costs + ["The sizes apply to each zone of the pool."] * (remedy.before.address.format == "gke")


@describe_remedy.register
def _(remedy: levers.LowerRequest) -> str:
    return f"Lower the {remedy.resource} request of {named(remedy.workload)} to {quantity(remedy.resource, remedy.to)}"


@remedy_costs.register
def _(remedy: levers.LowerRequest) -> list[str]:
    return ["podplan does not know how much the pod really uses."]
