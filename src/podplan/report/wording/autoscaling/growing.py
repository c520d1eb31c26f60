"""Groups that do not grow, or grow in vain."""

from podplan.autoscaler.scale_up.evidence import SkipReason
from podplan.diagnosis.causes.autoscaling import early, in_vain, limits, templates
from podplan.objects.phrases import listed
from podplan.objects.times import format_duration
from podplan.report.wording.autoscaling import commands
from podplan.report.wording.causes import describe_cause, describe_remedy, remedy_command, remedy_costs
from podplan.report.wording.outlook import believed, unheeded
from podplan.report.wording.phrases import counted, named, quantity
from podplan.report.wording.rejections import detail
from podplan.scheduler.evidence import Shortfall


@describe_cause.register
def _(cause: templates.TemplateIncomplete) -> str:
    group, workload = named(cause.subject), named(cause.workload)
    gaps = listed(map(believed, cause.gaps))
    if cause.inferred:
        names = (f"the label {key}={value}" if aspect == "label" else key for aspect, key, _, value in cause.gaps)
        gaps = f"lacks {listed(names)}, and no input shows whether its nodes do"
    if short := cause.crowded:
        free, needed = (quantity(short.resource, each) for each in (short.free, short.needed))
        gaps = (
            f"has {free} {short.resource} left beside DaemonSets and a made-up kube-proxy, and the pod needs {needed}"
        )
    if cause.in_vain:
        return f"The group {group} grows for {workload}, which its nodes then refuse: its template {gaps}."
    reasons = "".join(f"; {unheeded(hint, cause.release)}" for hint in cause.unheeded)
    return (
        f"The group {group} cannot wake for {workload}: with no node to copy, its template {gaps}{reasons}. "
        "It may work until the autoscaler restarts and forgets the last real node."
    )


@describe_remedy.register
def _(remedy: templates.TellAutoscaler) -> str:
    group = remedy.group
    if group.address.format == "podplan" and not group.tags:
        fields = (f"{aspect}s: {key}={value}" for aspect, key, _, value in remedy.gaps)
        return f"Add to the template of {group.name} in its file: {'; '.join(fields)}"
    tags = listed(f"{key}={value}" for key, value in commands.template_tags(group, remedy.gaps).items())
    if group.address.format in ("eksctl", "podplan"):
        return f"Add {tags} to the tags of {group.name} in its file"
    return f"{'Annotate' if group.provider == 'clusterapi' else 'Tag'} {group.name} with {tags}"


@remedy_command.register
def _(remedy: templates.TellAutoscaler) -> str | None:
    return commands.tag_command(remedy.group, commands.template_tags(remedy.group, remedy.gaps))


@remedy_costs.register
def _(remedy: templates.TellAutoscaler) -> list[str]:
    if remedy.inferred:
        return ["The value is what the pod needs. Check that the group's nodes really have it, and put in theirs."]
    return []


@describe_remedy.register
def _(remedy: templates.UpgradeAutoscaler) -> str:
    return f"Upgrade cluster-autoscaler to {remedy.to} or later"


@describe_cause.register
def _(cause: limits.GroupHeldBack) -> str:
    if cause.limits:
        why = f"the cluster is at {listed(cause.limits)}"
    elif cause.bar is SkipReason.AT_MAXIMUM:
        why = f"is at its maximum of {counted(cause.size, 'node')}"
    elif cause.bar is SkipReason.BACKOFF:
        why = "the cloud has no instances for it" if cause.out_of_stock else "its last scale-up failed"
        why += (
            f", and it is in backoff until {format_duration(round(cause.backoff_ends))}" if cause.backoff_ends else ""
        )
    else:
        why = "too many of its nodes are unready"
    needed = f"The waiting pods need {counted(cause.nodes, 'more node')}."
    return f"{named(cause.subject)} would take {named(cause.workload)}, but {why}. {needed}"


@describe_remedy.register
def _(remedy: limits.AddFallbackGroup) -> str:
    return f"Add a fallback group like {remedy.like}, with another instance type or capacity type"


@remedy_costs.register
def _(remedy: limits.AddFallbackGroup) -> list[str]:
    return ["It was tried with nodes of the same size, on the assumption that the cloud has those."]


@describe_remedy.register
def _(remedy: limits.RepairNodes) -> str:
    return f"Repair or delete the unready nodes of {remedy.group}"


@describe_cause.register
def _(cause: in_vain.RealNodeRefuses) -> str:
    group, workload, evidence = named(cause.subject), named(cause.workload), cause.rejection.evidence
    if isinstance(evidence, Shortfall):
        resource = evidence.resource
        expected, free, needed = (quantity(resource, each) for each in (cause.expected, evidence.free, evidence.needed))
        return (
            f"The autoscaler expects {expected} {resource} of a new node of {group}, but a real one has {free} "
            f"for pods. {workload} asks for {needed}, so the node is added in vain."
        )
    source = f", a copy of {cause.copied_from}," if cause.copied_from else ""
    return f"{workload} fits the template of {group}{source} but not a real new node: {detail(cause.rejection)}."


@describe_cause.register
def _(cause: in_vain.AskedForTooMany) -> str:
    total = sum(cause.asked)
    steps = f" in {len(cause.asked)} scale-ups" if len(cause.asked) > 1 else ""
    return (
        f"The autoscaler adds {counted(total, 'node')} to {named(cause.subject)}{steps} for "
        f"{listed(map(named, cause.workloads))}, and pods use {total - cause.unused}. "
        "By the time that the nodes are Ready, fewer pods need one than it reckoned with."
    )


@describe_cause.register
def _(cause: in_vain.AskedForTooFew) -> str:
    expected, real = (quantity(cause.resource, each) for each in (cause.expected, cause.real))
    return (
        f"The autoscaler expects {expected} {cause.resource} free on a new node of {named(cause.subject)}, but a real "
        f"one has {real}. It asks for too few, so {named(cause.workload)} waits for a second scale-up."
    )


@describe_remedy.register
def _(remedy: in_vain.LeaveToScaleDown) -> str:
    start = "Let scale-down remove" if remedy.enabled else "Turn scale-down on, which removes"
    return f"{start} an unused node after about {format_duration(remedy.seconds)}"


@describe_cause.register
def _(cause: early.ReadyTooEarly) -> str:
    (late, node), group, workload = cause.gap, named(cause.subject), named(cause.workload)
    thing = late.key if late.kind == "resource" else f"the {late.kind} {late.key}"
    change = f"{'loses' if late.kind == 'taint' else 'gets'} {thing}"
    if node:
        state = f"{'still has' if late.kind == 'taint' else 'still lacks'} {thing}"
        return f"{node} of {group} is Ready but {state}, so the autoscaler asks for another node for {workload}."
    when = f"only {format_duration(late.delay)} after Ready" if late.delay else "from the CSI driver, after Ready"
    opening = f"A new node of {group} {change} {when}, and {workload} waits for that."
    if cause.again:
        return f"{opening} A scan in between adds another node ({cause.again[0]} to {cause.again[1]})."
    return f"{opening} A scan in between (one every {format_duration(cause.scan_interval)}) can add another node."


@describe_remedy.register
def _(remedy: early.LabelAtRegistration) -> str:
    label = f"{remedy.key}={remedy.value or 'VALUE'}"
    if remedy.group.address.format == "eksctl":
        return f"Add {label} to the labels of {remedy.group.name} in its file"
    return f"Have the nodes of {remedy.group.name} register with the label (kubelet --node-labels={label})"


@remedy_command.register
def _(remedy: early.LabelAtRegistration) -> str | None:
    return commands.label_command(remedy.group, remedy.key, remedy.value) if remedy.value else None


@remedy_costs.register
def _(remedy: early.LabelAtRegistration) -> list[str]:
    return [] if remedy.value else ["The boot script must find out the value for its own node."]


@describe_remedy.register
def _(remedy: early.AddStartupTaint) -> str:
    flags = f", and run the autoscaler with {' '.join(remedy.autoscaler_flags)}" if remedy.autoscaler_flags else ""
    return f"Have the nodes of {remedy.group.name} register with the taint {remedy.taint.taint}{flags}"


@remedy_command.register
def _(remedy: early.AddStartupTaint) -> str | None:
    flags = commands.flags_command(remedy.autoscaler_flags, remedy.group, remedy.where)
    return "\n".join(filter(None, (flags, commands.taint_command(remedy.group, remedy.taint)))) or None


@remedy_costs.register
def _(remedy: early.AddStartupTaint) -> list[str]:
    if remedy.taint.key == early.EBS_TAINT:
        return ["A node takes no pods until the EBS driver has removed the taint."]
    return [f"Whatever sets {remedy.awaited} must tolerate the taint, and remove it afterwards."]
