"""How the autoscaler takes a node away: taint it, wait, evict its pods, wait for them, and end the instance.

Upstream: cluster-autoscaler/core/scaledown/actuation/actuator.go and drain.go.
"""

from __future__ import annotations

from collections.abc import Callable

from podplan.autoscaler.scale_down.evidence import Removal
from podplan.autoscaler.scale_down.rules.left_behind import overdue_from
from podplan.autoscaler.scale_up.pending import is_expendable
from podplan.autoscaler.setup import AutoscalerSetup
from podplan.autoscaler.taints import TO_BE_DELETED
from podplan.autoscaler.templates.daemons import counts_as_daemon
from podplan.cluster.live_pod import LivePod
from podplan.objects.node import with_taints
from podplan.simulation.clock import Lane
from podplan.simulation.kubernetes.eviction import Answer
from podplan.simulation.operations.nodes import set_cordon
from podplan.simulation.world import World

_RETRY = 10.0
_HEADROOM = 30.0


class NodeRemoval:
    """It starts itself, and calls `then` with whether the node can be ended."""

    def __init__(
        self, removal: Removal, world: World, setup: AutoscalerSetup, then: Callable[[NodeRemoval, bool], None]
    ) -> None:
        self.removal = removal
        self._world = world
        self._setup = setup
        self._then = then
        self._awaited: dict[int, None] = {}
        self._evictions_end = 0.0
        self._over = False
        node = world.state.nodes[removal.node]
        self._cordons = setup.settings.cordon_node_before_terminating and not node.spec.unschedulable
        world.update_nodes([with_taints(node, added=[TO_BE_DELETED])])
        if self._cordons:
            set_cordon([node.name], world, cordoned=True)
        world.clock.after(setup.settings.node_delete_delay_after_taint, Lane.CLIENT, self._drain)

    def pod_gone(self, pod: LivePod) -> None:
        if pod.id in self._awaited:
            del self._awaited[pod.id]
            if not self._awaited:
                self._world.clock.soon(Lane.CLIENT, self._succeed)

    def abort(self, _: None = None) -> None:
        """The node is put back into service."""
        world, name = self._world, self.removal.node
        if not self._over and name in world.state.nodes.row_of:
            world.update_nodes([with_taints(world.state.nodes[name], removed=[TO_BE_DELETED])])
            if self._cordons:
                set_cordon([name], world, cordoned=False)
        self._end(emptied=False)

    def _drain(self, _: None) -> None:
        if self._over:
            return
        world, settings = self._world, self._setup.settings
        self._awaited = dict.fromkeys(pod.id for pod in world.state.pods_on(self.removal.node) if self._must_go(pod))
        if not self._awaited:
            self._succeed(None)
            return
        self._evictions_end = world.clock.now + settings.max_pod_eviction_time
        for pod_id in self._awaited:
            world.clock.soon(Lane.CLIENT, self._evict, pod_id)
        patience = settings.max_pod_eviction_time + settings.max_graceful_termination_sec + _HEADROOM
        world.clock.after(patience, Lane.CLIENT, self.abort)

    def _must_go(self, pod: LivePod) -> bool:
        unseen = is_expendable(pod, self._setup) or overdue_from(pod) < self._world.clock.now
        return not (unseen or pod.is_mirror or counts_as_daemon(pod))

    def _evict(self, pod_id: int) -> None:
        world, pod = self._world, self._world.state.pods[pod_id]
        if pod is None or self._over:
            return
        longest = self._setup.settings.max_graceful_termination_sec
        grace = min(pod.template.spec.termination_grace_period_seconds, longest)
        answer = world.evictions.evict(pod, grace)
        if answer is Answer.EVICTED:
            # With no grace the API server removes the pod at once, whether or not its kubelet answers.
            if not grace and pod.node in world.dead and (left := world.state.pods[pod_id]):
                world.remove_pod(left)
            return
        if world.clock.now + _RETRY < self._evictions_end:
            world.clock.after(_RETRY, Lane.CLIENT, self._evict, pod_id)
        else:
            budgets = [budget.ref for budget in world.evictions.covering(pod)]
            world.record("EvictionFailed", pod.ref, pod.node, budgets=budgets)
            self.abort()

    def _succeed(self, _: None) -> None:
        self._end(emptied=True)

    def _end(self, *, emptied: bool) -> None:
        if not self._over:
            self._over = True
            self._world.clock.cancel(self.abort)
            self._then(self, emptied)
