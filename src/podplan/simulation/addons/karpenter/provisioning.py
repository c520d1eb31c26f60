"""The provisioner's rounds. A round that could decide nothing new is skipped, so a quiet cluster costs nothing.

Upstream: controllers/provisioning/batcher.go, controller.go and provisioner.go.
"""

import math
from collections import Counter
from collections.abc import Hashable

from podplan.cluster.live_pod import LivePod
from podplan.karpenter.disruption.planner import pods_of_leaving_nodes
from podplan.karpenter.refusals import Refusal, TopologyUnmet
from podplan.karpenter.scheduling.solver import solve
from podplan.simulation.addons.karpenter.fleet import Fleet
from podplan.simulation.clock import Lane
from podplan.simulation.world import World

# A pod that waits asks for a round this often.
_RETRY = 10.0
# After this many nodes that its pod could not use, it would go on so for ever.
_MOST_IN_VAIN = 3


class Provisioning:
    def __init__(self, world: World, fleet: Fleet) -> None:
        self._world = world
        self._fleet = fleet
        self.work = 0
        # By pod id, from the last round: the node that it is meant for, or why every pool refuses it.
        self.meant_for: dict[int, str] = {}
        self.refused: dict[int, list[Refusal]] = {}
        # The nodes that came for a pod and took none, each with that pod.
        self.in_vain: dict[str, LivePod] = {}
        self._launched_for: dict[int, str] = {}
        self._failures: Counter[int] = Counter()
        self._seen: set[int] = set()
        self._last_round = world.clock.now
        self._due = math.inf
        # When the open batch began, and when its last pod came.
        self._batch: tuple[float, float] | None = None
        # Whether the last plan could change when a pod comes or goes.
        self._watches_pods = False

    def pod_unschedulable(self, pod: LivePod) -> None:
        if not pod.is_daemon and pod.id not in self._seen:
            self._seen.add(pod.id)
            self.trigger()

    def pod_changed(self, old: LivePod | None) -> None:
        if self._watches_pods or (old and old.nominated):
            self.retry()

    def trigger(self) -> None:
        now = self._world.clock.now
        self._batch = (self._batch[0] if self._batch else now, now)
        self._round_at(self._end_of_batch())

    def retry(self) -> None:
        if self._due == math.inf and (self._world.queue.unschedulable or self._watches_pods):
            now = self._world.clock.now
            self._round_at(now + _RETRY - (now - self._last_round) % _RETRY)

    def is_about_to_see(self, pod: LivePod) -> bool:
        return self._batch is not None and pod.id not in self.refused

    def fingerprint(self) -> Hashable:
        return self._last_round, self._batch, self._watches_pods, tuple(self.in_vain)

    def _end_of_batch(self) -> float:
        settings = self._fleet.settings
        return min(self._batch[0] + settings.batch_most, self._batch[1] + settings.batch_idle) if self._batch else 0.0

    def _round_at(self, time: float) -> None:
        clock = self._world.clock
        if time < self._due and self._fleet.settings.running:
            if self._due < math.inf:
                clock.cancel(self._round)
            self._due = time
            clock.after(time - clock.now, Lane.CLIENT, self._round)

    def _round(self, _: None) -> None:
        world, fleet = self._world, self._fleet
        self._due = math.inf
        if self._end_of_batch() > world.clock.now + 0.001:
            self._round_at(self._end_of_batch())
            return
        self._last_round, self._batch, self._watches_pods = world.clock.now, None, False
        snapshot = fleet.snapshot()
        leaving = pods_of_leaving_nodes(snapshot, fleet.residents)
        if not (pods := [*snapshot.pending, *leaving]):
            return
        plan = solve(snapshot, pods, world.choices)
        self.work += 10 + len(world.state.nodes) + 3 * len(pods) + 30 * len(plan.claims)
        self.meant_for, self.refused = plan.nodes, plan.refused
        on_running_nodes = any(name in world.state.nodes.row_of for name in plan.nodes.values())
        by_topology = any(isinstance(each, TopologyUnmet) for own in plan.refused.values() for each in own)
        self._watches_pods = on_running_nodes or by_topology or bool(leaving)
        claims = [claim for claim in plan.claims if not snapshot.is_over_limit(claim.pool)]
        fleet.nominate(list(plan.nodes.values()))
        for claim, name in zip(claims, fleet.launch(claims), strict=True):
            for pod in claim.pods:
                self._note_launch(pod, name)
        if claims and plan.refused:
            # Now that the types and zones are known, the limits or the topology may leave room for more.
            self._watches_pods = True
            self.retry()

    def _note_launch(self, pod: LivePod, name: str) -> None:
        earlier = self._launched_for.get(pod.id, "")
        self._launched_for[pod.id] = self.meant_for[pod.id] = name
        node = self._fleet.nodes.get(earlier)
        is_usable = node and node.initialised and not node.leaving and earlier not in self._world.dead
        if (
            is_usable
            and not self._fleet.residents(earlier).movable
            and not self._world.state.nodes[earlier].spec.unschedulable
        ):
            self.in_vain.setdefault(earlier, pod)
            self._failures[pod.id] += 1
            if self._failures[pod.id] >= _MOST_IN_VAIN:
                self._fleet.given_up.add(pod.id)
