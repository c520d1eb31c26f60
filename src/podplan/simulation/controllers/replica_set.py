"""ReplicaSets and ReplicationControllers keep a number of pods. A terminating pod is replaced at once."""

from __future__ import annotations

from typing import TYPE_CHECKING

from podplan.cluster.live_pod import LivePod
from podplan.simulation.controllers.base import WorkloadController
from podplan.simulation.controllers.scale_down_order import pods_to_delete

if TYPE_CHECKING:
    from podplan.simulation.world import World


class ReplicaSetController(WorkloadController):
    # Its pods that are not terminating. They are counted once and then followed.
    _live: int | None = None

    def sync(self, world: World) -> None:
        if self._live is None:
            self._live = len(self.active(world.state))
        while self._live < self.replicas and self._create_pod(world):
            self._live += 1
        if self._live > self.replicas:
            active = self.active(world.state)
            parent = world.owners.parents.get(self.ref)
            related = world.owners.pods_of(parent, world.state) if parent else []
            for pod in pods_to_delete(active, len(active) - self.replicas, related, world):
                world.delete_pod(pod)

    def pod_changed(self, world: World, old: LivePod, new: LivePod | None) -> None:
        super().pod_changed(world, old, new)
        if self._live is not None and not old.terminating and (new is None or new.terminating):
            self._live -= 1
        parent = world.owners.parents.get(self.ref, "")
        if parent in world.waiting and (new is None or old.ready != new.ready or old.terminating != new.terminating):
            world.wake(parent)

    def resize(self, world: World, replicas: int) -> None:
        if replicas != self.replicas:
            world.record("Scaled", self.ref, was=self.replicas, now=replicas)
            self.replicas = replicas
            world.wake(self.ref)

    def _create_pod(self, world: World) -> LivePod | None:
        name = self.next_name()
        return self.create(world, name, lambda: self.blueprint.template(world.state, name), self.blueprint)
