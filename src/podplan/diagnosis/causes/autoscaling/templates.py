"""An empty group whose template is not what its nodes really are."""

from collections.abc import Sequence
from typing import ClassVar

from msgspec.structs import replace

from podplan.autoscaler.outlook import GroupOutlook
from podplan.autoscaler.scale_up.estimator import Estimator
from podplan.autoscaler.setup import AutoscalerSetup
from podplan.autoscaler.templates.described import described_template, described_zones
from podplan.autoscaler.templates.differences import Difference
from podplan.autoscaler.templates.template import IgnoredHint, NodeTemplate, TemplateSource
from podplan.cluster.live_pod import LivePod
from podplan.diagnosis.causes.autoscaling.levers import is_hosted, lower_request, place_of, portable, resize, setup_of
from podplan.diagnosis.causes.placement.owner import Owner
from podplan.diagnosis.model import Cause, Link, Remedy
from podplan.diagnosis.scene import Scene
from podplan.objects.node import Taint
from podplan.objects.node_groups import GPU, InstanceSize, NodeGroup, Told
from podplan.objects.quantity import GIB, amount, format_amount
from podplan.objects.real_node import WINDOWS_ADDRESSES
from podplan.objects.reserved import DISK
from podplan.objects.versions import Version
from podplan.scheduler.evidence import LabelMismatch, Rejection, Shortfall

CLUSTER_API_RESOURCES = {"cpu": "cpu", "memory": "memory", DISK: "ephemeral-disk", "pods": "maxPods", GPU: "gpu-count"}
# Stands in for a size that the input does not show, so that only labels, taints and other resources can refuse.
_AMPLE = InstanceSize(10_000_000, 100_000 * GIB, gpus=1000)


class TemplateIncomplete(Cause, frozen=True):
    id: ClassVar[str] = "zero-template-incomplete"

    workload: str
    # The template's side is first.
    gaps: tuple[Difference, ...]
    unheeded: tuple[IgnoredHint, ...]
    release: Version
    # The group grows although its nodes refuse the pod.
    in_vain: bool = False
    # No input shows a real node, so the second side of each gap is what the pod needs.
    inferred: bool = False
    # In place of gaps: the template is no smaller, but the pods that it is expected to run leave too little.
    crowded: Shortfall | None = None


class TellAutoscaler(Remedy, frozen=True):
    group: NodeGroup
    gaps: tuple[Difference, ...]
    inferred: bool


class UpgradeAutoscaler(Remedy, frozen=True):
    to: Version


def template_incomplete(outlook: GroupOutlook, pod: LivePod, scene: Scene) -> list[Link]:
    """For a group whose real node would take the pod."""
    template = outlook.verdict.template
    if template is None or template.source is not TemplateSource.DESCRIPTION:
        return []
    group = template.group
    if gaps := [each for each in outlook.deciding if not _is_overstated(each)]:
        return [incomplete(group, gaps, outlook.unheeded, pod, scene)]
    for short in (each.evidence for each in outlook.verdict.rejections):
        if isinstance(short, Shortfall):
            release = setup_of(scene).release.version
            cause = TemplateIncomplete(scene.workload_of(pod), (), (), release, crowded=short, subject=group.ref)
            remedies = [*lower_request(Owner.of(pod, scene), short), resize(group, least=max(1, group.min_size))]
            return [Link(cause, place_of(group), remedies)]
    return []


def _is_overstated(gap: Difference) -> bool:
    return gap.aspect == "resource" and amount(gap.key, gap.first or 0) >= amount(gap.key, gap.second or 0)


def template_may_be_incomplete(outlook: GroupOutlook, pod: LivePod, scene: Scene) -> list[Link]:
    """For an empty group of which only tags are known, and whose template lacks things that no known node has."""
    group, setup = outlook.verdict.group, setup_of(scene)
    template = outlook.verdict.template or _of_any_size(group, scene)
    if (
        group.address.format not in ("asg", "vmss")
        or template is None
        or template.source is not TemplateSource.DESCRIPTION
    ):
        return []
    gaps: dict[Difference, None] = {}
    # A filter names only the first label that fails, so each is granted in turn.
    while template and (rejections := Estimator(scene.state, template, setup).rejections(pod.template)):
        more = [_needed(each, group) for each in rejections]
        known = [each for each in more if each and each not in gaps and not _is_on_some_node(each, scene)]
        if len(known) < len(more):
            break
        gaps |= dict.fromkeys(known)
        template = _of_any_size(replace(group, told=_told(group.told, list(gaps))), scene)
    else:
        return [incomplete(group, list(gaps), outlook.unheeded, pod, scene, inferred=True)] if gaps else []
    return []


def incomplete(
    group: NodeGroup,
    gaps: Sequence[Difference],
    unheeded: Sequence[IgnoredHint],
    pod: LivePod,
    scene: Scene,
    *,
    in_vain: bool = False,
    inferred: bool = False,
) -> Link:
    setup, workload = setup_of(scene), scene.workload_of(pod)
    cause = TemplateIncomplete(
        workload, tuple(gaps), tuple(unheeded), setup.release.version, in_vain, inferred, subject=group.ref
    )
    remedies = [] if unheeded else tell(group, gaps, setup, inferred=inferred)
    upgrades = [hint.heeded_from for hint in unheeded if hint.heeded_from]
    if upgrades and not is_hosted(group, setup):
        remedies.append(UpgradeAutoscaler(max(upgrades)))
    if not (in_vain or inferred or group.min_size):
        remedies.append(resize(group, least=1))
    return Link(cause, place_of(group), remedies)


def tell(
    group: NodeGroup, gaps: Sequence[Difference], setup: AutoscalerSetup, *, inferred: bool = False
) -> list[Remedy]:
    if not all(_can_be_told(each, group, setup) for each in gaps):
        return []
    changed = replace(group, told=_told(group.told, gaps))
    if inferred:
        # As for its other tags, which are taken to be true.
        added, real = _told(Told(), gaps), group.real
        changed.real = replace(real, labels=real.labels | added.labels, resources=real.resources | added.resources)
    return [TellAutoscaler(portable(group), tuple(gaps), inferred, node_groups=(changed,) if group.size else ())]


def _told(told: Told, gaps: Sequence[Difference]) -> Told:
    labels, resources, taints = dict(told.labels), dict(told.resources), told.taints
    for aspect, key, _, value in gaps:
        if aspect == "taint":
            text, _, effect = (value or "").rpartition(":")
            taints = (*(each for each in taints if each.key != key), Taint(key, text, effect))
        elif aspect == "label":
            labels[key] = value or ""
        else:
            resources[key] = value or "0"
    return Told(labels, taints, resources, told.reserved)


def _can_be_told(gap: Difference, group: NodeGroup, setup: AutoscalerSetup) -> bool:
    if gap.second is None or group.address.format == "gke":
        return False
    if gap.aspect == "resource" and group.provider == "clusterapi":
        return gap.key in CLUSTER_API_RESOURCES
    if gap.aspect == "resource" and group.provider == "aws":
        return setup.release.all_resource_tags or gap.key == DISK
    return gap.aspect != "label" or group.provider != "aws" or gap.first is None or setup.release.label_tags_win


def _of_any_size(group: NodeGroup, scene: Scene) -> NodeTemplate | None:
    sized = replace(group, size=group.size or _AMPLE)
    return described_template(sized, described_zones(group)[0], setup_of(scene), scene.state)


def _needed(rejection: Rejection, group: NodeGroup) -> Difference | None:
    match rejection.evidence:
        case LabelMismatch(clause, None) if clause and clause.operator == "In":
            return Difference("label", clause.key, None, clause.values[0])
        # The instance type says whether it has GPUs, and only Windows nodes have these addresses.
        case Shortfall(resource, needed, allocatable=0) if resource != GPU:
            possible = resource != WINDOWS_ADDRESSES or group.os == "windows"
            return Difference("resource", resource, None, format_amount(resource, needed)) if possible else None
    return None


def _is_on_some_node(gap: Difference, scene: Scene) -> bool:
    """Then it is the mark of another group, or the pod has its value wrong."""
    if gap.aspect != "label":
        return False
    tagged = any(gap.key in group.told.labels for group in setup_of(scene).groups)
    return tagged or any(gap.key in node.metadata.labels for node in scene.state.nodes.objects)
