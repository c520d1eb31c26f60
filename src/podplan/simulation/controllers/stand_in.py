"""Stands in for an owner that podplan cannot run: a custom resource, or an object that the input lacks."""

from collections.abc import Hashable

from podplan.cluster.live_pod import LivePod
from podplan.objects.kinds import KINDS
from podplan.objects.meta import ObjectMeta
from podplan.objects.pod import PodTemplateSpec
from podplan.objects.refs import parse_ref
from podplan.simulation.controllers.base import Controller, ControllerContext
from podplan.simulation.controllers.blueprint import Blueprint


class StandIn(Controller):
    """Recreates each pod under its own name once it is gone."""

    def __init__(self, ref: str, replicas: int) -> None:
        super().__init__(ref, replicas)
        self._owed: tuple[LivePod, ...] = ()

    def pod_changed(self, world: ControllerContext, old: LivePod, new: LivePod | None) -> None:
        kind = parse_ref(self.ref).qualified_kind
        if kind in KINDS:
            world.kinds_read.add(KINDS[kind].type)
        if old.is_daemon:
            if not old.terminating and (new is None or new.terminating):
                self.replicas -= 1
        elif new is None:
            world.note_assumption(f"Each {kind} recreates each pod that it loses.")
            self._owed += (old,)
            world.wake(self.ref)
        elif new.terminating:
            world.waiting.add(self.ref)

    def sync(self, world: ControllerContext) -> None:
        while self._owed and self.uncreated(world.state):
            if not self._recreate(world, self._owed[0]):
                return
            self._owed = self._owed[1:]
        if not self.uncreated(world.state):
            world.waiting.discard(self.ref)

    def fingerprint(self) -> Hashable:
        return super().fingerprint(), tuple(pod.template for pod in self._owed)

    def _recreate(self, world: ControllerContext, lost: LivePod) -> LivePod | None:
        written = PodTemplateSpec(ObjectMeta(annotations=lost.annotations))
        blueprint = Blueprint(lost.namespace, written, lost.template.owner, lost)
        return self.create(world, lost.name, lambda: lost.template, blueprint)
