"""New nodes that are Ready before they have what a pod needs."""

from typing import ClassVar

from msgspec.structs import replace

from podplan.autoscaler.early_readiness import ReadinessGap
from podplan.autoscaler.readiness import GPU_LABELS
from podplan.autoscaler.taints import IGNORE_PREFIX, STARTUP_PREFIX
from podplan.diagnosis.causes.autoscaling import levers
from podplan.diagnosis.model import Cause, Link, Remedy
from podplan.diagnosis.scene import Scene
from podplan.objects.node_groups import GPU, Late, NodeGroup
from podplan.objects.real_node import CSI_ZONE_LABELS
from podplan.simulation.addons.cluster_autoscaler.concerns import MayGrowTwice

# The EBS driver takes this taint off a node once it has registered there.
EBS_TAINT = "ebs.csi.aws.com/agent-not-ready"
# For trying a startup taint where no input gives the delay.
_TYPICAL_DELAY = 10.0


class ReadyTooEarly(Cause, frozen=True):
    id: ClassVar[str] = "node-ready-too-early"

    workload: str
    gap: ReadinessGap
    scan_interval: float
    # The sizes before and after the second scale-up, where a run has shown it.
    again: tuple[int, int] | None


class AddStartupTaint(Remedy, frozen=True):
    group: NodeGroup
    taint: Late
    awaited: str
    where: levers.ArgumentList | None


class LabelAtRegistration(Remedy, frozen=True):
    group: NodeGroup
    key: str
    # None where it differs from node to node.
    value: str | None


def why_twice(symptom: MayGrowTwice, scene: Scene) -> list[Link]:
    return [ready_too_early(levers.group_named(symptom.subject, scene), symptom.workload, symptom.gap, None, scene)]


def ready_too_early(
    group: NodeGroup, workload: str, gap: ReadinessGap, again: tuple[int, int] | None, scene: Scene
) -> Link:
    interval = levers.setup_of(scene).settings.scan_interval
    cause = ReadyTooEarly(workload, gap, interval, again, subject=group.ref)
    return Link(cause, levers.place_of(group), _remedies(group, gap.late, scene))


def _remedies(group: NodeGroup, late: Late, scene: Scene) -> list[Remedy]:
    if late.kind == "taint":
        flags = _declaring(late.key, scene)
        return levers.set_flags("wait", flags, group, scene) if flags else []
    remedies: list[Remedy] = []
    if late.kind == "label":
        is_zone = late.key in CSI_ZONE_LABELS.values()
        one_zone = group.zones[0] if len(group.zones) == 1 else None
        remedies.append(_at_registration(group, late.key, one_zone if is_zone else late.value))
    elif late.key == GPU:
        remedies.append(_at_registration(group, GPU_LABELS[group.provider][0], "gpu"))
    # AKS and GKE look after a pool's taints themselves, and may put back one that is removed.
    return (
        remedies if levers.is_hosted(group, levers.setup_of(scene)) else remedies + _startup_taint(group, late, scene)
    )


def _at_registration(group: NodeGroup, key: str, value: str | None) -> Remedy:
    changed = replace(group, late=(*group.late, Late("label", key, 0, value)))
    return LabelAtRegistration(levers.portable(group), key, value, node_groups=(changed,))


def _startup_taint(group: NodeGroup, late: Late, scene: Scene) -> list[Remedy]:
    release, delay = levers.setup_of(scene).release, late.delay or _TYPICAL_DELAY
    flags = _declaring(EBS_TAINT, scene)
    if late.key == CSI_ZONE_LABELS["aws"] and flags:
        taint = Late("taint", EBS_TAINT, delay, "true", "NoExecute")
    elif release.ignore_taint_prefix:
        prefix = STARTUP_PREFIX if release.startup_and_status_taints else IGNORE_PREFIX
        taint, flags = Late("taint", prefix + "not-settled", delay, "true", "NoSchedule"), []
    else:
        return []
    changed, where = replace(group, late=(*group.late, taint)), levers.argument_list(scene)
    return [
        AddStartupTaint(
            levers.portable(group), taint, late.key, where, node_groups=(changed,), autoscaler_flags=tuple(flags)
        )
    ]


def _declaring(taint: str, scene: Scene) -> list[str]:
    release = levers.setup_of(scene).release
    if release.startup_and_status_taints:
        return [f"--startup-taint={taint}"]
    return [f"--ignore-taint={taint}"] if release.has_ignore_taint else []
