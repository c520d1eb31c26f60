"""The autoscaler's part in a pod that waits: why no group grows for it, or what the growth will bring."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace

from podplan.autoscaler.early_readiness import readiness_gap
from podplan.autoscaler.outlook import Forecaster, GroupOutlook, Idle
from podplan.autoscaler.templates.daemons import real_daemons
from podplan.autoscaler.templates.template import add_with_pods
from podplan.cluster.live_pod import LivePod
from podplan.diagnosis.causes.autoscaling.in_vain import asked_for_too_few, misled
from podplan.diagnosis.causes.autoscaling.levers import setup_of
from podplan.diagnosis.causes.autoscaling.limits import held_back
from podplan.diagnosis.causes.autoscaling.templates import template_incomplete, template_may_be_incomplete
from podplan.diagnosis.causes.autoscaling.zones import spans_zones, zones_wanted
from podplan.diagnosis.model import Link, Remedy
from podplan.diagnosis.scene import Scene
from podplan.objects.refs import parse_ref
from podplan.simulation.addons.cluster_autoscaler.concerns import MayGrowTwice, zones_absent
from podplan.simulation.symptoms import AddedInVain, Symptom

WhyNoNode = Callable[[LivePod, Scene], list[Link]]

_MOST_GROUPS = 3
# That today's nodes are full or of another kind is why a cluster has an autoscaler.
_NO_NEWS = ("no-node-matches", "requests-do-not-fit", "node-slots-exhausted")
_NOT_ITS_CONCERN = (Idle.NOT_MARKED, Idle.EXPENDABLE, Idle.DAEMON, Idle.CLUSTER_UNHEALTHY, Idle.FITS_NODE)


def with_autoscaler(pod: LivePod, placement: list[Link], scene: Scene, why_no_node: WhyNoNode) -> list[Link]:
    """Puts the autoscaler's causes at the root of those that today's nodes give."""
    outlook = _forecaster(scene).outlook(pod)
    groups = [] if outlook.idle in _NOT_ITS_CONCERN else [each for each in outlook.groups if _is_up(each, scene)]
    if helping := [each for each in groups if _helps(each, scene)]:
        coming = [each for each in helping if scene.scan_loop and each.verdict.group.name == outlook.idle_subject]
        return [link for each in coming for link in asked_for_too_few(each, pod, scene)] or placement
    if roots := [link for each in groups for link in _why_not(each, pod, scene)][:_MOST_GROUPS]:
        return _chained(placement, roots) or roots
    guesses = [link for each in groups for link in template_may_be_incomplete(each, pod, scene)][:1]
    if guesses:
        return guesses + _without_node_changes(placement) if len(scene.state.nodes) else guesses
    return _against_new_nodes(pod, groups, scene, why_no_node) or placement


def foreseen(stuck: Sequence[LivePod], placed: Sequence[str], scene: Scene) -> list[tuple[Symptom, list[Link]]]:
    """What a run would show, for a cluster that is only looked at. Without links, the usual detector applies."""
    setup, start = setup_of(scene), scene.world.start
    found: list[tuple[Symptom, list[Link]]] = [(each, []) for each in zones_absent(placed, (), setup, scene.world)]
    for pod in stuck:
        outlook = _forecaster(scene).outlook(pod)
        for each in [] if outlook.idle else [each for each in outlook.groups if each.verdict.fits][:_MOST_GROUPS]:
            template, ref = each.verdict.template, each.verdict.group.ref
            if template and each.real and each.real_rejections:
                link = misled(template, each.real, each.real_rejections, pod, scene)
                found.append((AddedInVain((each.real.name,), subject=ref, severity="warning"), [link]))
            elif template and (
                gap := readiness_gap(pod.template, template, start.facts.late, setup, scene.state, start.now)
            ):
                found.append((MayGrowTwice(scene.workload_of(pod), gap, subject=ref, severity="warning"), []))
    return found


def _forecaster(scene: Scene) -> Forecaster:
    if scene.forecaster is None:
        start = scene.world.start
        if scene.scan_loop:
            scene.forecaster = Forecaster(scene.scan_loop.autoscaler, scene.scan_loop.observe(), start.setup)
        else:
            waiting = scene.state.pods_on("")
            scene.forecaster = Forecaster.as_found(setup_of(scene), scene.state, start.now, waiting, start.setup)
    return scene.forecaster


def _is_up(outlook: GroupOutlook, scene: Scene) -> bool:
    """A group in a zone that is lost is not at fault."""
    zones = set(outlook.verdict.group.zones)
    return not (zones and zones <= scene.world.cloud.down_zones)


def _helps(outlook: GroupOutlook, scene: Scene) -> bool:
    in_stock = outlook.verdict.group.name not in scene.world.cloud.out_of_stock
    return outlook.verdict.fits and not outlook.real_rejections and in_stock


def _why_not(outlook: GroupOutlook, pod: LivePod, scene: Scene) -> list[Link]:
    verdict, down = outlook.verdict, scene.world.cloud.down_zones
    if outlook.real and not outlook.real_rejections and outlook.real.zone not in down:
        return template_incomplete(outlook, pod, scene) + held_back(outlook, pod, scene)
    wanted = tuple(zone for zone in zones_wanted(verdict.rejections, verdict.group) if zone not in down)
    if wanted and verdict.template:
        spans = spans_zones(verdict.group, wanted, verdict.template.node.zone, pod, scene, grows=False)
        return held_back(outlook, pod, scene) if verdict.skip else [spans]
    return []


def _against_new_nodes(pod: LivePod, groups: list[GroupOutlook], scene: Scene, why_no_node: WhyNoNode) -> list[Link]:
    """No new node would take the pod either. Those of the empty groups stand beside today's, to show why."""
    present = {group.name for group in map(setup_of(scene).group_of, scene.state.nodes.objects) if group}
    empty = [each for each in groups if each.verdict.group.name not in present]
    nodes = [each.real for each in empty if each.real and each.real_rejections]
    if not nodes:
        return []
    world = copy(scene.world)
    world.state = scene.state.fork()
    add_with_pods(world.state, [(node, tuple(real_daemons(node, world.state))) for node in nodes])
    return _without_node_changes(why_no_node(pod, Scene(scene.rehearsal, world, scene.state_before)))


def _without_node_changes(links: list[Link]) -> list[Link]:
    return [
        replace(
            link,
            remedies=[each for each in link.remedies if not _changes_nodes(each)],
            because=_without_node_changes(link.because),
        )
        for link in links
    ]


def _changes_nodes(remedy: Remedy) -> bool:
    """By hand, which the group's next node would not have."""
    refs = [*(obj.ref for obj in remedy.created), *(edit.ref for edit in remedy.edits)]
    return any(parse_ref(ref).is_node for ref in refs)


def _chained(links: list[Link], roots: list[Link]) -> list[Link]:
    return [
        replace(
            link,
            remedies=[each for each in link.remedies if not _changes_nodes(each)],
            because=_chained(link.because, roots) or roots,
        )
        for link in links
        if link.cause.id not in _NO_NEWS and link.cause.id != "unexplained"
    ]
