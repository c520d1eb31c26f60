"""The scan loop. A scan that could decide nothing new is skipped, so a quiet cluster costs nothing."""

import math
from collections import Counter
from collections.abc import Collection, Hashable
from functools import cached_property
from operator import itemgetter
from typing import Any

from msgspec.structs import replace

from podplan.autoscaler.observation import NEVER, Observation, Scan
from podplan.autoscaler.process import Autoscaler
from podplan.autoscaler.scale_up.pending import is_marked_unschedulable
from podplan.autoscaler.setup import AutoscalerSetup
from podplan.autoscaler.snapshot import filter_out_schedulable
from podplan.autoscaler.templates.daemons import counts_as_daemon
from podplan.cluster.choices import Choices
from podplan.cluster.live_pod import LivePod
from podplan.cluster.template import Template
from podplan.objects.caveats import Unknown
from podplan.objects.node import Node
from podplan.objects.node_groups import NodeGroup
from podplan.objects.workloads import DaemonSet
from podplan.simulation.addons.addon import RunOptions
from podplan.simulation.addons.cluster_autoscaler.concerns import groups_uneven, unseen_devices, zones_absent
from podplan.simulation.addons.cluster_autoscaler.history import History
from podplan.simulation.addons.cluster_autoscaler.node_groups import SAVED_TARGETS, NodeGroups
from podplan.simulation.addons.cluster_autoscaler.scale_down import ScaleDown
from podplan.simulation.clock import Lane
from podplan.simulation.engine.provisioner import NodeProvisioner, ScalingSummary
from podplan.simulation.symptoms import Symptom
from podplan.simulation.world import World

# Scans fall just after round times, so that they see what happened then instead of racing with it.
_PHASE = 0.1
# A group that has backed off or given up instances this often since the last step would go on so for ever. A scale-up
# that times out does both, and after six of them the backoff is at its longest.
_MOST_TIMEOUTS = 12
# Seconds between the scans of a brief run, while the pods of lost nodes are still being evicted one node after another.
_BRIEF_INTERVAL = 60.0
_template_of = itemgetter(0)


class ScanLoop(NodeProvisioner):
    def __init__(self, world: World, setup: AutoscalerSetup, options: RunOptions) -> None:
        self._world = world
        self.setup = setup
        self._ref = setup.source or "Deployment/kube-system/cluster-autoscaler"
        self._open_ended = options.open_ended
        self._brief = options.brief
        self._judges_all = options.scale_down
        self.groups = NodeGroups(world, setup)
        self.history = History(world, setup, self.groups)
        self.autoscaler = Autoscaler(setup, world.choices, world.clock.now)
        self.scale_down = ScaleDown(world, self, options.scale_down and setup.settings.scale_down_enabled)
        self._revision = 0
        self._residents = world.start.memo.once("residents", object)
        self._last_tick = -1
        self._last_decided = -math.inf
        self._next_tick: int | None = None
        self._timeouts: Counter[str] = Counter()
        self._consulted = False
        # From the last scan. They stay so while this is the store, and the copied nodes keep their daemons.
        self._hopeless: frozenset[Template] = frozenset()
        self._store_read = world.state.store
        self._copied_nodes: frozenset[str] = frozenset()

    def resume(self) -> None:
        self.groups.resume()
        # It has been running all along, so it knows the nodes that the first step may take away.
        self.autoscaler.look(self.observe())
        below = any(self.groups.targets[group.name] < group.min_size for group in self.setup.managed)
        if self.scale_down.enabled or self.groups.booting or below:
            self.stir()

    def restart(self) -> None:
        world = self._world
        for removal in list(self.scale_down.under_way.values()):
            removal.abort()
        self.autoscaler = Autoscaler(self.setup, world.choices, world.clock.now, self.autoscaler.unremovable)
        world.record("AutoscalerRestarted", self._ref)
        self.stir()

    def step_taken(self) -> None:
        """What had been cut short gets another chance."""
        if self._timeouts or self.scale_down.forget_repeats():
            self._timeouts.clear()
            self.stir()

    @property
    def pools(self) -> Collection[str]:
        return self.setup.by_name

    def group_of(self, node: Node) -> NodeGroup | None:
        return self.setup.group_of(node)

    def pod_unschedulable(self, pod: LivePod) -> None:
        self._stir_for_waiting_pods()

    def capacity_returned(self) -> None:
        self.groups.retry()

    def saved_state(self) -> dict[str, Any]:
        return {SAVED_TARGETS: self.groups.targets}

    def stir(self) -> None:
        self._scan_at(self._world.clock.now)

    def observe(self) -> Observation:
        world = self._world
        unschedulable = sorted({pod_id for alike in world.queue.unschedulable.values() for pod_id in alike.pod_ids})
        waiting = [pod for pod in filter(None, map(world.state.pods.__getitem__, unschedulable)) if not pod.node]
        waiting = [pod for pod in waiting if is_marked_unschedulable(pod, world.start.setup)]
        deleting = self.scale_down.under_way
        draining = [name for name, each in deleting.items() if each.removal.pods]
        sizes, allowed = self.groups.sizes(), world.evictions.allowance
        revisions = (self._revision, self._residents)
        return Observation(world.state, world.clock.now, sizes, waiting, deleting, draining, allowed, *revisions)

    @property
    def watches_time(self) -> bool:
        return bool(self.scale_down.under_way)

    def pod_changed(self, old: LivePod | None, new: LivePod | None) -> None:
        self._revision += 1
        stays = old and new and old.node == new.node and old.terminating == new.terminating
        if not stays and (pod := new or old) and (counts_as_daemon(pod) or pod.is_mirror):
            self._residents = object()
            if pod.node in self._copied_nodes:
                self._hopeless = frozenset()
        if new and new.node and old and not old.node:
            self.history.placed(new)
        if old and not new and old.node in self.scale_down.under_way:
            self.scale_down.under_way[old.node].pod_gone(old)
        if self.scale_down.enabled or self._world.queue.unschedulable:
            self._stir_for_waiting_pods()

    def node_changed(self, old: Node | None, new: Node | None) -> None:
        if self.scale_down.marking:
            return
        self._revision += 1
        if new and not old:
            self.groups.node_came(new)
        elif old and not new and old.name not in self.scale_down.under_way:
            self.groups.node_went(old)
        self.stir()

    def expects_room_for(self, pod: LivePod) -> bool:
        return pod.id in self._prospects or pod.id in self._awaiting_young_nodes

    def fingerprint(self) -> Hashable:
        idle = not (self.scale_down.enabled or self.groups.booting or self.groups.arrived or self.history.decisions)
        return (self._consulted, self._last_tick, self._last_decided, self._hopeless) if idle else object()

    def symptoms(self) -> list[Symptom]:
        world = self._world
        if self._consulted or self.scale_down.enabled:
            waiting = tuple(dict.fromkeys(world.owners.workload_of(pod) for pod in world.state.pods_on("")))
            for unknown in self.setup.unknowns:
                world.note_unknown(replace(unknown, subjects=unknown.subjects + waiting))
        history, groups = self.history, self.groups
        workloads = world.owners.workloads() if self._judges_all else world.availability.ready
        coming = [*world.cloud.down_zones, *(each.node.zone for each in groups.booting.values() if each.node)]
        return [
            *history.added_in_vain(self._prospects),
            *history.risks.values(),
            *self.scale_down.symptoms(),
            *groups_uneven((each.scale_up for each in history.decisions), groups.targets, self.setup),
            *zones_absent(workloads, coming, self.setup, world),
        ]

    def unknowns(self, symptoms: list[Symptom]) -> list[Unknown]:
        return unseen_devices(self._world.state.pods_on(""), self.setup, self._world)

    def summary(self) -> ScalingSummary:
        history = self.history
        return ScalingSummary(
            scale_ups=tuple(each for decision in history.decisions for each in decision.scale_up.increases),
            removed={removal.node: removal.group for removal in history.removals},
            unremovable=self.scale_down.unremovable(),
            pods_helped=len(history.waits),
            longest_wait=round(max(history.waits, default=0.0), 1),
        )

    @cached_property
    def _prospects(self) -> dict[int, str]:
        """For the end of the run."""
        return self.history.prospects()

    @cached_property
    def _awaiting_young_nodes(self) -> set[int]:
        """For the end of the run: the pods that are meant for a node which has registered and is not ready yet."""
        view = self.autoscaler.view(self.observe())
        starting = {name for name, count in view.readiness.groups.items() if count.not_started}
        if not starting:
            return set()
        snapshot = view.snapshot
        filter_out_schedulable(list(view.seen.unschedulable), snapshot, self.setup, Choices())
        return {pod for pod, node in snapshot.expected.items() if snapshot.upcoming_nodes.get(node) in starting}

    def _stir_for_waiting_pods(self) -> None:
        has_changed = self._world.state.store is not self._store_read
        waiting = map(_template_of, self._world.queue.unschedulable)
        if self.scale_down.enabled or has_changed or not self._hopeless.issuperset(waiting):
            self.stir()

    def _scan_at(self, time: float) -> None:
        if time == NEVER or not self.setup.running:
            return
        if self._next_tick == self._last_tick + 1:
            return
        clock, interval = self._world.clock, self.setup.settings.scan_interval
        first = self._world.start.now + _PHASE
        tick = max(self._last_tick + 1, math.ceil(round((time - first) / interval, 5)))
        if self._next_tick is None or tick < self._next_tick:
            if self._next_tick is not None:
                clock.cancel(self._scan)
            self._next_tick = tick
            clock.after(first + tick * interval - clock.now, Lane.CLIENT, self._scan)

    def _scan(self, _: None) -> None:
        assert self._next_tick is not None
        self._last_tick, self._next_tick = self._next_tick, None
        if self._open_ended and max(self._timeouts.values(), default=0) >= _MOST_TIMEOUTS:
            return
        now = self._world.clock.now
        if self._brief and self._world.lifecycle.busy and now < self._last_decided + _BRIEF_INTERVAL:
            self._scan_at(self._last_decided + _BRIEF_INTERVAL)
            return
        self._last_decided = now
        seen = self.observe()
        # A lost zone's nodes count as upcoming until a deadline, and the scan at that deadline settles the pods' fate.
        other_orders = not (self._brief and self._world.cloud.down_zones)
        shrinks = self.scale_down.active(self._open_ended)
        scan = self.autoscaler.scan(seen, scale_down=shrinks, other_orders=other_orders)
        self._hopeless, self._copied_nodes, self._store_read = scan.hopeless, scan.copied_nodes, seen.state.store
        if scan.unneeded is not None:
            self.work += 10 + len(seen.state.nodes) // 10 + 10 * min(len(scan.unneeded), 20)
        if seen.unschedulable:
            self.work += 10 + len(seen.unschedulable) + len(seen.state.nodes) // 10
            kinds = len({pod.template for pod in seen.unschedulable})
            self.work += len(self.setup.managed) * max(kinds, 10 if scan.scale_up or scan.refusals else 0)
            self._consulted = True
            self._world.kinds_read.add(DaemonSet)
        self._carry_out(scan, seen)
        self.scale_down.carry_out(scan)
        if self._brief and self._asks_only_lost_zones(seen):
            return
        # Without a waiting pod or a scale-down, a deadline changes nothing that a later scan could not catch up on.
        if seen.unschedulable or scan.scale_up or self.groups.booting or self.scale_down.enabled:
            self._scan_at(min(scan.scale_up_due, scan.scale_down_due))

    def _asks_only_lost_zones(self, seen: Observation) -> bool:
        """Whether all that is left to come is rounds of asking for nodes where there are none, and giving up."""
        down = set(self._world.cloud.down_zones)
        if not down or self.scale_down.enabled:
            return False
        working = {group.name for group in self.setup.managed if not group.zones or not down.issuperset(group.zones)}
        return not self.autoscaler.could_help(seen, working)

    def _carry_out(self, scan: Scan, seen: Observation) -> None:
        world = self._world
        for failure in scan.failures:
            self._timeouts[failure.group] += 1
            self.history.failures.append(failure)
            world.record("ScaleUpTimedOut", f"NodeGroup/{failure.group}", backoff=failure.duration)
        for group, count in scan.abandoned.items():
            world.record("InstancesGivenUp", f"NodeGroup/{group}", nodes=count)
            self._timeouts[group] += 1
            self.groups.give_up(group, count)
        if not scan.healthy and seen.unschedulable and not self.history.unhealthy:
            self.history.unhealthy = True
            readiness = self.autoscaler.view(seen).readiness
            world.record("AutoscalerHalted", self._ref, ready=len(readiness.total.ready), nodes=len(readiness.members))
        if scan.scale_up is None:
            for refusal in scan.refusals:
                self.history.refused(refusal)
            return
        self.history.scaled_up(scan.scale_up)
        for group, before, after in scan.scale_up.increases:
            self.scale_down.grew(group)
            self.groups.grow(group, after - before, for_pods=scan.scale_up.chosen is not None)
