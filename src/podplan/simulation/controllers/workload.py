"""The controller of a workload whose object the input holds: how it is restored from a dump, and changed."""

from collections.abc import Hashable
from typing import NamedTuple, Self

from msgspec.structs import replace

from podplan.cluster.building import owner_of
from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.objects import labels
from podplan.objects.caveats import Unknown
from podplan.objects.meta import IntOrPercent
from podplan.objects.node import Node
from podplan.objects.origin import FieldPath
from podplan.objects.pod import PodSpec
from podplan.objects.selectors import from_label_selector, matches
from podplan.objects.workloads import Workload
from podplan.simulation.controllers.base import Controller, ControllerContext, OwnerTree
from podplan.simulation.controllers.blueprint import Blueprint
from podplan.simulation.controllers.faults import all_broken, images_of, unpullable_images
from podplan.simulation.controllers.template_changes import Part, changes


class RolloutLimits(NamedTuple):
    """How far a rolling update may stray from the workload's replicas, in pods."""

    max_surge: int
    max_unavailable: int
    # The `rollingUpdate` block, and its maxUnavailable as written there; None for the default.
    path: FieldPath
    written_max_unavailable: IntOrPercent | None
    # False if no field sets them, because the strategy always keeps the old pods until the new ones are ready.
    adjustable: bool = True


class WorkloadController(Controller):
    def __init__(self, workload: Workload, blueprint: Blueprint) -> None:
        super().__init__(workload.ref, workload.replicas)
        self.workload = workload
        self.blueprint = blueprint
        # The last generation that was seen to have rolled out. Pods that it loses later are no fault of the rollout.
        self.rolled_out = 0
        # The workloads that take their pod template from this one.
        self.borrowers: tuple[str, ...] = ()
        self.deleted = False
        # The images that its pods, or any others, were found unable to pull.
        self.unpullable: frozenset[str] = frozenset()

    @classmethod
    def implied(cls, state: ClusterState) -> list[Workload]:
        """Return the workloads of this kind that the input lacks, where their pods show what they must be."""
        return []

    @classmethod
    def in_restore_order(cls, workloads: list[Workload]) -> list[Workload]:
        return workloads

    @classmethod
    def parent_of(cls, workload: Workload) -> str:
        """Return the ref of the workload that this one is only a part of, or ""."""
        return ""

    @classmethod
    def restore(cls, workload: Workload, pods: list[LivePod], owners: OwnerTree) -> Self:
        """Return the controller as it was when `pods` were read. The controllers that it owns are in `owners`."""
        newest = max(pods, key=lambda pod: (template_generation(pod), pod.created), default=None)
        # In mid-update the pods may be older than the template, and then their differences are no webhook's doing.
        revision = newest.template.labels.get(labels.REVISION_HASH) if newest else None
        made_from = workload.spec.template if workload.status.update_revision in ("", revision) else None
        blueprint = Blueprint(workload.namespace, workload.spec.template, owner_of(workload), newest, made_from)
        controller = cls(workload, blueprint)
        controller.unpullable = owners.unpullable
        controller.never_ready = controller.cannot_pull(workload.spec.template.spec)
        return controller

    def learn(self, pods: list[LivePod], state: ClusterState, now: float) -> None:
        """Find out, from the pods that were read, what is injected into the next ones and whether they will work."""
        self.never_ready |= all_broken(pods, state, now)
        self.unpullable |= unpullable_images(pods)
        if pods and (sibling := self.blueprint.sibling):
            self.blueprint = self.blueprint.learnt_from(sibling, self.blueprint.sibling_written, state)

    def adopts(self, pod: LivePod) -> bool:
        """Whether it takes over this pod, which has no controller."""
        return False

    def adopts_set(self, other: "WorkloadController") -> bool:
        """Whether it takes over this workload, which has no controller."""
        return False

    def take_pods(self, world: ControllerContext, pods: list[LivePod]) -> None:
        """Learn from the pods that it has just adopted."""

    def take_sets(self, world: ControllerContext) -> None:
        """Act on the workloads that it has just adopted."""

    def cannot_pull(self, spec: PodSpec) -> bool:
        return bool(self.unpullable) and not self.unpullable.isdisjoint(images_of(spec))

    def selects(self, pod: LivePod) -> bool:
        selector = from_label_selector(self.workload.selector)
        return pod.namespace == self.workload.namespace and matches(selector, pod.template.labels)

    @property
    def scalable(self) -> bool:
        return self.has_scale

    @property
    def rolls_on_change(self) -> bool:
        """Whether a new pod template replaces the pods without anyone deleting them."""
        spec = self.workload.spec
        return self.restartable and not spec.paused and spec.update_strategy.type != "OnDelete"

    @property
    def reports_failed_creation(self) -> bool:
        """Whether its status says that the API server refused its last pod. A Deployment only repeats its set's."""
        return False

    def wants_pod_on(self, node: Node) -> bool:
        """For a workload with one pod for each node: whether this node should have one."""
        return False

    def leaves_outdated(self, pod: LivePod, state: ClusterState) -> bool:
        """Whether this unready pod is of an old revision, and gives way to the present one only if it is deleted."""
        return False

    def successor(self, pod: LivePod, state: ClusterState) -> Template:
        """Return what would be created in the pod's place. It may add claims to `state`. Raises Refused."""
        return self.blueprint.template(state, pod.name)

    def rollout_limits(self) -> RolloutLimits | None:
        """None for a kind whose rollouts never run a new pod beside the old one."""
        return None

    def immutable_change(self, new: Workload, *, new_template: bool) -> str | None:
        """Name a field that differs in `new`, and that the API server does not let change."""
        return None

    def scale(self, world: ControllerContext, replicas: int) -> None:
        spec = replace(self.workload.spec, replicas=replicas)
        self.update(world, replace(self.workload, spec=spec), new_template=False)

    @property
    def owes_replica_set(self) -> bool:
        """Whether its next sync will create one."""
        return False

    @property
    def restart_field(self) -> FieldPath:
        """The field into which a restart writes the time."""
        return *self.workload.template_path, "metadata", "annotations", labels.RESTARTED_AT

    def restart(self, world: ControllerContext) -> None:
        self.next_revision(world)

    def next_revision(self, world: ControllerContext) -> None:
        """Act as on a change to the pod template that has no bearing on placement, such as a new image."""
        self.update(world, self.workload, new_template=True)

    def delete(self, world: ControllerContext) -> None:
        self.scale(world, 0)
        self.deleted = True

    def update(self, world: ControllerContext, workload: Workload, *, new_template: bool) -> None:
        if new_template:
            self.generation += 1
            self.never_ready = self._stays_broken(world, workload)
            self.blueprint = self.blueprint.revised(workload.spec.template, self.blueprint.owner)
        self.workload, self.replicas = workload, workload.replicas
        self.deleted = False
        world.allow_downtime(self.ref, not self.replicas)
        for ref in (self.ref, *self.borrowers):
            world.wake(ref)
        world.announce_workload(self.ref)

    def _stays_broken(self, world: ControllerContext, new: Workload) -> bool:
        """Whether the pods of a new template will be as unready as those that were found."""
        spec, old = new.spec.template.spec, self.workload
        part: Part
        if self.cannot_pull(spec):
            part, fault = "pull", f"{self.ref} still cannot pull {min(self.unpullable & images_of(spec))}."
        elif self.never_ready and images_of(spec) == images_of(old.spec.template.spec):
            part, fault = (
                "program",
                f"The new pods of {self.ref} fail as its present ones do: they run the same images.",
            )
        else:
            return False
        if not changes(part, new, old):
            world.note_assumption(fault)
            return True
        self._doubt_the_cure(world)
        return False

    def _doubt_the_cure(self, world: ControllerContext) -> None:
        """The run goes on as if the edit works, so that what it finds does not rest on the fault."""
        summary = "Pods with these images are failing now, and the input cannot show whether the edit cures that."
        world.note_unknown(Unknown(summary, (self.ref,), "Try the edit on one pod first.", id="fault-may-remain"))

    @property
    def updating(self) -> bool:
        return self.generation > self.rolled_out

    def awaits_availability(self, world: ControllerContext) -> bool:
        return bool(self.workload.spec.min_ready_seconds and self.rollout(world))

    def is_available(self, pod: LivePod | None, world: ControllerContext) -> bool:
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


def template_generation(pod: LivePod) -> int:
    text = pod.template.labels.get(labels.POD_TEMPLATE_GENERATION, "")
    return int(text) if text.isdecimal() else 0
