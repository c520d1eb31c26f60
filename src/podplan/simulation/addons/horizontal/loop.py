"""Keeps each workload within the range of its scaler, and follows the loads that a scenario sets."""

from collections.abc import Hashable

from podplan.objects.phrases import named
from podplan.simulation.addons.horizontal.pace import Demand
from podplan.simulation.addons.horizontal.scaler import Scaler, scalers_of
from podplan.simulation.clock import Lane
from podplan.simulation.controllers.workload import WorkloadController
from podplan.simulation.engine.actor import Actor
from podplan.simulation.world import World

_SYNC_PERIOD = 15.0
# However soon the scaler looks, the workload's own controller has followed the user's count by then.
_REACTION = 1.0


class ScalingLoop(Actor):
    """A sync that could change nothing is never scheduled, so a cluster at rest pays nothing for its HPAs."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._scalers = scalers_of(world.state)
        self._demands: dict[str, Demand] = {}
        self._due: set[str] = set()
        for ref in world.start.memo.once(ScalingLoop, lambda: list(filter(self._has_work, self._scalers))):
            self._sync_after(0, ref)

    @property
    def watches_time(self) -> bool:
        return bool(self._due)

    @property
    def unfinished(self) -> bool:
        return bool(self._due)

    def fingerprint(self) -> Hashable:
        return tuple(self._demands.items())

    def workload_changed(self, ref: str) -> None:
        if self._has_work(ref):
            self._sync_after(_REACTION, ref)

    def objects_changed(self) -> None:
        scalers = scalers_of(self._world.state)
        if scalers is not self._scalers:
            self._scalers = scalers
            for ref in scalers:
                self.workload_changed(ref)

    def set_load(self, ref: str, wanted: int) -> None:
        """Before the first load, the metrics are taken to have asked for the replicas that there are."""
        world = self._world
        before = self._demands.get(ref) or Demand(world.owners.replicas_of(ref), ())
        self._demands[ref] = before._replace(wanted=wanted, earlier=(*before.earlier, (world.elapsed, before.wanted)))
        self._sync_after(0, ref)

    def _acting_on(self, ref: str) -> Scaler | None:
        world = self._world
        scaler, controller = self._scalers.get(ref), world.owners.controllers.get(ref)
        if not (scaler and isinstance(controller, WorkloadController) and controller.scalable) or controller.deleted:
            return None
        # An HPA goes with the ScaledObject that owns it.
        owner = scaler.source.controller_ref
        orphaned = owner and world.start.facts.inventory.find(owner) and not world.state.inventory.find(owner)
        return None if orphaned or scaler.is_off(controller.replicas) else scaler

    def _has_work(self, ref: str) -> bool:
        scaler = self._acting_on(ref)
        if scaler is None:
            return False
        replicas, demand = self._world.owners.replicas_of(ref), self._demands.get(ref)
        if scaler.bounded(replicas) != replicas:
            return True
        return demand is not None and not scaler.paused and not demand.is_met(scaler, replicas)

    def _sync_after(self, delay: float, ref: str) -> None:
        if ref not in self._due:
            self._due.add(ref)
            self._world.clock.after(delay, Lane.CONTROLLER, self._sync, ref)

    def _sync(self, ref: str) -> None:
        if scaler := self._acting_on(ref):
            self._scale(ref, scaler)
        self._due.discard(ref)
        if self._has_work(ref):
            self._sync_after(_SYNC_PERIOD, ref)

    def _scale(self, ref: str, scaler: Scaler) -> None:
        world, demand = self._world, self._demands.get(ref)
        controller = world.owners.get(ref)
        assert isinstance(controller, WorkloadController)
        was = controller.replicas
        now = scaler.bounded(was)
        if now != was:
            why = "where it is paused" if scaler.paused else "its minimum" if now > was else "its maximum"
            world.note_assumption(f"{named(scaler.ref)} takes {named(ref)} from {was} to {now}, {why}, at any load.")
        elif demand and not scaler.paused:
            now = demand.next_count(scaler, was, world.elapsed)
        if now != was:
            if demand:
                self._demands[ref] = demand._replace(changes=(*demand.changes, (world.elapsed, now - was)))
            world.record("Scaled", ref, was=was, now=now, by=scaler.ref)
            controller.scale(world, now)
