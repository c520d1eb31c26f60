"""Groups and zones: one group for several, twins that drift apart, and zones that a spread does not see."""

from collections.abc import Sequence
from typing import ClassVar

from msgspec.structs import replace

from podplan.autoscaler.outlook import sizes_as_found
from podplan.autoscaler.scale_up.balancing import dissimilarities
from podplan.autoscaler.templates.differences import Difference
from podplan.cluster.live_pod import LivePod
from podplan.diagnosis.causes.autoscaling.levers import place_of, portable, resized, set_flags, setup_of
from podplan.diagnosis.causes.placement.owner import CONSTRAINTS, Owner
from podplan.diagnosis.model import Cause, Link, Remedy
from podplan.diagnosis.scene import Scene
from podplan.objects import labels
from podplan.objects.node_groups import Members, NodeGroup, Told
from podplan.objects.real_node import CSI_ZONE_LABELS
from podplan.scheduler import evidence as e
from podplan.simulation.addons.cluster_autoscaler.concerns import GroupsUneven, ZonesAbsent
from podplan.simulation.operations.workloads import Restart

_ZONE_KEYS = (labels.ZONE, labels.BETA_ZONE, *CSI_ZONE_LABELS.values())


class GroupSpansZones(Cause, frozen=True):
    id: ClassVar[str] = "group-spans-zones"

    workload: str
    zones: tuple[str, ...]
    wanted: tuple[str, ...]
    # The template's zone if that keeps the group from growing; else the zone of a node that came in vain.
    other: str
    grows: bool


class GroupsNotBalanced(Cause, frozen=True):
    id: ClassVar[str] = "groups-not-balanced"

    # Each group with its zone and size. The one that grew comes first.
    sizes: tuple[tuple[str, str, int], ...]
    balancing: bool
    twin: str
    difference: Difference | None


class SpreadMissesZones(Cause, frozen=True):
    id: ClassVar[str] = "spread-domain-absent"

    used: tuple[str, ...]
    absent: tuple[str, ...]
    groups: tuple[str, ...]


class GroupForEachZone(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    group: NodeGroup


class RequireDomains(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    domains: int


class NodeInEachZone(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    workload: str
    before: tuple[NodeGroup, ...]


def zones_wanted(rejections: Sequence[e.Rejection], group: NodeGroup) -> tuple[str, ...]:
    """The group's zones in which a node would not be refused so. None, unless only its zone is at fault."""
    zones = group.zones if rejections and len(group.zones) > 1 else ()
    for rejection in rejections:
        match rejection.evidence:
            case e.LabelMismatch(clause=rule) | e.VolumeElsewhere(clause=rule) if rule and rule.key in _ZONE_KEYS:
                zones = tuple(filter(rule.admits, zones))
            case e.TooSkewed(key=key, domain=domain, lowest_domain=lowest) if key in _ZONE_KEYS:
                zones = tuple(zone for zone in zones if zone == lowest or (lowest is None and zone != domain))
            case e.AntiAffinityConflict(term=term, domain=domain) if term.topology_key in _ZONE_KEYS:
                zones = tuple(zone for zone in zones if zone != domain)
            case _:
                return ()
    return zones


def spans_zones(
    group: NodeGroup, wanted: tuple[str, ...], other: str, pod: LivePod, scene: Scene, *, grows: bool
) -> Link:
    cause = GroupSpansZones(scene.workload_of(pod), group.zones, wanted, other, grows, subject=group.ref)
    start = scene.world.start
    size = sizes_as_found(setup_of(scene), start.state, start.now)[group.name].target
    zonal = [replace(empty_twin(group, f"{group.name}-{zone}", scene), zones=(zone,)) for zone in group.zones]
    return Link(
        cause, place_of(group), [GroupForEachZone(portable(group), node_groups=(resized(group, most=size), *zonal))]
    )


def empty_twin(group: NodeGroup, name: str, scene: Scene) -> NodeGroup:
    """A new group with the same nodes, which tells the autoscaler the truth about them."""
    setup, real = setup_of(scene), group.real
    own = [node for node in scene.state.nodes.objects if setup.group_of(node) is group]
    if own:
        shared = {
            key: value
            for key, value in own[0].metadata.labels.items()
            if key not in (labels.HOSTNAME, *_ZONE_KEYS) and all(each.metadata.labels.get(key) == value for each in own)
        }
        real = replace(real, labels=shared, taints=setup.taints.lasting(own[0].spec.taints))
    told = Told(group.told.labels | real.labels, real.taints, group.told.resources, group.told.reserved)
    return replace(
        group, name=name, min_size=0, desired_size=0, desired_is_current=True, members=Members(), real=real, told=told
    )


def why_uneven(symptom: GroupsUneven, scene: Scene) -> list[Link]:
    setup = setup_of(scene)
    group = setup.by_name[symptom.sizes[0][0]]
    assert scene.scan_loop is not None
    twins = dict(symptom.sizes[1:])
    pairs = [
        (chosen.template, option.template)
        for decision in scene.scan_loop.history.decisions
        if (chosen := decision.scale_up.chosen) and chosen.group.name == group.name
        for option in decision.scale_up.options
        if option.group.name in twins
    ]
    apart = [(twin.group.name, each) for own, twin in pairs for each in dissimilarities(own, twin, setup)]
    balancing = setup.settings.balance_similar_node_groups
    twin, difference = apart[0] if apart else ("", None)
    sizes = tuple((name, setup.by_name[name].zones[0], size) for name, size in symptom.sizes)
    flags = [] if balancing else ["--balance-similar-node-groups=true"]
    if apart and all(each.aspect == "label" for _, each in apart) and not setup.settings.balancing_label:
        ignored = dict.fromkeys(f"--balancing-ignore-label={each.key}" for _, each in apart)
        flags = [*flags, *ignored] if setup.release.has_balancing_ignore_label else []
    elif apart:
        by_type = setup.release.has_balancing_label and not setup.settings.balancing_ignore_label
        flags = [*flags, f"--balancing-label={labels.INSTANCE_TYPE}"] if by_type else []
    remedies = set_flags("balance", flags, group, scene) if flags else []
    return [
        Link(GroupsNotBalanced(sizes, balancing, twin, difference, subject=symptom.subject), place_of(group), remedies)
    ]


def why_absent(symptom: ZonesAbsent, scene: Scene) -> list[Link]:
    owner, setup = Owner.of_workload(symptom.subject, scene), setup_of(scene)
    written = len(owner.spec.topology_spread_constraints) > symptom.position
    path = (CONSTRAINTS, symptom.position) if written else None
    remedies: list[Remedy] = []
    if path and owner.release.spread_min_domains:
        domains = len(symptom.used) + len(symptom.absent)
        edits = owner.setting(path, minDomains=domains)
        if owner.spec.topology_spread_constraints[symptom.position].when_unsatisfiable != "DoNotSchedule":
            edits += owner.setting(path, whenUnsatisfiable="DoNotSchedule")
        remedies.append(RequireDomains(domains, edits=edits))
    groups = tuple(setup.by_name[name] for name in symptom.groups)
    warm = tuple(resized(group, least=max(group.min_size, len(group.zones))) for group in groups)
    placed = owner.editable and bool(scene.world.start.replica_counts(owner.ref).placement)
    restart = (Restart(workload=owner.ref),) if placed and owner.ref.startswith(("Deployment/", "StatefulSet/")) else ()
    remedies.append(NodeInEachZone(owner.ref, tuple(map(portable, groups)), node_groups=warm, operations=restart))
    cause = SpreadMissesZones(symptom.used, symptom.absent, symptom.groups, subject=owner.ref)
    return [Link(cause, owner.place(path), remedies)]
