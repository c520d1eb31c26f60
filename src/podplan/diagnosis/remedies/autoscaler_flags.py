"""The remedy of changing the autoscaler's flags, where the provider lets its users set them."""

import json
import shlex
from collections.abc import Sequence
from typing import Literal, NamedTuple

from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.remedies.node_groups import is_hosted, portable
from podplan.diagnosis.scene import Scene
from podplan.objects.node_groups import NodeGroup
from podplan.objects.phrases import addressed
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
_COSTS = {
    "evict": "It applies to every such pod in the cluster.",
    "measure": "It applies to every group, so busier nodes get drained too.",
    "delay": "Every pod that does need a node waits that much longer.",
}


class ArgumentList(NamedTuple):
    """Where a workload holds the autoscaler's flags."""

    ref: str
    container: int
    field: str


class SetFlags(Remedy, frozen=True):
    harm = Harm.MINOR

    purpose: Purpose
    # It tells who runs the autoscaler.
    group: NodeGroup
    where: ArgumentList | None

    def describe(self) -> str:
        return f"Run the autoscaler with {' '.join(self.autoscaler_flags)}"

    def command(self) -> str | None:
        return flags_command(self.autoscaler_flags, self.group, self.where)

    def costs(self) -> list[str]:
        return [_COSTS[self.purpose]] if self.purpose in _COSTS else []


def set_flags(purpose: Purpose, flags: list[str], group: NodeGroup, scene: Scene) -> list[Remedy]:
    if is_hosted(group, scene.autoscaler):
        names = (flag.removeprefix("--").partition("=")[0] for flag in flags)
        if group.address.format == "gke" or not all(name in _AKS_PROFILE for name in names):
            return []
    return [SetFlags(purpose, portable(group), argument_list(scene), autoscaler_flags=tuple(flags))]


def argument_list(scene: Scene) -> ArgumentList | None:
    """Find where the autoscaler's workload lists its flags. Flags in a shell script do not count."""
    source = scene.autoscaler.source
    workload = scene.state.inventory.find(source)
    document = workload and workload.origin and workload.origin.document()
    containers = document.get("spec", {}).get("template", {}).get("spec", {}).get("containers") if document else None
    for position, container in enumerate(containers or ()):
        words = [*(container.get("command") or ()), *(container.get("args") or ())]
        if addon_in(container.get("image", "")) == "cluster-autoscaler" and words and "-c" not in words:
            return ArgumentList(source, position, "args" if container.get("args") else "command")
    return None


def flags_command(flags: Sequence[str], group: NodeGroup, where: ArgumentList | None) -> str | None:
    at = group.address
    if where and flags:
        path = f"/spec/template/spec/containers/{where.container}/{where.field}/-"
        patch = json.dumps([{"op": "add", "path": path, "value": flag} for flag in flags], separators=(",", ":"))
        return shlex.join(["kubectl", "patch", *addressed(where.ref), "--type=json", "-p", patch])
    if at.format == "aks" and flags:
        cluster = ["--resource-group", at.resource_group or "RESOURCE_GROUP", "--name", at.cluster or "CLUSTER"]
        profile = [flag.removeprefix("--") for flag in flags]
        return shlex.join(["az", "aks", "update", *cluster, "--cluster-autoscaler-profile", *profile])
    return None
