"""Karpenter's own drain: evict in four waves, wait for the pods to go, and end the instance.

Upstream: controllers/node/termination/terminator.
"""

from podplan.cluster.live_pod import LivePod
from podplan.karpenter.disruption.residents import is_drained, protected_until
from podplan.karpenter.releases import KarpenterRelease
from podplan.simulation.clock import Lane
from podplan.simulation.kubernetes.eviction import Answer
from podplan.simulation.world import World

_RETRY, _CONFLICT_RETRY = 5.0, 0.5
# A pod that is still there this long after its grace period is no longer waited for.
_OVERDUE = 60.0
_CRITICAL = ("system-cluster-critical", "system-node-critical")


class Termination:
    """It starts itself. Nothing is timed for after `horizon`, since no run lasts that long."""

    def __init__(self, node: str, deadline: float, horizon: float, release: KarpenterRelease, world: World) -> None:
        self._node = node
        self._horizon = horizon
        self._release = release
        self._world = world
        self._asked: set[int] = set()
        # By pod id, the budgets that last refused its eviction. None for a pod that is marked do-not-disrupt.
        self.held: dict[int, tuple[str, ...] | None] = {}
        self._patience_ends = 0.0
        self._looking = self._over = False
        for pod in world.state.pods_on(node) if deadline < horizon else ():
            if is_drained(pod):
                wait = deadline - pod.template.spec.termination_grace_period_seconds - world.clock.now
                world.clock.after(wait, Lane.CLIENT, self._delete, pod.id)
        self.look_soon()

    @property
    def is_held(self) -> bool:
        """Whether all that it has asked to go and is still there has been refused."""
        left = [pod for pod in map(self._world.state.pods.__getitem__, self._asked) if pod]
        return bool(left) and all(pod.id in self.held and not pod.terminating for pod in left)

    def look_soon(self) -> None:
        if not self._looking:
            self._looking = True
            self._world.clock.soon(Lane.CLIENT, self._look, self._node)

    def end(self) -> None:
        self._over = True
        for timer in (self._look, self._delete, self._evict):
            self._world.clock.cancel(timer)

    def _look(self, _: str) -> None:
        world, now = self._world, self._world.clock.now
        self._looking = False
        if self._over:
            return
        pods = [pod for pod in world.state.pods_on(self._node) if is_drained(pod)]
        pods = [pod for pod in pods if not pod.terminating or now < pod.deletion_deadline + _OVERDUE]
        if not pods:
            world.remove_nodes([self._node])
            return
        first = min(map(_wave, pods))
        for pod in pods:
            if pod.terminating:
                self._wait_for(pod)
            elif _wave(pod) == first and pod.id not in self._asked:
                self._asked.add(pod.id)
                world.clock.soon(Lane.CLIENT, self._evict, pod.id)

    def _wait_for(self, pod: LivePod) -> None:
        clock, time = self._world.clock, pod.deletion_deadline + _OVERDUE + 1
        if time > self._patience_ends:
            self._patience_ends = time
            clock.after(time - clock.now, Lane.CLIENT, self._look, self._node)

    def _evict(self, pod_id: int) -> None:
        world, pod = self._world, self._world.state.pods[pod_id]
        if self._over or pod is None or pod.terminating:
            return
        if (until := protected_until(pod, self._release)) > world.clock.now:
            self.held[pod_id] = None
            if until < self._horizon:
                world.clock.after(until + 1 - world.clock.now, Lane.CLIENT, self._evict, pod_id)
            return
        answer = world.evictions.evict(pod)
        if answer is Answer.COLLIDED:
            world.clock.after(_CONFLICT_RETRY, Lane.CLIENT, self._evict, pod_id)
        elif answer is not Answer.EVICTED:
            budgets = tuple(each.ref for each in world.evictions.covering(pod))
            if budgets and not self.held.get(pod_id):
                world.record("EvictionBlocked", pod.ref, pod.node, by=budgets[0])
            self.held[pod_id] = budgets
            world.clock.poll(_RETRY, Lane.CLIENT, self._evict, pod_id)

    def _delete(self, pod_id: int) -> None:
        if not self._over and (pod := self._world.state.pods[pod_id]):
            self._world.delete_pod(pod, "Deleted", by="Karpenter, as the node's terminationGracePeriod runs out")


def _wave(pod: LivePod) -> tuple[bool, bool]:
    return pod.template.spec.priority_class_name in _CRITICAL, pod.is_daemon
