"""The remedies that several causes share, offered only where the provider and the release allow them."""

from typing import ClassVar, Literal, NamedTuple

from msgspec.structs import replace

from podplan.autoscaler.setup import AutoscalerSetup
from podplan.diagnosis.causes.placement.owner import Owner
from podplan.diagnosis.model import Place, Remedy
from podplan.diagnosis.scene import Scene
from podplan.objects.node_groups import NodeGroup
from podplan.objects.quantity import MIB, format_amount, is_bytes
from podplan.objects.refs import parse_ref
from podplan.scheduler.evidence import Shortfall
from podplan.simulation.addons.cluster_autoscaler.addon import autoscaler_of
from podplan.sources.collecting.addons import addon_in

# AKS runs the autoscaler itself, and lets its users set these.
_AKS_PROFILE = (
    "balance-similar-node-groups",
    "ignore-daemonsets-utilization",
    "new-pod-scale-up-delay",
    "scale-down-utilization-threshold",
    "skip-nodes-with-local-storage",
    "skip-nodes-with-system-pods",
)
Purpose = Literal["limit", "wait", "balance", "evict", "measure", "delay", "estimate"]


class ArgumentList(NamedTuple):
    """Where a Deployment holds the autoscaler's flags."""

    ref: str
    container: int
    field: str


class SetFlags(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    purpose: Purpose
    # It tells who runs the autoscaler.
    group: NodeGroup
    where: ArgumentList | None


class Resize(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    before: NodeGroup


class LowerRequest(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    workload: str
    resource: str
    to: int


def setup_of(scene: Scene) -> AutoscalerSetup:
    setup = autoscaler_of(scene.world.start.facts)
    assert setup is not None
    return setup


def group_named(ref: str, scene: Scene) -> NodeGroup:
    return setup_of(scene).by_name[parse_ref(ref).name]


def place_of(group: NodeGroup) -> Place:
    return Place(group.origin)


def portable(group: NodeGroup) -> NodeGroup:
    """For a remedy's own fields. With an origin, it would not equal its copy from another process."""
    return replace(group, source=None)


def is_hosted(group: NodeGroup, setup: AutoscalerSetup) -> bool:
    """Whether the provider runs the autoscaler, and so chooses its flags and its release."""
    return group.address.format in ("aks", "gke") and not setup.source


def set_flags(purpose: Purpose, flags: list[str], group: NodeGroup, scene: Scene) -> list[Remedy]:
    if is_hosted(group, setup_of(scene)):
        names = (flag.removeprefix("--").partition("=")[0] for flag in flags)
        if group.address.format == "gke" or not all(name in _AKS_PROFILE for name in names):
            return []
    return [SetFlags(purpose, portable(group), argument_list(scene), autoscaler_flags=tuple(flags))]


def argument_list(scene: Scene) -> ArgumentList | None:
    """None too where a shell script holds the flags."""
    source = setup_of(scene).source
    deployment = scene.state.inventory.find(source) if source.startswith("Deployment/") else None
    document = deployment and deployment.origin and deployment.origin.document()
    containers = document.get("spec", {}).get("template", {}).get("spec", {}).get("containers") if document else None
    for position, container in enumerate(containers or ()):
        words = [*(container.get("command") or ()), *(container.get("args") or ())]
        if addon_in(container.get("image", "")) == "cluster-autoscaler" and words and "-c" not in words:
            return ArgumentList(source, position, "args" if container.get("args") else "command")
    return None


def resized(group: NodeGroup, *, least: int | None = None, most: int | None = None) -> NodeGroup:
    least = group.min_size if least is None else least
    changed = replace(group, min_size=least, max_size=max(least, group.max_size if most is None else most))
    if least > max(group.min_size, group.desired_size):
        return replace(changed, desired_size=least, desired_is_current=True)
    return changed


def resize(group: NodeGroup, *, least: int | None = None, most: int | None = None) -> Remedy:
    return Resize(portable(group), node_groups=(resized(group, least=least, most=most),))


def lower_request(owner: Owner, shortfall: Shortfall) -> list[Remedy]:
    """For a pod of one container, and only while at least half of the request is left."""
    resource, containers = shortfall.resource, owner.spec.containers
    if resource not in ("cpu", "memory") or shortfall.free * 2 < shortfall.needed or len(containers) != 1:
        return []
    to = shortfall.free // MIB * MIB if is_bytes(resource) else shortfall.free
    edits = owner.edit(("containers", 0, "resources", "requests", resource), format_amount(resource, to))
    return [LowerRequest(owner.ref, resource, to, edits=edits)]
