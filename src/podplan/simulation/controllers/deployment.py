"""A Deployment moves replicas from its old ReplicaSets to the new one, within maxSurge and maxUnavailable.

Upstream: pkg/controller/deployment, rolling.go, recreate.go and sync.go.
"""

import zlib
from collections.abc import Hashable
from typing import Self, cast

from msgspec.structs import replace

from podplan.cluster.building import owner_of
from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.objects import labels
from podplan.objects.meta import ObjectMeta
from podplan.objects.pod import PodTemplateSpec
from podplan.objects.workloads import ReplicaSet, RollingUpdate, Workload, scaled
from podplan.simulation.controllers.base import ControllerContext, OwnerTree
from podplan.simulation.controllers.blueprint import Blueprint
from podplan.simulation.controllers.replica_set import ReplicaSetController
from podplan.simulation.controllers.revisions import differs_from_set
from podplan.simulation.controllers.template_changes import belongs_to, has_template_of
from podplan.simulation.controllers.workload import RolloutLimits, WorkloadController


def surge_and_unavailable(deployment: Workload, rolling: RollingUpdate | None = None) -> tuple[int, int]:
    rolling, replicas = rolling or deployment.spec.strategy.rolling_update, deployment.replicas
    if deployment.spec.strategy.type == "Recreate" or not replicas:
        return 0, 0
    surge = scaled("25%" if rolling.max_surge is None else rolling.max_surge, replicas, round_up=True)
    written = "25%" if rolling.max_unavailable is None else rolling.max_unavailable
    unavailable = scaled(written, replicas, round_up=False)
    return surge, min(unavailable if surge or unavailable else 1, replicas)


class DeploymentController(WorkloadController):
    restartable = True
    interchangeable_pods = True
    owns_replica_sets = True
    scale_covers_its_sets = True
    can_recreate = True

    def __init__(self, workload: Workload, blueprint: Blueprint) -> None:
        super().__init__(workload, blueprint)
        # The ReplicaSet of the current template; "" until it exists.
        self.newest = ""
        # The replicas, and the most pods with surge, that the sets were last sized for.
        self.sized_for = (self.replicas, self.replicas + surge_and_unavailable(workload)[0])

    @classmethod
    def restore(cls, workload: Workload, pods: list[LivePod], owners: OwnerTree) -> Self:
        controller = super().restore(workload, [], owners)
        sets = controller._sets(owners)
        if sets:
            controller._adopt(sets)
        return controller

    def has_pending_work(self, state: ClusterState, owners: OwnerTree) -> bool:
        sizes = {each.ref: each.replicas for each in self._sets(owners)}
        return sizes.pop(self.newest, 0) != self.replicas or any(sizes.values())

    @property
    def owes_replica_set(self) -> bool:
        return not (self.newest or self.workload.spec.paused)

    def rollout_limits(self) -> RolloutLimits:
        written = self.workload.spec.strategy.rolling_update.max_unavailable
        return RolloutLimits(*surge_and_unavailable(self.workload), ("spec", "strategy", "rollingUpdate"), written)

    def pods_by_revision(self, world: ControllerContext) -> tuple[list[LivePod], list[LivePod]]:
        if not self.rollout(world):
            return [], []
        pods = [pod for pod in world.owners.pods_of(self.ref, world.state) if not pod.terminating]
        old = [pod for pod in pods if pod.node and pod.owner != self.newest]
        return old, [pod for pod in pods if pod.owner == self.newest]

    def update(self, world: ControllerContext, workload: Workload, *, new_template: bool) -> None:
        live = self.workload
        super().update(world, workload, new_template=new_template)
        if new_template:
            self.newest = "" if workload is live else self._earlier_set(world)
            if earlier := world.owners.get(self.newest):
                self.never_ready = earlier.never_ready
        elif live.spec.paused and not workload.spec.paused and not self.newest:
            self.generation += 1
        if new_template and workload.spec.paused:
            world.note_assumption(f"{self.ref} stays paused, so its new pod template is not tried.")

    def adopts_set(self, other: WorkloadController) -> bool:
        return isinstance(other.workload, ReplicaSet) and belongs_to(other.workload, self.workload)

    def take_sets(self, world: ControllerContext) -> None:
        """A new Deployment goes on with the set that has its template, or else rolls the sets over to a new one."""
        if not self.newest:
            self._adopt(self._sets(world.owners))
            self.generation += 1
            wanted, latest = self.workload, world.owners.get(self.newest)
            if isinstance(latest, WorkloadController) and not has_template_of(latest.workload, wanted):
                self.workload = latest.workload
                self.update(world, wanted, new_template=True)
        world.wake(self.ref)

    def sync(self, world: ControllerContext) -> None:
        sets = self._sets(world.owners)
        sizes = [each.replicas for each in sets]
        if self.workload.spec.paused or (self.sized_for[0] != self.replicas and any(sizes)):
            self._scale(world, sets)
            if not self.workload.spec.paused:
                world.wake(self.ref)
        elif self.workload.spec.strategy.type == "Recreate":
            self._recreate(world, sets)
        else:
            self._roll(world, sets)
        self.sized_for = (self.replicas, self.replicas + surge_and_unavailable(self.workload)[0])
        sets = self._sets(world.owners)
        settled = self.workload.spec.paused or all(
            each.replicas == self.replicas if each.ref == self.newest else not each.replicas for each in sets
        )
        if settled and self.newest:
            world.waiting.discard(self.ref)
        else:
            world.waiting.add(self.ref)
        if not settled and sizes != [each.replicas for each in sets]:
            world.wake(self.ref)

    def uncreated(self, state: ClusterState) -> int:
        return 0

    def rollout(self, world: ControllerContext) -> tuple[int, int] | None:
        sets = self._sets(world.owners)
        if self.workload.spec.paused or not (self.updating or any(s.replicas for s in sets if s.ref != self.newest)):
            return None
        available = sum(self._available(each, world) for each in sets if each.ref == self.newest)
        old = any(each.active(world.state) for each in sets if each.ref != self.newest)
        return (available, self.replicas) if old or available < self.replicas else None

    def fingerprint(self) -> Hashable:
        return super().fingerprint(), self.newest, self.sized_for

    def _sets(self, owners: OwnerTree) -> list[ReplicaSetController]:
        """Oldest first."""
        children = map(owners.get, owners.children.get(self.ref, ()))
        return [each for each in children if isinstance(each, ReplicaSetController)]

    def _adopt(self, sets: list[ReplicaSetController]) -> None:
        """Learn from the sets that were found which one is current, what they were sized for and what is injected."""
        deployment = self.workload
        latest = max(reversed(sets), key=self._recency)
        if donor := next((each.blueprint for each in (latest, *reversed(sets)) if each.blueprint.sibling), None):
            self.blueprint = donor.revised(self.blueprint.written, self.blueprint.owner)
        if latest.workload.source is None and latest.blueprint is donor:
            # An implied set's template is a live pod, so only the Deployment's can show what was injected.
            self.blueprint.sibling_written = deployment.spec.template
        self.never_ready = latest.never_ready
        self.unpullable = self.unpullable.union(*(each.unpullable for each in sets))
        revision = _number(latest.workload, labels.REVISION)
        # While it is paused, a new template gets no set and no revision.
        held_back = deployment.spec.paused and differs_from_set(deployment, latest.workload)
        if not held_back and (revision is None or revision >= (_number(deployment, labels.REVISION) or 0)):
            self.newest = latest.ref
        desired, most = (_number(latest.workload, key) for key in (labels.DESIRED_REPLICAS, labels.MAX_REPLICAS))
        if desired is not None and most is not None:
            self.sized_for = (desired, most)

    def _recency(self, one: ReplicaSetController) -> tuple[int, str, bool]:
        """Of sets that were written without a revision or a date, the latest has the Deployment's template."""
        revision, created = _number(one.workload, labels.REVISION), one.workload.metadata.creation_timestamp
        return revision or 0, created or "", not (revision or created or differs_from_set(self.workload, one.workload))

    def _earlier_set(self, world: ControllerContext) -> str:
        """The set that a rollback returns to, or "" if there is none."""
        found = (each for each in self._sets(world.owners) if world.state.inventory.find(each.ref))
        earlier = (each for each in found if each.ref != self.newest and has_template_of(each.workload, self.workload))
        return next((each.ref for each in earlier), "")

    def _available(self, replica_set: ReplicaSetController, world: ControllerContext) -> int:
        pods = world.state.pods_of(replica_set.ref)
        if self.workload.spec.min_ready_seconds:
            return min(replica_set.replicas, sum(self.is_available(pod, world) for pod in pods))
        return min(replica_set.replicas, sum([pod.ready and not pod.terminating for pod in pods]))

    def _roll(self, world: ControllerContext, sets: list[ReplicaSetController]) -> None:
        surge, unavailable = surge_and_unavailable(self.workload)
        old = [each for each in sets if each.ref != self.newest and each.replicas]
        existed = bool(self.newest)
        new = self._new_set(world)
        old_total = sum(each.replicas for each in old)
        size = min(self.replicas, max(new.replicas, self.replicas + surge - old_total))
        if size != new.replicas:
            new.resize(world, size)
            if existed:
                return
        if not old:
            return
        available = {each.ref: self._available(each, world) for each in (*old, new)}
        least = self.replicas - unavailable
        room = old_total + available[new.ref] - least
        if room <= 0:
            return
        for each in old:
            unhealthy = min(room, each.replicas - available[each.ref])
            each.resize(world, each.replicas - unhealthy)
            room -= unhealthy
        spare = max(0, sum(available.values()) - least)
        for each in old:
            step = min(spare, each.replicas)
            each.resize(world, each.replicas - step)
            spare -= step

    def _recreate(self, world: ControllerContext, sets: list[ReplicaSetController]) -> None:
        old = [each for each in sets if each.ref != self.newest]
        for each in old:
            each.resize(world, 0)
        if any(world.state.pods_of(each.ref) for each in old):
            world.allow_downtime(self.ref, True)
        else:
            self._new_set(world).resize(world, self.replicas)
            if self.replicas:
                world.allow_downtime(self.ref, False)

    def _scale(self, world: ControllerContext, sets: list[ReplicaSetController]) -> None:
        """In mid-rollout every set keeps its share, and the largest takes the remainder."""
        if not sets and self.sized_for[0] != self.replicas:
            # A set that was found empty has no controller.
            sets = [self._new_set(world)]
        active = [each for each in sets if each.replicas] or sets[-1:]
        if len(active) <= 1:
            for each in active:
                each.resize(world, self.replicas)
            return
        allowed = self.replicas + surge_and_unavailable(self.workload)[0]
        change = allowed - sum(each.replicas for each in active)
        active = sorted(reversed(active) if change > 0 else active, key=lambda each: -each.replicas)
        sizes, left = [], change
        for each in active:
            step = int(each.replicas * allowed / max(self.sized_for[1], 1) + 0.5) - each.replicas
            step = (min(step, left) if change > 0 else max(step, left)) if left else 0
            sizes.append(each.replicas + step)
            left -= step
        sizes[0] = max(0, sizes[0] + left)
        for each, size in zip(active, sizes, strict=True):
            each.resize(world, size)

    def _template_of_new_set(self, world: ControllerContext) -> PodTemplateSpec:
        return self.workload.spec.template

    def _new_set(self, world: ControllerContext) -> ReplicaSetController:
        if not self.newest:
            revision = len(world.owners.children.get(self.ref, ()))
            replica_set = _new_replica_set(
                self.workload, self._template_of_new_set(world), self.revision_label, revision
            )
            blueprint = self.blueprint.revised(replica_set.spec.template, owner_of(replica_set))
            controller = ReplicaSetController(replica_set, blueprint)
            controller.never_ready = self.never_ready
            world.owners.add(controller, self.ref)
            self.newest = controller.ref
        return cast("ReplicaSetController", world.owners.get(self.newest))


def _new_replica_set(deployment: Workload, written: PodTemplateSpec, hash_label: str, revision: int) -> ReplicaSet:
    """With no replicas yet. Its hash is made up: only its being new matters."""
    digest = f"{zlib.crc32(f'{deployment.ref} {revision}'.encode()):08x}"
    hashed = {hash_label: digest}
    selector = deployment.spec.selector or {}
    template = replace(written, metadata=replace(written.metadata, labels=written.metadata.labels | hashed))
    selector = selector | {"matchLabels": deployment.selector.match_labels | hashed}
    return ReplicaSet(
        metadata=ObjectMeta(name=f"{deployment.name}-{digest}", namespace=deployment.namespace),
        spec=replace(deployment.spec, replicas=0, selector=selector, template=template),
        source=deployment.source,
    )


def _number(workload: Workload, annotation: str) -> int | None:
    text = workload.metadata.annotations.get(annotation, "")
    return int(text) if text.isdecimal() and len(text) < 12 else None
