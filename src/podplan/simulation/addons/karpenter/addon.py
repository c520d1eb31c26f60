"""Karpenter as a provisioner that adds no node, and says so wherever a pod would need one."""

from collections.abc import Mapping, Sequence
from typing import Never, Self

from podplan.cluster.live_pod import LivePod
from podplan.objects.caveats import Unknown
from podplan.objects.meta import KubeObject
from podplan.objects.workloads import Deployment
from podplan.simulation.addons.addon import Addon, RunOptions
from podplan.simulation.engine.actor import Bystander
from podplan.simulation.engine.provisioner import NodeProvisioner
from podplan.simulation.engine.start import Start
from podplan.simulation.symptoms import PodsPending, Symptom
from podplan.simulation.world import World

_POOL_LABELS = ("karpenter.sh/nodepool", "karpenter.sh/provisioner-name")


class Karpenter(Addon):
    @classmethod
    def find(cls, start: Start, applied: Sequence[KubeObject]) -> Self | None:
        if cls not in start.memo:
            state = start.state
            has_nodes = any(len(state.nodes.labels.domains(key).occupied) for key in _POOL_LABELS)
            installed = any(each.name == "karpenter" and each.replicas for each in state.inventory.all(Deployment))
            start.memo[cls] = has_nodes or installed
        return cls() if start.memo[cls] else None

    def start(self, world: World, options: RunOptions) -> None:
        world.add_actor(_Unmodelled())

    def preview(self, pods: Sequence[LivePod], world: World) -> Mapping[int, Never]:
        world.note_unknown(_unknown(tuple(dict.fromkeys(map(world.owners.workload_of, pods)))))
        return {}


class _Unmodelled(Bystander, NodeProvisioner):
    rehearsed = False

    def unknowns(self, symptoms: list[Symptom]) -> list[Unknown]:
        waiting = tuple(each.subject for each in symptoms if isinstance(each, PodsPending) and each.severity != "info")
        return [_unknown(waiting)] if waiting else []


def _unknown(workloads: tuple[str, ...]) -> Unknown:
    summary = "Karpenter may add a node for pods that fit none; it is not modelled."
    return Unknown(summary, workloads, "Describe the nodes that it would add with --nodes.", id="karpenter")
