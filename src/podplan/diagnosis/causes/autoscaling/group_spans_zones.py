"""A pod needs one zone, and its node group covers several."""

from collections.abc import Sequence

from msgspec.structs import replace

from podplan.autoscaler.outlook import sizes_as_found
from podplan.cluster.live_pod import LivePod
from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.remedies.node_groups import ZONE_KEYS, empty_twin, group_location, resized
from podplan.diagnosis.scene import Scene
from podplan.objects.node_groups import NodeGroup
from podplan.objects.phrases import listed, named
from podplan.scheduler import evidence as e


class GroupSpansZones(Cause, frozen=True):
    id = "group-spans-zones"
    title = "A node group cannot aim at the zone that a pod needs"

    workload: str
    zones: tuple[str, ...]
    wanted: tuple[str, ...]
    # The template's zone if that keeps the group from growing; else the zone of a node that came in vain.
    other: str
    grows: bool

    def describe(self) -> str:
        opening = (
            f"{named(self.workload)} needs a node in {listed(self.wanted, joiner='or')}, and {named(self.subject)} "
            f"cannot aim there: it spans {listed(self.zones)}, and the cloud picks the zone."
        )
        if self.grows:
            return f"{opening} A node that comes up in {self.other} is of no use."
        return f"{opening} Its template names {self.other}, so it does not grow at all."


def zones_wanted(rejections: Sequence[e.Rejection], group: NodeGroup) -> tuple[str, ...]:
    """Return the group's zones that would mend these rejections, or none unless only the zone is at fault."""
    zones = group.zones if rejections and len(group.zones) > 1 else ()
    for rejection in rejections:
        match rejection.evidence:
            case e.LabelMismatch(clause=rule) | e.VolumeElsewhere(clause=rule) if rule and rule.key in ZONE_KEYS:
                zones = tuple(filter(rule.admits, zones))
            case e.TooSkewed(key=key, domain=domain, lowest_domain=lowest) if key in ZONE_KEYS:
                zones = tuple(zone for zone in zones if zone == lowest or (lowest is None and zone != domain))
            case e.AntiAffinityConflict(term=term, domain=domain) if term.topology_key in ZONE_KEYS:
                zones = tuple(zone for zone in zones if zone != domain)
            case _:
                return ()
    return zones


def spans_zones(
    group: NodeGroup, wanted: tuple[str, ...], other: str, pod: LivePod, scene: Scene, *, grows: bool
) -> Link:
    cause = GroupSpansZones(scene.workload_of(pod), group.zones, wanted, other, grows, subject=group.ref)
    start = scene.world.start
    size = sizes_as_found(scene.autoscaler, start.state, start.now)[group.name].target
    zonal = [replace(empty_twin(group, f"{group.name}-{zone}", scene), zones=(zone,)) for zone in group.zones]
    summary = f"Add a group like {group.name} for each of {listed(group.zones)}, and stop {group.name} from growing"
    cost = "The new groups stay even only with --balance-similar-node-groups."
    remedy = Remedy(summary, harm=Harm.MINOR, costs=(cost,), node_groups=(resized(group, most=size), *zonal))
    return Link(cause, group_location(group), [remedy])
