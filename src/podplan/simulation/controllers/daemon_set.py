"""A DaemonSet keeps one pod on each node that its selectors and tolerations admit, whether or not there is room."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from podplan.cluster.label_columns import label_of
from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template, node_terms
from podplan.objects import labels
from podplan.objects.affinity import Affinity, NodeAffinity, NodeSelector, NodeSelectorTerm, Toleration, untolerated
from podplan.objects.meta import Requirement
from podplan.objects.node import Node
from podplan.objects.pod import PodSpec
from podplan.objects.workloads import Workload, scaled
from podplan.scheduler.plugins.node_affinity import pinned_names
from podplan.simulation.controllers.base import WorkloadController
from podplan.simulation.controllers.blueprint import Blueprint

if TYPE_CHECKING:
    from podplan.simulation.world import World

_TOLERATIONS = (
    *(Toleration(key, "Exists", effect="NoExecute") for key in (labels.NOT_READY, labels.UNREACHABLE)),
    *(Toleration(key, "Exists", effect="NoSchedule") for key in (*labels.PRESSURE_TAINTS, labels.UNSCHEDULABLE)),
)
_WITH_HOST_NETWORK = (Toleration(labels.NETWORK_UNAVAILABLE, "Exists", effect="NoSchedule"),)


class DaemonSetController(WorkloadController):
    def __init__(self, workload: Workload, blueprint: Blueprint, pods: list[LivePod]) -> None:
        super().__init__(workload, blueprint)
        self.replicas = len(pods)
        self.deleted = False
        self.revision = blueprint.sibling.template.labels.get(labels.REVISION_HASH, "") if blueprint.sibling else ""
        # The pods that are not placed yet, by the node that they are for.
        self._unplaced = {_node_for(pod): pod.id for pod in pods if not pod.node}
        # Nodes to look at, nodes whose pod is yet to be replaced, and nodes where the update waits for the new pod.
        self._changed: dict[str, None] = {}
        self._outdated = {_node_for(pod): None for pod in pods if not self._is_current(pod) and self._rolls}
        self._updating: dict[str, None] = {}
        if self._outdated:
            self._updating = {_node_for(pod): None for pod in pods if self._is_current(pod) and not pod.ready}

    @property
    def rolling(self) -> bool:
        return bool(self._outdated or self._updating)

    def fork(self) -> Self:
        other = super().fork()
        other._unplaced, other._changed = dict(self._unplaced), dict(self._changed)
        other._outdated, other._updating = dict(self._outdated), dict(self._updating)
        return other

    def update(self, world: World, workload: Workload, *, new_template: bool) -> None:
        super().update(world, workload, new_template=new_template)
        self.replicas = len(world.state.pods_of(self.ref))
        self._changed = dict.fromkeys(world.state.nodes.row_of)
        if new_template:
            self.revision = f"new{self.generation}"
            self._outdated = {_node_for(pod): None for pod in self.active(world.state) if self._rolls}
            self._updating = {}

    def pod_changed(self, world: World, old: LivePod, new: LivePod | None) -> None:
        if new is None or (self.rolling and old.ready != new.ready):
            self._changed[_node_for(old)] = None
            world.wake(self.ref)

    def node_changed(self, world: World, old: Node | None, new: Node | None) -> None:
        node = new or old
        if node and (old is None or new is None or self._admits(old) != self._admits(new)):
            self._changed[node.name] = None
            world.wake(self.ref)

    def sync(self, world: World) -> None:
        changed, self._changed = self._changed, {}
        for node in changed:
            self._sync_node(world, node)
        if self.rolling:
            self._roll(world)
        (world.waiting.add if self.rolling else world.waiting.discard)(self.ref)

    def uncreated(self, state: ClusterState) -> int:
        return len(self._changed) if self.refusal else 0

    def rollout(self, world: World) -> tuple[int, int] | None:
        left = len(self._outdated) + len(self._updating)
        return (max(0, self.replicas - left), self.replicas) if left else None

    def fingerprint(self) -> Hashable:
        return super().fingerprint(), frozenset(self._changed), tuple(self._outdated), frozenset(self._updating)

    def pod_template(self, state: ClusterState, node: str) -> Template:
        """Raises Refused."""
        spec = self._tolerant(self.blueprint.spec)
        affinity = spec.affinity or Affinity()
        pin = NodeSelector((NodeSelectorTerm(match_fields=(Requirement("metadata.name", "In", (node,)),)),))
        affinity = replace(affinity, node_affinity=replace(affinity.node_affinity or NodeAffinity(), required=pin))
        own = {labels.REVISION_HASH: self.revision} if self.revision else {}
        return self.blueprint.customised(state, f"{self.workload.name}-{node}", own, replace(spec, affinity=affinity))

    def runs_on(self, node: Node) -> bool:
        return self._admits(node)[0]

    @property
    def _rolls(self) -> bool:
        return self.workload.spec.update_strategy.type != "OnDelete"

    def _is_current(self, pod: LivePod) -> bool:
        return pod.template.labels.get(labels.REVISION_HASH, "") == self.revision

    @staticmethod
    def _tolerant(spec: PodSpec) -> PodSpec:
        added = _TOLERATIONS + (_WITH_HOST_NETWORK if spec.host_network else ())
        # One of the pod's own that differs only in its time limit gives way.
        own = (each for each in spec.tolerations if replace(each, toleration_seconds=None) not in added)
        return replace(spec, tolerations=(*own, *added))

    def _admits(self, node: Node) -> tuple[bool, bool]:
        """Whether a pod should be started on the node, and whether one may stay."""
        spec = self.workload.spec.template.spec
        required = spec.affinity.node_affinity.required if spec.affinity and spec.affinity.node_affinity else None
        selected = spec.node_name in ("", node.name) and spec.node_selector.items() <= node.metadata.labels.items()
        terms = node_terms(required)
        if self.deleted or not selected or not any(all(c.admits(label_of(node, c.key)) for c in t) for t in terms):
            return False, False
        tolerations = spec.tolerations + _TOLERATIONS + (_WITH_HOST_NETWORK if spec.host_network else ())
        barring = untolerated(node.spec.taints, tolerations)
        return not barring, all(taint.effect != "NoExecute" for taint in barring)

    def _pods_for(self, node: str, state: ClusterState) -> list[LivePod]:
        waiting = state.pods[self._unplaced[node]] if node in self._unplaced else None
        placed = [pod for pod in state.pods_on(node) if pod.template.owner.ref == self.ref]
        return [*placed, waiting] if waiting and not waiting.node else placed

    def _sync_node(self, world: World, node: str) -> None:
        state = world.state
        start, stay = self._admits(state.nodes[node]) if node in state.nodes.row_of else (False, False)
        pods = self._pods_for(node, state)
        if not stay or not (start or pods):
            for pod in pods:
                world.delete_pod(pod)
            self._outdated.pop(node, None)
            self._updating.pop(node, None)
        elif not pods:
            self._create_pod(world, node)

    def _create_pod(self, world: World, node: str) -> None:
        pod = self.create(world, self.next_name(), lambda: self.pod_template(world.state, node), self.blueprint)
        if pod is None:
            self._changed[node] = None
        else:
            self._unplaced[node] = pod.id

    def _roll(self, world: World) -> None:
        rolling = self.workload.spec.update_strategy.rolling_update
        surge = scaled(rolling.max_surge or 0, self.replicas, round_up=True) * world.state.release.daemon_set_surge
        limit = surge or scaled(rolling.max_unavailable or 1, self.replicas, round_up=True) or 1
        for node in list(self._updating):
            pods = self._pods_for(node, world.state)
            if any(self._is_current(pod) and self.is_available(pod, world) for pod in pods):
                del self._updating[node]
                for pod in (pod for pod in pods if not self._is_current(pod)):
                    world.delete_pod(pod)
        while self._outdated and len(self._updating) < limit:
            node = next(iter(self._outdated))
            del self._outdated[node]
            self._updating[node] = None
            old = [pod for pod in self._pods_for(node, world.state) if not self._is_current(pod)]
            if surge and old and all(pod.ready for pod in old):
                self._create_pod(world, node)
                continue
            for pod in old:
                world.delete_pod(pod)
            self._changed[node] = None
            world.wake(self.ref)


def _node_for(pod: LivePod) -> str:
    return pod.node or min(pinned_names(pod.template) or {""})
