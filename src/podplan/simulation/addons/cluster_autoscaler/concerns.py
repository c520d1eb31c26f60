"""What the autoscaler leaves behind that harms no pod yet: idle nodes, uneven groups and empty zones."""

from collections.abc import Iterable, Sequence
from typing import ClassVar, Literal

from podplan.autoscaler.early_readiness import ReadinessGap
from podplan.autoscaler.scale_down.evidence import Reason, Unremovable, Utilisation
from podplan.autoscaler.scale_up.evidence import ScaleUp
from podplan.autoscaler.setup import AutoscalerSetup
from podplan.autoscaler.templates.daemons import counts_as_daemon
from podplan.cluster.daemons import runs_on
from podplan.cluster.devices.needs import needs_of
from podplan.cluster.live_pod import LivePod
from podplan.objects import labels
from podplan.objects.caveats import Unknown
from podplan.objects.node_groups import NodeGroup
from podplan.objects.real_node import real_node
from podplan.simulation.symptoms import AddedInVain, Symptom
from podplan.simulation.world import World

Hold = Literal["pod", "threshold", "destination", "minimum"]
_FLOORS = {Reason.GROUP_AT_MINIMUM, Reason.CLUSTER_AT_MINIMUM}
# Daemons that take this much of the threshold leave next to nothing for other pods.
_NEAR = 0.9


class MayGrowTwice(Symptom, frozen=True):
    only_possible: ClassVar[bool] = True

    workload: str
    gap: ReadinessGap

    @property
    def key(self) -> tuple[str, str]:
        """With a known delay, a run shows the second node itself."""
        return (AddedInVain if self.gap.late.delay else MayGrowTwice).__name__, self.subject


class Concern(Symptom, frozen=True):
    harmless: ClassVar[bool] = True


class NodesKept(Concern, frozen=True):
    """Scale-down leaves nearly empty nodes, on account of this workload or group."""

    hold: Hold
    nodes: tuple[str, ...]
    # Those that nothing else holds.
    alone: tuple[str, ...]

    @property
    def key(self) -> tuple[str, str]:
        return f"NodesKept {self.hold}", self.subject


class GroupsUneven(Concern, frozen=True):
    """The group has grown, and its twins in other zones have not kept up."""

    # Its own comes first.
    sizes: tuple[tuple[str, int], ...]


class ZonesAbsent(Concern, frozen=True):
    """A spread by zone does not see the zones whose groups are empty."""

    # The rule's place in the pod's constraints.
    position: int
    used: tuple[str, ...]
    absent: tuple[str, ...]
    groups: tuple[str, ...]


def nodes_kept(reasons: dict[str, list[Unremovable]], setup: AutoscalerSetup, world: World) -> list[Symptom]:
    holds = {node: _holds(node, own, setup, world) for node, own in reasons.items() if own}
    nodes: dict[tuple[str, Hold], list[str]] = {}
    for node, own in holds.items():
        for hold in own:
            nodes.setdefault(hold, []).append(node)
    return [
        NodesKept(hold, tuple(held), tuple(n for n in held if len(holds[n]) == 1), subject=subject, severity="info")
        for (subject, hold), held in nodes.items()
    ]


def resident_requests(node: str, resource: str, group: NodeGroup, setup: AutoscalerSetup, world: World) -> int:
    """What counts towards a node's utilisation although it would never move."""
    settings = setup.group_settings[group.name]
    return sum(
        pod.template.demand.real.get(resource, 0)
        for pod in world.state.pods_on(node)
        if (counts_as_daemon(pod) and not settings.ignore_daemonsets_utilization)
        or (pod.is_mirror and not settings.ignore_mirror_pods_utilization)
    )


def _holds(node: str, unremovable: list[Unremovable], setup: AutoscalerSetup, world: World) -> list[tuple[str, Hold]]:
    group, reasons = setup.group_of(world.state.nodes[node]), {each.reason for each in unremovable}
    if group is None or reasons & {Reason.UNMANAGED, Reason.OPTED_OUT} or len(world.state.nodes) == 1:
        return []
    if reasons == {Reason.GROUP_AT_MINIMUM} and group.min_size > 1:
        is_empty = all(counts_as_daemon(pod) or pod.is_mirror for pod in world.state.pods_on(node))
        return [(group.ref, "minimum")] if is_empty else []
    if reasons & _FLOORS:
        return []
    if busy := next((each.utilisation for each in unremovable if each.utilisation), None):
        residents = resident_requests(node, busy.resource, group, setup, world)
        return [(group.ref, "threshold")] if _is_only_residents(busy, residents) else []
    holds: dict[tuple[str, Hold], None] = {}
    for each in unremovable:
        if each.pod:
            hold: Hold = "destination" if each.reason is Reason.NO_DESTINATION else "pod"
            holds[world.owners.workload_of(each.pod), hold] = None
    return list(holds)


def _is_only_residents(busy: Utilisation, residents: int) -> bool:
    others = busy._replace(requested=busy.requested - residents, allocatable=busy.allocatable - residents)
    is_near = residents >= _NEAR * busy.threshold * busy.allocatable
    return is_near and (others.requested <= 0 or others.ratio < busy.threshold)


def groups_uneven(scale_ups: Iterable[ScaleUp], targets: dict[str, int], setup: AutoscalerSetup) -> list[Symptom]:
    if setup.priorities:
        return []  # The groups are meant to differ.
    found: dict[str, Symptom] = {}
    for scale_up in scale_ups:
        if scale_up.chosen is None:
            continue
        grown = scale_up.chosen.group
        twins = [each.group for each in scale_up.options if _are_twins(grown, each.group) and grown.balances_zones]
        if any(targets[each.name] < min(each.max_size, targets[grown.name] - 1) for each in twins):
            sizes = tuple((each.name, targets[each.name]) for each in (grown, *twins))
            # Whichever of them grows in a run, it is one finding.
            ref = min(each.ref for each in (grown, *twins))
            found[ref] = GroupsUneven(sizes, subject=ref, severity="info")
    return list(found.values())


def _are_twins(one: NodeGroup, other: NodeGroup) -> bool:
    if not (one.size and other.size and len(one.zones) == len(other.zones) == 1) or one.zones == other.zones:
        return False
    return (one.size.cpu, one.size.memory, one.size.gpus) == (other.size.cpu, other.size.memory, other.size.gpus)


def zones_absent(
    workloads: Iterable[str], coming: Sequence[str], setup: AutoscalerSetup, world: World
) -> list[Symptom]:
    """`coming` are the zones that are down, or have a node on its way."""
    if len({zone for group in setup.managed for zone in group.zones}) < 2:
        return []
    state = world.state
    present = {*coming, *state.nodes.labels.memo.once("zones", lambda: {node.zone for node in state.nodes.objects})}
    unseen = [
        (group, real_node(group, group.name, zone))
        for group in setup.managed
        for zone in group.zones
        if zone not in present and group.max_size
    ]
    if not unseen:
        return []
    found: list[Symptom] = []
    for workload in workloads:
        pods = [pod for pod in world.owners.pods_of(workload, state) if pod.node in state.nodes.row_of]
        used = sorted({state.nodes[pod.node].zone for pod in pods} - {""})
        if not used or len(pods) <= len(used):
            continue
        template = pods[-1].template
        keys = [each.topology_key for each in template.spec.topology_spread_constraints]
        usable = {node.zone: group.name for group, node in unseen if runs_on(template, node)}
        if labels.ZONE in keys and usable:
            absent, groups = tuple(usable), tuple(dict.fromkeys(usable.values()))
            position = keys.index(labels.ZONE)
            found.append(ZonesAbsent(position, tuple(used), absent, groups, subject=workload, severity="info"))
    return found


def unseen_devices(waiting: Iterable[LivePod], setup: AutoscalerSetup, world: World) -> list[Unknown]:
    """Outside AWS, a provider may tell the autoscaler which devices an empty group would have."""
    claiming = dict.fromkeys(world.owners.workload_of(pod) for pod in waiting if needs_of(pod.template, world.state))
    if not (claiming and setup.settings.enable_dynamic_resource_allocation):
        return []
    present = {group.name for group in map(setup.group_of, world.state.nodes.objects) if group}
    return [
        Unknown(
            f"The group {group.name} has no node to show which devices it brings.",
            tuple(claiming),
            id="node-group-incomplete",
        )
        for group in setup.managed
        if group.name not in present and group.provider != "aws" and group.size and group.size.gpus
    ]
