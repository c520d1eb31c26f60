"""What happens to a node that goes silent, and to the pods under a NoExecute taint.

Upstream: pkg/controller/nodelifecycle/node_lifecycle_controller.go and pkg/controller/tainteviction/taint_eviction.go.
"""

from collections import Counter, deque
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache

from msgspec.structs import replace

from podplan.cluster.live_pod import LivePod
from podplan.cluster.node_table import NodeTable
from podplan.objects import labels
from podplan.objects.affinity import Toleration
from podplan.objects.meta import Condition
from podplan.objects.node import Node, Taint, with_taints
from podplan.simulation.clock import Lane
from podplan.simulation.engine.api_server import ApiServer
from podplan.simulation.kubernetes.kubelet import Kubelet

Zone = tuple[str, str]

_BARRED = Taint(labels.UNREACHABLE, "", "NoSchedule")
_EVICTING = Taint(labels.UNREACHABLE, "", "NoExecute")
# Seconds between NoExecute taints in one zone: normally, and in a large zone that is mostly down.
_NORMAL_PACE, _SLOW_PACE = 10.0, 100.0
_LARGE_ZONE = 50
_MOSTLY_DOWN = 0.55
# How long the pod collector takes to notice that a Node object has gone.
_ORPHAN_DELAY = 60.0


class NodeLifecycle:
    def __init__(self, api: ApiServer, kubelet: Kubelet) -> None:
        self._api = api
        self._kubelet = kubelet
        # The nodes that were lost in this run.
        self.lost: dict[str, None] = {}
        self._to_taint: dict[Zone, deque[str]] = {}
        self._paces: dict[Zone, float | None] | None = None
        # The nodes whose readiness may differ from that at the start.
        self._changed: set[str] = set()
        self._pacing: set[Zone] = set()
        self._timers = 0

    @property
    def busy(self) -> bool:
        """Whether more pods are yet to be evicted."""
        return bool(self._timers or self._pacing)

    def lose(self, names: Sequence[str], *, deleted: bool) -> None:
        api = self._api
        api.dead.update(names)
        self.lost |= dict.fromkeys(names)
        for name in names:
            api.record("NodeLost", f"Node/{name}", name)
        self._timers += 1
        api.clock.after(api.state.release.node_grace_period, Lane.CONTROLLER, self._notice, (tuple(names), deleted))

    def recover(self, names: Sequence[str]) -> None:
        api = self._api
        api.dead.difference_update(names)
        for name in names:
            api.record("NodeReady", f"Node/{name}", name)
        api.update_nodes([_with_readiness(api.state.nodes[name], ready=True) for name in names])
        for pod in (pod for name in names for pod in api.state.pods_on(name)):
            if pod.terminating:
                self._kubelet.stop(pod, None)
            elif not pod.ready:
                self._kubelet.start(pod)

    def node_changed(self, old: Node | None, new: Node | None) -> None:
        if old is None or new is None or old.status.conditions != new.status.conditions:
            self._paces = None
            self._changed.update([new.name] if new else [])
            for zone in self._to_taint:
                self._start_pacing(zone)
        added = [taint for taint in new.spec.taints if old and taint not in old.spec.taints] if new else []
        if new and any(taint.effect == "NoExecute" for taint in added):
            for pod in self._api.state.pods_on(new.name):
                self.watch_pod(pod, new)
        if new and any(taint.key == labels.OUT_OF_SERVICE for taint in added):
            self._api.clock.after(_ORPHAN_DELAY, Lane.CONTROLLER, self._collect_out_of_service, new.name)

    def watch_pod(self, pod: LivePod, node: Node) -> None:
        patience = _patience(pod, node)
        if patience is not None and not pod.is_mirror:
            self._timers += 1
            self._api.clock.after(patience, Lane.CONTROLLER, self._evict, pod.id)

    def fingerprint(self) -> Hashable:
        return frozenset((zone, tuple(names)) for zone, names in self._to_taint.items())

    def _notice(self, loss: tuple[tuple[str, ...], bool]) -> None:
        api = self._api
        self._timers -= 1
        names = [name for name in loss[0] if name in api.dead and name in api.state.nodes.row_of]
        api.update_nodes([_with_readiness(api.state.nodes[name], ready=False) for name in names])
        for name in names:
            api.record("NodeNotReady", f"Node/{name}", name)
            for pod in api.state.pods_on(name):
                if pod.ready:
                    api.update_pod(pod, replace(pod, ready=False, ready_since=api.clock.now))
        if loss[1]:
            api.remove_nodes(names, _ORPHAN_DELAY)
            return
        for name in api.choices.shuffled(names):
            zone = api.state.nodes[name].failure_domain
            self._to_taint.setdefault(zone, deque()).append(name)
            self._start_pacing(zone)

    def _start_pacing(self, zone: Zone) -> None:
        if zone not in self._pacing and self._to_taint[zone]:
            self._pacing.add(zone)
            self._api.clock.soon(Lane.CONTROLLER, self._taint_next, zone)

    def _taint_next(self, zone: Zone) -> None:
        api, waiting = self._api, self._to_taint[zone]
        if self._paces is None:
            unready = (node.name for node in api.start.state.nodes.objects if not node.ready)
            self._paces = _paces(api.state.nodes, api.start.memo.once("unready", lambda: set(unready)) | self._changed)
        pace = self._paces.get(zone, _NORMAL_PACE)
        while waiting and pace is not None:
            name = waiting.popleft()
            if name in api.dead and name in api.state.nodes.row_of:
                node = api.state.nodes[name]
                api.record("Tainted", node.ref, name, taint=str(_EVICTING))
                api.update_nodes([with_taints(node, added=[_EVICTING])])
                api.clock.after(pace, Lane.CONTROLLER, self._taint_next, zone)
                return
        self._pacing.discard(zone)
        if waiting:
            api.record("EvictionsHalted", f"Zone/{zone[1]}", nodes=len(waiting))

    def _evict(self, pod_id: int) -> None:
        self._timers -= 1
        state = self._api.state
        pod = state.pods[pod_id]
        if pod and pod.node in state.nodes.row_of and _patience(pod, state.nodes[pod.node]) is not None:
            self._api.delete_pod(pod, "TaintEvicted")

    def _collect_out_of_service(self, name: str) -> None:
        api = self._api
        if api.state.release.out_of_service_taint and name in api.dead:
            for pod in api.state.pods_on(name):
                if pod.terminating:
                    api.remove_pod(pod)


def _with_readiness(node: Node, *, ready: bool) -> Node:
    conditions = (Condition("Ready", "True" if ready else "Unknown"),)
    node = replace(node, status=replace(node.status, conditions=conditions))
    if not ready:
        return with_taints(node, added=[_BARRED])
    return with_taints(node, removed=[t for t in node.spec.taints if t.key in (labels.UNREACHABLE, labels.NOT_READY)])


def _patience(pod: LivePod, node: Node) -> float | None:
    """How long the pod may stay under the node's NoExecute taints; None for ever."""
    return _shortest_toleration(pod.template.spec.tolerations, node.spec.taints)


@lru_cache(maxsize=1024)
def _shortest_toleration(tolerations: tuple[Toleration, ...], taints: tuple[Taint, ...]) -> float | None:
    limits = []
    for taint in (each for each in taints if each.effect == "NoExecute"):
        toleration = next((each for each in tolerations if each.tolerates(taint)), None)
        if toleration is None:
            return 0
        if toleration.toleration_seconds is not None:
            limits.append(max(0, toleration.toleration_seconds))
    return min(limits, default=None)


def _paces(nodes: NodeTable, maybe_down: Iterable[str]) -> dict[Zone, float | None]:
    """For each zone, the seconds between NoExecute taints; None where the controller holds back altogether."""
    sizes = nodes.labels.memo.once("zone sizes", lambda: _by_zone(nodes.objects))
    down = _by_zone(nodes[name] for name in maybe_down if name in nodes.row_of and not nodes[name].ready)
    if down == sizes:
        return dict.fromkeys(sizes)
    return {
        zone: (_SLOW_PACE if size > _LARGE_ZONE else None)
        if 2 < down[zone] < size and down[zone] / size >= _MOSTLY_DOWN
        else _NORMAL_PACE
        for zone, size in sizes.items()
    }


def _by_zone(nodes: Iterable[Node]) -> Counter[Zone]:
    return Counter(node.failure_domain for node in nodes if labels.EXCLUDE_DISRUPTION not in node.metadata.labels)
