"""Starts and stops pods. Each takes its typical time, or now and then less or more."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from podplan.cluster.attachments import FORCE_DETACH_AFTER, attached_elsewhere
from podplan.cluster.choices import Chance
from podplan.cluster.live_pod import LivePod
from podplan.objects.times import parse_time
from podplan.simulation.engine.clock import Lane

if TYPE_CHECKING:
    from podplan.simulation.world import World

# The fractions of the typical time at which a pod may be done, and the odds of being done then or later.
# The choice is made at each of these moments, and only if anything could still turn on it.
_EARLY, _LATE = 0.75, 1.5
_ODDS_EARLY = (0.03, 0.97)
_ODDS_ON_TIME = (0.96, 0.04)
# Seconds between looks at a volume that is attached to another node.
_ATTACH_RETRY = 5.0
_ADMISSION_RETRY = 1.0


class Kubelet:
    def __init__(self, world: World) -> None:
        self._world = world
        # The pods that have had to wait for a volume on another node.
        self.kept_waiting: dict[int, None] = {}

    def resume(self) -> None:
        """A pod that is overdue in Terminating stays, and one that has long been unready stays so."""
        world, start = self._world, self._world.start
        if "unsettled pods" not in start.memo:
            start.memo["unsettled pods"] = [
                p for p in start.state.all_pods() if p.node and (p.terminating or not p.ready)
            ]
        for pod in start.memo["unsettled pods"]:
            deadline = pod.found and pod.found.metadata.deletion_timestamp
            if deadline and parse_time(deadline) >= start.now:
                self.stop(pod, None)
            elif not pod.terminating and (
                not pod.is_broken(start.now) or attached_elsewhere(pod, start.state, start.dead, start.now)
            ):
                world.clock.after(world.timing.pod_startup, Lane.KUBELET, self._turn_ready, pod.id)

    def start(self, pod: LivePod) -> None:
        world, typical = self._world, self._world.timing.pod_startup
        if world.clock.has_work(Lane.CONTROLLER) or world.timing_matters():
            world.clock.after(typical * _EARLY, Lane.KUBELET, self._start_early, pod.id)
        else:
            world.clock.after(typical, Lane.KUBELET, self._turn_ready, pod.id)

    def stop(self, pod: LivePod, grace: float | None) -> None:
        world = self._world
        grace = pod.template.spec.termination_grace_period_seconds if grace is None else grace
        if grace <= world.timing.pod_shutdown * _LATE:
            world.clock.after(min(grace, world.timing.pod_shutdown), Lane.KUBELET, self._finish, pod.id)
        else:
            world.clock.after(world.timing.pod_shutdown * _EARLY, Lane.KUBELET, self._stop_early, pod.id)

    def admit_unscheduled(self, pod: LivePod, node: str) -> None:
        """A pod that names its node skips the scheduler, but the kubelet still refuses one that does not fit."""
        if not self._admit(pod, node):
            self._world.record("Rejected", pod.ref, node)

    def _admit_again(self, waiting: tuple[int, str]) -> None:
        if pod := self._world.state.pods[waiting[0]]:
            self._admit(pod, waiting[1])

    def _admit(self, pod: LivePod, node: str) -> bool:
        world = self._world
        row = world.state.nodes.row_of.get(node)
        filters = world.start.setup.profile_for(pod.template).filters_for(pod.template)
        checked = [each for each in filters if each.name in ("NodeResourcesFit", "NodePorts", "NodeAffinity")]
        masks = [each.filter(pod.template, world.state) for each in checked]
        if row is not None and all(mask is None or mask[row] for mask in masks):
            world.queue.bind(pod, row)
            return True
        if pod.owner:
            # Its controller makes one pod after another until there is room. This one stands for them all.
            world.clock.poll(_ADMISSION_RETRY, Lane.KUBELET, self._admit_again, (pod.id, node))
        return False

    def _start_early(self, pod_id: int) -> None:
        typical = self._world.timing.pod_startup
        if self._world.timing_matters():
            self._now_or_later(Chance.STARTUP, _ODDS_EARLY, self._turn_ready, self._start_on_time, typical, pod_id)
        else:
            self._world.clock.after(typical * (1 - _EARLY), Lane.KUBELET, self._turn_ready, pod_id)

    def _start_on_time(self, pod_id: int) -> None:
        typical = self._world.timing.pod_startup
        self._now_or_later(Chance.STARTUP, _ODDS_ON_TIME, self._turn_ready, self._turn_ready, typical, pod_id)

    def _stop_early(self, pod_id: int) -> None:
        typical = self._world.timing.pod_shutdown
        self._now_or_later(Chance.SHUTDOWN, _ODDS_EARLY, self._finish, self._stop_on_time, typical, pod_id)

    def _stop_on_time(self, pod_id: int) -> None:
        typical = self._world.timing.pod_shutdown
        self._now_or_later(Chance.SHUTDOWN, _ODDS_ON_TIME, self._finish, self._finish, typical, pod_id)

    def _now_or_later(
        self,
        chance: Chance,
        odds: tuple[float, float],
        now: Callable[[int], None],
        later: Callable[[int], None],
        typical: float,
        pod_id: int,
    ) -> None:
        world, early = self._world, odds is _ODDS_EARLY
        if world.choices.pick(chance, 2, odds) if typical and world.timing_matters() else early:
            world.clock.after(typical * (1 - _EARLY if early else _LATE - 1), Lane.KUBELET, later, pod_id)
        else:
            now(pod_id)

    def _turn_ready(self, pod_id: int) -> None:
        world = self._world
        pod = world.state.pods[pod_id]
        if pod is None or pod.terminating or pod.ready or pod.node in world.dead:
            return
        if pod.template.pvc_names and self._waits_for_volume(pod):
            return
        controller = world.owners.controllers.get(pod.owner)
        if controller is None or not controller.never_ready:
            world.record("Ready", pod.ref, pod.node)
            world.update_pod(pod, replace(pod, ready=True, ready_since=world.clock.now))

    def _waits_for_volume(self, pod: LivePod) -> bool:
        world = self._world
        held = attached_elsewhere(pod, world.state, world.dead, world.clock.now)
        if held is None:
            return False
        if pod.id not in self.kept_waiting:
            self.kept_waiting[pod.id] = None
            world.record("FailedAttachVolume", pod.ref, pod.node, claim=held.claim, holder=held.holder.node)
        if held.holder.terminating and held.holder.node in world.dead:
            wait = held.holder.terminating_since + FORCE_DETACH_AFTER - world.clock.now
            world.clock.after(wait, Lane.KUBELET, self._turn_ready, pod.id)
        else:
            world.clock.poll(_ATTACH_RETRY, Lane.KUBELET, self._turn_ready, pod.id)
        return True

    def _finish(self, pod_id: int) -> None:
        pod = self._world.state.pods[pod_id]
        if pod is not None and pod.node not in self._world.dead:
            self._world.remove_pod(pod)
