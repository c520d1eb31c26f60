"""The add-ons' part of a pod's explanation."""

from collections.abc import Sequence

from podplan.autoscaler.outlook import GroupOutlook, Outlook
from podplan.objects.versions import Version
from podplan.report.model import GroupVerdict, NodeDifference, ScaleUpOutlook
from podplan.report.wording.outlook import group_summary, outlook_summary
from podplan.simulation.addons.addon import Preview


def reported_previews(previews: Sequence[Preview]) -> ScaleUpOutlook:
    """Report what the add-ons would do for one pod. One that helps it has the first word."""
    first, *others = map(_reported, sorted(previews, key=lambda each: not each.helps))
    for other in others:
        first.groups, first.node_pools = first.groups + other.groups, first.node_pools + other.node_pools
        first.message = first.message or other.message
    return first


def _reported(preview: Preview) -> ScaleUpOutlook:
    if isinstance(preview, Outlook):
        return scale_up_outlook(preview)
    from podplan.karpenter.outlook import PoolsOutlook
    from podplan.report.building.node_pools import pools_outlook

    assert isinstance(preview, PoolsOutlook)
    return pools_outlook(preview)


def scale_up_outlook(outlook: Outlook) -> ScaleUpOutlook:
    """Report each group's answer. Groups that grow come first, then those whose real node would do."""
    groups = sorted(outlook.groups, key=lambda each: (not each.verdict.fits, bool(each.real_rejections)))
    # The real autoscaler knows the size that we do not, so its words would differ from ours.
    unsized = any(each.verdict.group.size is None and not each.verdict.template for each in groups)
    return ScaleUpOutlook(
        summary=outlook_summary(outlook, outlook.version),
        groups=[_group(each, outlook.version) for each in groups],
        message=None if unsized else outlook.message,
    )


def _group(outlook: GroupOutlook, release: Version) -> GroupVerdict:
    verdict, deciding = outlook.verdict, outlook.deciding
    differences = [
        NodeDifference(kind=each.aspect, key=each.key, template=each.first, real=each.second, decides=each in deciding)
        for each in outlook.differences
    ]
    return GroupVerdict(
        name=verdict.group.name,
        fits=verdict.fits,
        reasons=list(verdict.reasons),
        summary=group_summary(outlook, release),
        template_from=verdict.template.source.value if verdict.template else None,
        differences=sorted(differences, key=lambda each: not each.decides),
    )
