"""Remedies that change how a workload rolls out, or start a rollout."""

from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.remedies.edit_target import PodTarget, editable
from podplan.diagnosis.scene import Scene
from podplan.diagnosis.wording.phrases import named
from podplan.objects.edits import Edit
from podplan.objects.workloads import DaemonSet, Deployment, Workload
from podplan.simulation.controllers.deployment import surge_and_unavailable
from podplan.simulation.operations.workloads import Restart


class ReplaceInPlace(Remedy, frozen=True):
    harm = Harm.MINOR

    replicas: int

    def describe(self) -> str:
        return "Set maxUnavailable to 1 and maxSurge to 0"

    def costs(self) -> list[str]:
        if self.replicas <= 1:
            return ["Each rollout takes the only pod down until the new one is ready."]
        return [f"A rollout runs with {self.replicas - 1} of {self.replicas} pods."]


class ReplaceOnlyPod(ReplaceInPlace, frozen=True):
    harm = Harm.DOWNTIME


class CountOwnRevision(Remedy, frozen=True):
    harm = Harm.MINOR

    def describe(self) -> str:
        return "Add matchLabelKeys [pod-template-hash] to the spread rule"


class AvoidOwnRevision(Remedy, frozen=True):
    # Pods that run with the old rule still repel new ones, so the rollout that brings it must take them down first.
    harm = Harm.DOWNTIME

    def describe(self) -> str:
        return "Add matchLabelKeys [pod-template-hash] to the anti-affinity rule"

    def costs(self) -> list[str]:
        return [
            "Old and new pods may share a node during a rollout.",
            "Pods that already run with the old rule still repel new ones: replacing those takes maxUnavailable 1.",
        ]


class RestartWorkload(Remedy, frozen=True):
    workload: str

    def describe(self) -> str:
        return f"Restart {named(self.workload)}, so that its pods are placed again"


def replace_in_place(workload: Workload, scene: Scene) -> list[Remedy]:
    already = isinstance(workload, Deployment) and surge_and_unavailable(workload) == (0, 1)
    if already or not editable(workload.ref, scene):
        return []
    path = rolling_update_path(workload)
    edits = (Edit(workload.ref, (*path, "maxUnavailable"), 1), Edit(workload.ref, (*path, "maxSurge"), 0))
    replicas = scene.world.owners.controllers[workload.ref].replicas
    return [(ReplaceInPlace if replicas > 1 else ReplaceOnlyPod)(replicas, edits=edits)]


def rolling_update_path(workload: Workload) -> tuple[str, ...]:
    return "spec", "updateStrategy" if isinstance(workload, DaemonSet) else "strategy", "rollingUpdate"


def restart(target: PodTarget) -> list[Remedy]:
    if target.editable and target.ref.startswith(("Deployment/", "StatefulSet/")):
        return [RestartWorkload(target.ref, operations=(Restart(workload=target.ref),))]
    return [RestartWorkload(target.ref)]
