"""The controllers of a run, and which top-level workload each pod belongs to."""

from __future__ import annotations

from copy import copy

from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.simulation.controllers.base import Controller


class Owners:
    def __init__(self) -> None:
        # Shared with other runs until a run asks for one through `get`.
        self.controllers: dict[str, Controller] = {}
        # Those that this run has copied, and may have changed.
        self.own: dict[str, Controller] = {}
        self.parents: dict[str, str] = {}
        self.children: dict[str, tuple[str, ...]] = {}
        # A pod without a controller is a workload of its own. These are their ids.
        self.bare: dict[str, int] = {}
        self.daemon_sets: tuple[str, ...] = ()
        # The workloads that start pods on a schedule.
        self.scheduled: tuple[str, ...] = ()
        # The controllers that had work to do when the cluster was read.
        self.unsettled: tuple[str, ...] = ()
        # The images that some pod was found unable to pull, and that no ready pod runs.
        self.unpullable: frozenset[str] = frozenset()

    def fork(self) -> Owners:
        other = copy(self)
        other.controllers, other.own = dict(self.controllers), {}
        other.parents, other.children, other.bare = dict(self.parents), dict(self.children), dict(self.bare)
        return other

    def add(self, controller: Controller, parent: str = "") -> None:
        self.controllers[controller.ref] = self.own[controller.ref] = controller
        if parent:
            self.attach(controller.ref, parent)
        if controller.one_pod_per_node:
            self.daemon_sets += (controller.ref,)
        if controller.runs_on_a_schedule:
            self.scheduled += (controller.ref,)

    def attach(self, ref: str, parent: str) -> None:
        self.parents[ref] = parent
        self.children[parent] = (*self.children.get(parent, ()), ref)

    def forget(self, ref: str) -> None:
        """Drop the controller of a workload that is deleted, and has no pods left."""
        self.controllers.pop(ref, None)
        self.own.pop(ref, None)

    def get(self, ref: str) -> Controller | None:
        """This run's own copy, which it may change."""
        controller = self.own.get(ref)
        if controller is None and ref in self.controllers:
            controller = self.controllers[ref] = self.own[ref] = self.controllers[ref].fork()
        return controller

    def workload_of(self, pod: LivePod) -> str:
        owner = pod.template.owner.ref
        return self.parents.get(owner, owner) if pod.template.has_controller else pod.ref

    def family(self, workload: str) -> tuple[str, ...]:
        """The workload and the controllers that it owns."""
        return (workload, *self.children.get(workload, ()))

    def replicas_of(self, workload: str) -> int:
        controller = self.controllers.get(workload)
        if controller and not (controller.runs_to_completion and workload in self.children):
            return controller.replicas
        return sum(self.controllers[ref].replicas for ref in self.children.get(workload, ()))

    def pods_of(self, workload: str, state: ClusterState) -> list[LivePod]:
        if workload in self.bare:
            pod_id = self.bare[workload]
            return list(filter(None, state.pods[pod_id : pod_id + 1]))
        pods = state.pods_of(workload)
        for child in self.children.get(workload, ()):
            pods += state.pods_of(child)
        return pods

    def workloads(self) -> list[str]:
        return list(dict.fromkeys([*(self.parents.get(ref, ref) for ref in self.controllers), *self.bare]))
