"""Which custom kinds a cluster's objects point at, and so which a live read has reason to list."""

from typing import NamedTuple

from podplan.objects.inventory import Inventory
from podplan.objects.kinds import KINDS
from podplan.objects.pod import Pod
from podplan.objects.scalers import HorizontalPodAutoscaler
from podplan.objects.workloads import Workload
from podplan.sources.collecting.recognition import custom_group


class Wanted(NamedTuple):
    kind: str
    # As the object that points at it writes it.
    api_version: str
    owns_pods: bool

    @property
    def group(self) -> str:
        return custom_group(self.api_version)


def custom_kinds_used(inventory: Inventory) -> list[Wanted]:
    """List the kinds without a type in `KINDS` that control pods or workloads, or that an HPA scales."""
    mentions = {
        Wanted(owner.kind, owner.api_version, isinstance(obj, Pod))
        for obj in inventory
        if isinstance(obj, Pod | Workload) and (owner := obj.metadata.controller)
    }
    targets = (each.spec.scale_target_ref for each in inventory.all(HorizontalPodAutoscaler))
    mentions.update(Wanted(target.kind, target.api_version, owns_pods=False) for target in targets)
    # Of the mentions of one kind, that by a pod comes last and wins.
    ordered = sorted(mentions, key=lambda each: (each.owns_pods, each))
    by_kind = {f"{each.kind}.{each.group}": each for each in ordered if each.group}
    return [each for name, each in sorted(by_kind.items()) if name not in KINDS]
