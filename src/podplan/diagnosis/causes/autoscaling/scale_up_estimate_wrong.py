"""The autoscaler expects more of a new node than it gives, or asks for more nodes than pods come to use."""

from podplan.autoscaler.outlook import GroupOutlook
from podplan.autoscaler.scale_up.evidence import Option
from podplan.autoscaler.templates.differences import Difference, free_room
from podplan.autoscaler.templates.template import NodeTemplate, TemplateSource
from podplan.cluster.daemons import real_daemons
from podplan.cluster.live_pod import LivePod
from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.remedies.autoscaler_flags import set_flags
from podplan.diagnosis.remedies.base import Remedy
from podplan.diagnosis.remedies.edit_target import PodTarget
from podplan.diagnosis.remedies.node_groups import group_location
from podplan.diagnosis.remedies.node_templates import tell_autoscaler
from podplan.diagnosis.remedies.requests import lower_request
from podplan.diagnosis.scene import Scene
from podplan.diagnosis.wording.rejections import detail
from podplan.objects.node_groups import NodeGroup
from podplan.objects.phrases import counted, listed, named, quantity
from podplan.objects.quantity import amount
from podplan.objects.times import format_duration
from podplan.scheduler.evidence import Rejection, Shortfall

# Long enough for the old pods of a rollout or a drain to make room.
_DELAY_FLAG = "--new-pod-scale-up-delay=60s"
_DELAY_COST = "Every pod that does need a node waits that much longer."


class ScaleUpEstimateWrong(Cause, frozen=True):
    id = "scale-up-estimate-wrong"
    title = "The autoscaler expects more of a new node than it gives"


class RealNodeRefuses(ScaleUpEstimateWrong, frozen=True):
    workload: str
    rejection: Rejection
    # For a shortfall: the template's allocatable.
    expected: int
    copied_from: str

    def describe(self) -> str:
        group, workload, evidence = named(self.subject), named(self.workload), self.rejection.evidence
        if isinstance(evidence, Shortfall):
            resource = evidence.resource
            expected, free, needed = (
                quantity(resource, each) for each in (self.expected, evidence.free, evidence.needed)
            )
            return (
                f"The autoscaler expects {expected} {resource} of a new node of {group}, but a real one has {free} "
                f"for pods. {workload} asks for {needed}, so the node is added in vain."
            )
        source = f", a copy of {self.copied_from}," if self.copied_from else ""
        return f"{workload} fits the template of {group}{source} but not a real new node: {detail(self.rejection)}."


class AskedForTooMany(ScaleUpEstimateWrong, frozen=True):
    workloads: tuple[str, ...]
    # What each scale-up added.
    asked: tuple[int, ...]
    unused: int

    def describe(self) -> str:
        total = sum(self.asked)
        steps = f" in {len(self.asked)} scale-ups" if len(self.asked) > 1 else ""
        return (
            f"The autoscaler adds {counted(total, 'node')} to {named(self.subject)}{steps} for "
            f"{listed(map(named, self.workloads))}, and pods use {total - self.unused}. "
            "By the time that the nodes are Ready, fewer pods need one than it reckoned with."
        )


class AskedForTooFew(ScaleUpEstimateWrong, frozen=True):
    workload: str
    resource: str
    # What a new node has left beside its DaemonSet pods.
    expected: int
    real: int

    def describe(self) -> str:
        expected, real = (quantity(self.resource, each) for each in (self.expected, self.real))
        return (
            f"The autoscaler expects {expected} {self.resource} free on a new node of {named(self.subject)}, "
            f"but a real "
            f"one has {real}. It asks for too few, so {named(self.workload)} waits for a second scale-up."
        )


def detect_too_few(outlook: GroupOutlook, pod: LivePod, scene: Scene) -> list[Link]:
    """Find a pod that the autoscaler means for an upcoming node, where it will have no room."""
    template, node, setup = outlook.verdict.template, outlook.real, scene.autoscaler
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
        remedies = tell_autoscaler(group, gaps, setup) if gaps else []
    elif len(daemons) > len(template.pods) and setup.release.has_forced_daemons:
        remedies = set_flags(["--force-ds=true"], group, scene)
    cause = AskedForTooFew(scene.workload_of(pod), name, expected[name], real.get(name, 0), subject=group.ref)
    return [Link(cause, group_location(group), remedies)]


def real_node_refuses(
    template: NodeTemplate, rejection: Rejection, gaps: list[Difference], pod: LivePod, scene: Scene
) -> Link:
    """Report a pod that fits the template and not a real node. `gaps` are those that a tag could close."""
    group, expected = template.group, 0
    remedies = tell_autoscaler(group, gaps, scene.autoscaler) if gaps else []
    if isinstance(rejection.evidence, Shortfall):
        resource = rejection.evidence.resource
        expected = amount(resource, template.node.allocatable.get(resource, 0))
        remedies += lower_request(PodTarget.of(pod, scene), rejection.evidence)
    cause = RealNodeRefuses(scene.workload_of(pod), rejection, expected, template.copied_from, subject=group.ref)
    return Link(cause, group_location(group), remedies)


def asked_for_too_many(group: NodeGroup, growths: list[tuple[Option, int]], unused: int, scene: Scene) -> Link:
    """Report scale-ups, each with the nodes that it added, whose nodes were right but not all needed."""
    workloads = tuple(dict.fromkeys(scene.workload_of(pod) for option, _ in growths for pod in option.pods))
    cause = AskedForTooMany(workloads, tuple(count for _, count in growths), unused, subject=group.ref)
    settings = scene.autoscaler.group_settings[group.name]
    remedies = [] if settings.new_pod_scale_up_delay else set_flags([_DELAY_FLAG], group, scene, _DELAY_COST)
    wait = max(settings.scale_down_unneeded_time, settings.scale_down_delay_after_add)
    start = "Let scale-down remove" if settings.scale_down_enabled else "Turn scale-down on, which removes"
    remedies.append(Remedy(f"{start} an unused node after about {format_duration(wait)}"))
    return Link(cause, group_location(group), remedies)
