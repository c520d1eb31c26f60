"""What all workload controllers share."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from copy import copy
from typing import TYPE_CHECKING, Self

from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.objects.admission import Refused
from podplan.objects.caveats import Assumption
from podplan.objects.node import Node
from podplan.objects.policies import LimitRange, MutatingWebhookConfiguration
from podplan.objects.refs import parse_ref
from podplan.objects.workloads import Workload
from podplan.simulation.controllers.blueprint import Blueprint
from podplan.simulation.engine.clock import Lane
from podplan.simulation.kubernetes.admission import webhooks_for
from podplan.simulation.symptoms import CreationRefusal

if TYPE_CHECKING:
    from podplan.simulation.world import World

_CREATE_RETRY = 1.0


class Controller:
    """Fields are rebound and never changed in place, so that a shallow copy is a fork."""

    scalable = False

    def __init__(self, ref: str, replicas: int) -> None:
        self.ref = ref
        self.replicas = replicas
        # Its pods have long been unready, so their replacements will be too.
        self.never_ready = False
        self.refusal: CreationRefusal | None = None
        self.made = 0

    def fork(self) -> Self:
        return copy(self)

    def sync(self, world: World) -> None:
        raise NotImplementedError

    def pod_changed(self, world: World, old: LivePod, new: LivePod | None) -> None:
        if not old.terminating and (new is None or new.terminating):
            world.wake(self.ref)

    def node_changed(self, world: World, old: Node | None, new: Node | None) -> None:
        """Only DaemonSets hear of nodes."""

    def active(self, state: ClusterState) -> list[LivePod]:
        return [pod for pod in state.pods_of(self.ref) if not pod.terminating]

    def uncreated(self, state: ClusterState) -> int:
        return max(0, self.replicas - len(self.active(state)))

    def rollout(self, world: World) -> tuple[int, int] | None:
        """For an unfinished rollout: how many new pods are available, and how many there should be."""
        return None

    def fingerprint(self) -> Hashable:
        return self.replicas, self.refusal

    def next_name(self) -> str:
        self.made += 1
        return f"{parse_ref(self.ref).name}-new{self.made}"

    def create(self, world: World, name: str, make: Callable[[], Template], blueprint: Blueprint) -> LivePod | None:
        """None if the pod is refused. The controller then tries again once something has changed."""
        try:
            template = make()
            refusal = world.admission.refusal(template)
        except Refused as refused:
            refusal = CreationRefusal("admission", refused.problem)
        if refusal:
            if refusal != self.refusal:
                world.record("FailedCreate", self.ref, by=refusal.by, what=refusal.what)
            self.refusal = refusal
            world.clock.poll(_CREATE_RETRY, Lane.CONTROLLER, world.wake, self.ref)
            return None
        self.refusal = None
        if blueprint.sibling is None and self.made <= 1:
            note_new_template(world, template)
        return world.create_pod(name, template, blueprint.annotations, blueprint.written.spec.node_name)


class WorkloadController(Controller):
    """One whose object we have."""

    def __init__(self, workload: Workload, blueprint: Blueprint) -> None:
        super().__init__(workload.ref, workload.replicas)
        self.workload = workload
        self.blueprint = blueprint
        self.scalable = workload.scalable
        # How often the template has changed in this run or the runs that it follows.
        self.generation = 0
        # The last generation that was seen to have rolled out. Pods that it loses later are no fault of the rollout.
        self.rolled_out = 0

    def update(self, world: World, workload: Workload, *, new_template: bool) -> None:
        if new_template:
            self.generation += 1
            self.never_ready &= workload.spec.template == self.workload.spec.template
            self.blueprint = self.blueprint.revised(workload.spec.template, self.blueprint.owner)
        self.workload, self.replicas = workload, workload.replicas
        world.availability.touch(self.ref)
        (world.availability.excused.discard if self.replicas else world.availability.excused.add)(self.ref)
        world.wake(self.ref)

    @property
    def updating(self) -> bool:
        return self.generation > self.rolled_out

    def is_available(self, pod: LivePod | None, world: World) -> bool:
        """Wakes the controller when a pod that is ready, but not yet for minReadySeconds, gets there."""
        if pod is None or not pod.ready or pod.terminating:
            return False
        wait = pod.ready_since + self.workload.spec.min_ready_seconds - world.clock.now
        if wait > 0.001 and self.workload.spec.min_ready_seconds:
            world.wake_after(wait, self.ref)
            return False
        return True

    def fingerprint(self) -> Hashable:
        return super().fingerprint(), self.generation, self.rolled_out


def note_new_template(world: World, template: Template) -> None:
    """With no live sibling to learn from, we see only what built-in admission adds."""
    world.kinds_read.add(LimitRange)
    for configuration, webhook in webhooks_for(template, "pods", world.state):
        if isinstance(configuration, MutatingWebhookConfiguration):
            world.assumptions[Assumption(f"The webhook {webhook.name} adds nothing to new workloads' pods.")] = None
