"""Why a group would grow for a waiting pod, or why not."""

from podplan.autoscaler.outlook import GroupOutlook, Idle, Outlook
from podplan.autoscaler.scale_up.evidence import GroupVerdict, SkipReason
from podplan.autoscaler.templates.template import NodeTemplate, TemplateSource
from podplan.diagnosis.wording.rejections import detail
from podplan.diagnosis.wording.templates import describe_difference, why_ignored
from podplan.objects.phrases import listed
from podplan.objects.versions import Version
from podplan.scheduler.evidence import Rejection

_IDLE = {
    Idle.CLUSTER_UNHEALTHY: "The autoscaler does nothing, because too few nodes are ready.",
    Idle.NOT_MARKED: "The autoscaler does not see it, because no scheduler has marked it unschedulable.",
    Idle.EXPENDABLE: "The autoscaler adds no node for it: its priority is below the cutoff for expendable pods.",
    Idle.DAEMON: "The autoscaler adds no node for a DaemonSet's pod.",
    Idle.FITS_NODE: "The autoscaler adds no node: as it sees things, the pod fits {}.",
    Idle.FITS_UPCOMING_NODE: "It fits a node of {} that is on its way.",
    Idle.TOO_YOUNG: "The autoscaler adds no node until the pod is older than its scale-up delay.",
}


def outlook_summary(outlook: Outlook, release: Version) -> str:
    if outlook.idle:
        return _IDLE[outlook.idle].format(outlook.idle_subject)
    growing = [each for each in outlook.groups if each.verdict.fits]
    if helping := [each.verdict.group.name for each in growing if not each.real_rejections]:
        return f"The autoscaler would add a node to {listed(helping, joiner='or')}."
    if growing:
        return f"The autoscaler would add a node to {growing[0].verdict.group.name} in vain: {_in_vain(growing[0])}."
    # A group whose real node would do is the one that the user expected to grow.
    for each in sorted(outlook.groups, key=lambda each: each.verdict.skip is not None):
        if each.real and (not each.real_rejections or each.hinges_on_zone):
            return f"{each.verdict.group.name} does not grow for it: {group_summary(each, release)}."
    if unsized := [each.verdict.group.name for each in outlook.groups if each.verdict.template is None]:
        return f"The input does not show the size of a node of {listed(unsized)}."
    return "No node group would take it." if outlook.groups else "No node group is known."


def group_summary(outlook: GroupOutlook, release: Version) -> str:
    """Say in a clause whether the group would grow for the pod, or why not."""
    verdict = outlook.verdict
    if verdict.fits:
        return f"grows in vain: {_in_vain(outlook)}" if outlook.real_rejections else "a new node would take the pod"
    reasons = [_barred(verdict)] if verdict.skip else []
    if verdict.template and verdict.rejections:
        reasons.append(_refused(outlook, verdict.template, release))
    return "; ".join(reasons)


def _barred(verdict: GroupVerdict) -> str:
    assert verdict.skip
    return {
        SkipReason.UNHEALTHY: "too many of its nodes are unready",
        SkipReason.NO_TEMPLATE: "the size of its nodes is not known",
        SkipReason.BACKOFF: "it is in backoff after a failed scale-up",
        SkipReason.AT_MAXIMUM: f"it is at its maximum of {verdict.group.max_size}",
        SkipReason.CLUSTER_LIMIT: f"another node would exceed the cluster's {listed(verdict.skip.resources)} limit",
        SkipReason.NODE_TOTAL: "the cluster is at --max-nodes-total",
    }[verdict.skip.bar]


def _refused(outlook: GroupOutlook, template: NodeTemplate, release: Version) -> str:
    described = "its template from tags" if outlook.verdict.size else "the empty group's template"
    whose = {
        TemplateSource.DESCRIPTION: described,
        TemplateSource.MEMORY: f"its template, remembered from {template.copied_from},",
    }.get(template.source, f"its template, a copy of {template.copied_from},")
    if outlook.real_rejections or not outlook.deciding:
        text = f"{whose} refuses the pod ({_details(outlook.verdict.rejections)})"
    else:
        text = f"{whose} {listed(map(describe_difference, outlook.deciding))}"
    if outlook.hinges_on_zone:
        text += f"; the group spans {listed(template.group.zones)}, but a template names one zone and the cloud picks"
    return "; ".join([text, *(why_ignored(hint, release) for hint in outlook.unheeded)])


def _in_vain(outlook: GroupOutlook) -> str:
    return f"the pod fits its template, but not a real node ({_details(outlook.real_rejections)})"


def _details(rejections: tuple[Rejection, ...]) -> str:
    words = (
        f"{each.reason}: {detail(each)}" if each.reason.startswith("Insufficient") else detail(each)
        for each in rejections[:3]
    )
    return "; ".join(dict.fromkeys(words))
