"""Why the autoscaler adds nodes that no pod comes to use."""

from collections.abc import Sequence
from typing import ClassVar

from podplan.autoscaler.early_readiness import ReadinessGap
from podplan.autoscaler.outlook import GroupOutlook, subject_of
from podplan.autoscaler.scale_up.estimator import Estimator
from podplan.autoscaler.scale_up.evidence import Option
from podplan.autoscaler.templates.daemons import real_daemons
from podplan.autoscaler.templates.differences import differences, free_room
from podplan.autoscaler.templates.template import NodeTemplate, TemplateSource
from podplan.cluster.live_pod import LivePod
from podplan.diagnosis.causes.autoscaling import levers
from podplan.diagnosis.causes.autoscaling.early import ready_too_early
from podplan.diagnosis.causes.autoscaling.templates import incomplete, tell
from podplan.diagnosis.causes.autoscaling.zones import spans_zones, zones_wanted
from podplan.diagnosis.causes.placement.owner import Owner
from podplan.diagnosis.model import Cause, Link, Remedy
from podplan.diagnosis.scene import Scene
from podplan.objects.node import Node
from podplan.objects.node_groups import NodeGroup
from podplan.objects.quantity import amount
from podplan.scheduler.evidence import Rejection, Shortfall
from podplan.simulation.symptoms import AddedInVain

# Long enough for the old pods of a rollout or a drain to make room.
_DELAY_FLAG = "--new-pod-scale-up-delay=60s"


class RealNodeRefuses(Cause, frozen=True):
    id: ClassVar[str] = "scale-up-estimate-wrong"

    workload: str
    rejection: Rejection
    # For a shortfall: the template's allocatable.
    expected: int
    copied_from: str


class AskedForTooMany(Cause, frozen=True):
    id: ClassVar[str] = "scale-up-estimate-wrong"

    workloads: tuple[str, ...]
    # What each scale-up added.
    asked: tuple[int, ...]
    unused: int


class AskedForTooFew(Cause, frozen=True):
    id: ClassVar[str] = "scale-up-estimate-wrong"

    workload: str
    resource: str
    # What a new node has left beside its DaemonSet pods.
    expected: int
    real: int


class LeaveToScaleDown(Remedy, frozen=True):
    seconds: float
    enabled: bool


def why_in_vain(symptom: AddedInVain, scene: Scene) -> list[Link]:
    group, scaling = levers.group_named(symptom.subject, scene), scene.scan_loop
    assert scaling is not None
    growths: list[tuple[Option, int]] = []
    for _, scale_up, despite in scaling.history.decisions:
        own = next((each for each in scale_up.increases if each.group == group.name), None)
        if own and scale_up.chosen and despite:
            first, workload = scaling.groups.arrived[despite.node].group, scene.workload_of(scale_up.chosen.pods[0])
            return [ready_too_early(first, workload, ReadinessGap(despite.late), (own.before, own.after), scene)]
        if own and scale_up.chosen:
            growths.append((scale_up.chosen, own.after - own.before))
    instance = (scaling.groups.arrived | scaling.groups.booting)[symptom.nodes[0]]
    for option, _ in growths:
        if instance.node and (links := _refused_by(instance.node, group, option, scene)):
            return links
    workloads = tuple(dict.fromkeys(scene.workload_of(pod) for option, _ in growths for pod in option.pods))
    cause = AskedForTooMany(workloads, tuple(count for _, count in growths), len(symptom.nodes), subject=group.ref)
    settings = levers.setup_of(scene).group_settings[group.name]
    remedies = [] if settings.new_pod_scale_up_delay else levers.set_flags("delay", [_DELAY_FLAG], group, scene)
    wait = max(settings.scale_down_unneeded_time, settings.scale_down_delay_after_add)
    return [Link(cause, levers.place_of(group), [*remedies, LeaveToScaleDown(wait, settings.scale_down_enabled)])]


def misled(template: NodeTemplate, real: Node, rejections: Sequence[Rejection], pod: LivePod, scene: Scene) -> Link:
    """The pod fits the template, and the real node refuses it."""
    group, first = template.group, rejections[0]
    if wanted := zones_wanted(rejections, group):
        return spans_zones(group, wanted, real.zone, pod, scene, grows=True)
    refused = {subject_of(each) for each in rejections}
    gaps = [each for each in differences(template.node, real) if (each.aspect, each.key) in refused]
    described = template.source is TemplateSource.DESCRIPTION
    if described and (marks := [each for each in gaps if each.aspect != "resource"]):
        return incomplete(group, marks, (), pod, scene, in_vain=True)
    remedies: list[Remedy] = tell(group, gaps, levers.setup_of(scene)) if described and gaps else []
    expected = 0
    if isinstance(first.evidence, Shortfall):
        resource = first.evidence.resource
        expected = amount(resource, template.node.allocatable.get(resource, 0))
        remedies += levers.lower_request(Owner.of(pod, scene), first.evidence)
    cause = RealNodeRefuses(scene.workload_of(pod), first, expected, template.copied_from, subject=group.ref)
    return Link(cause, levers.place_of(group), remedies)


def asked_for_too_few(outlook: GroupOutlook, pod: LivePod, scene: Scene) -> list[Link]:
    """The autoscaler means the pod for a node on its way, where it will find no room."""
    template, node, setup = outlook.verdict.template, outlook.real, levers.setup_of(scene)
    if template is None or node is None:
        return []
    daemons = real_daemons(node, scene.state)
    expected, real = free_room(template.node, template.pods), free_room(node, daemons)
    # Each with how many more such pods the template would hold.
    surplus = {
        name: expected.get(name, 0) // needed - real.get(name, 0) // needed
        for name, needed in (pod.template.demand.real | {"pods": 1}).items()
        if needed
    }
    name = min((name for name in surplus if surplus[name] > 0), key=lambda name: name == "pods", default=None)
    if name is None:
        return []
    group, remedies = template.group, []
    if template.source is TemplateSource.DESCRIPTION:
        gaps = [each for each in outlook.differences if (each.aspect, each.key) == ("resource", name)]
        remedies = tell(group, gaps, setup) if gaps else []
    elif len(daemons) > len(template.pods) and setup.release.has_forced_daemons:
        remedies = levers.set_flags("estimate", ["--force-ds=true"], group, scene)
    cause = AskedForTooFew(scene.workload_of(pod), name, expected[name], real.get(name, 0), subject=group.ref)
    return [Link(cause, levers.place_of(group), remedies)]


def _refused_by(node: Node, group: NodeGroup, option: Option, scene: Scene) -> list[Link]:
    real = NodeTemplate(group, TemplateSource.LIVE_NODE, node, tuple(real_daemons(node, scene.state)))
    trial = Estimator(scene.state, real, levers.setup_of(scene))
    for pod in {pod.template: pod for pod in option.pods}.values():
        rejections = trial.rejections(pod.template)
        # Spread and anti-affinity are judged at the end of the run, when a pod that was placed is in its own way.
        now = scene.state.pods[pod.id]
        if not now or now.node:
            rejections = [each for each in rejections if subject_of(each)]
        if rejections:
            template = option.template if option.group is group else real
            return [misled(template, node, rejections, pod, scene)]
    return []
