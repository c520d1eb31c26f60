"""A DaemonSet keeps one pod on each node that its selectors and tolerations admit, whether or not there is room.

Upstream: pkg/controller/daemon, daemon_controller.go and update.go.
"""

from collections.abc import Hashable
from functools import partial
from typing import Self

from msgspec.structs import replace

from podplan.cluster.label_columns import matches_any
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
from podplan.simulation.controllers.base import ControllerContext, OwnerTree
from podplan.simulation.controllers.blueprint import Blueprint
from podplan.simulation.controllers.history import HistoryController
from podplan.simulation.controllers.workload import RolloutLimits, template_generation

_TOLERATIONS = (
    *(Toleration(key, "Exists", effect="NoExecute") for key in (labels.NOT_READY, labels.UNREACHABLE)),
    *(Toleration(key, "Exists", effect="NoSchedule") for key in (*labels.PRESSURE_TAINTS, labels.UNSCHEDULABLE)),
)
_WITH_HOST_NETWORK = (Toleration(labels.NETWORK_UNAVAILABLE, "Exists", effect="NoSchedule"),)


class DaemonSetController(HistoryController):
    has_scale = False
    one_pod_per_node = True

    def __init__(self, workload: Workload, blueprint: Blueprint) -> None:
        super().__init__(workload, blueprint)
        # The pods that are not placed yet, by the node that they are for.
        self._unplaced: dict[str, int] = {}
        # Nodes to look at, nodes whose pod is yet to be replaced, and nodes where the update waits for the new pod.
        self._changed: dict[str, None] = {}
        self._outdated: dict[str, None] = {}
        self._updating: dict[str, None] = {}
        # The adopted pods whose template generation is 1, like that of a new DaemonSet. They pass for current.
        self._first_generation: frozenset[int] = frozenset()

    @classmethod
    def restore(cls, workload: Workload, pods: list[LivePod], owners: OwnerTree) -> Self:
        self = super().restore(workload, pods, owners)
        self.replicas = len(pods)
        self._unplaced = {_node_for(pod): pod.id for pod in pods if not pod.node}
        return self

    def learn(self, pods: list[LivePod], state: ClusterState, now: float) -> None:
        if self.revision and (history := self.history(state)):
            # A pod of a revision that the input lacks is newer than all that it has.
            if any(each.pod_label == self.revision for each in history):
                self.revision = history[-1].pod_label
        elif self.revision and not self.rolls_on_change:
            generation = self.workload.metadata.annotations.get(labels.TEMPLATE_GENERATION, "")
            if generation.isdecimal() and 0 < max(map(template_generation, pods)) < int(generation[:18]):
                self.revision = self.new_revision()
        super().learn(pods, state, now)
        self._plan_update(pods)

    def adopts(self, pod: LivePod) -> bool:
        return self.selects(pod)

    def take_pods(self, world: ControllerContext, pods: list[LivePod]) -> None:
        super().take_pods(world, pods)
        self._first_generation = frozenset(pod.id for pod in pods if template_generation(pod) == 1)

    def _plan_update(self, pods: list[LivePod], *, begins: bool = False) -> None:
        """Pods that are not ready come first."""
        old = [pod for pod in pods if not self._is_current(pod)] if self.rolls_on_change else []
        self._outdated = dict.fromkeys(map(_node_for, sorted(old, key=lambda pod: pod.ready)))
        waits = old or (begins and self.rolls_on_change)
        starting = (pod for pod in pods if waits and self._is_current(pod) and not pod.ready)
        self._updating = dict.fromkeys(map(_node_for, starting))

    @property
    def rolling(self) -> bool:
        return bool(self._outdated or self._updating)

    def fork(self) -> Self:
        other = super().fork()
        other._unplaced, other._changed = dict(self._unplaced), dict(self._changed)
        other._outdated, other._updating = dict(self._outdated), dict(self._updating)
        return other

    def has_pending_work(self, state: ClusterState, owners: OwnerTree) -> bool:
        return self.rolling

    def rollout_limits(self) -> RolloutLimits:
        """With a surge, no node is ever without its pod."""
        rolling = self.workload.spec.update_strategy.rolling_update
        surge = scaled(rolling.max_surge or 0, self.replicas, round_up=True)
        path = ("spec", "updateStrategy", "rollingUpdate")
        if surge:
            return RolloutLimits(surge, 0, path, 0)
        return RolloutLimits(0, self._most_unavailable, path, rolling.max_unavailable)

    def pods_by_revision(self, world: ControllerContext) -> tuple[list[LivePod], list[LivePod]]:
        pods = self.active(world.state) if self.rolling and self.rollout_limits().max_surge else []
        return [pod for pod in pods if pod.node and not self._is_current(pod)], list(filter(self._is_current, pods))

    def delete(self, world: ControllerContext) -> None:
        super().delete(world)
        world.change_objects(removed=[self.workload])

    def update(self, world: ControllerContext, workload: Workload, *, new_template: bool) -> None:
        rolled = self.rolls_on_change
        super().update(world, workload, new_template=new_template)
        # Autoscalers look there for the pods that come with a node.
        if world.state.inventory.find(self.ref) is not workload:
            world.change_objects([workload])
        self.replicas = len(world.state.pods_of(self.ref))
        self._changed = dict.fromkeys(world.state.nodes.row_of)
        if new_template or rolled != self.rolls_on_change:
            if self.generation > 1:
                self._first_generation = frozenset()
            self._plan_update(self.active(world.state), begins=new_template)
            if self._outdated and not new_template:
                self.generation += 1

    def pod_changed(self, world: ControllerContext, old: LivePod, new: LivePod | None) -> None:
        if new is None or (self.rolling and old.ready != new.ready):
            self._changed[_node_for(old)] = None
            world.wake(self.ref)

    def node_changed(self, world: ControllerContext, old: Node | None, new: Node | None) -> None:
        node = new or old
        if node and (old is None or new is None or self._admits(old) != self._admits(new)):
            self._changed[node.name] = None
            world.wake(self.ref)

    def sync(self, world: ControllerContext) -> None:
        changed, self._changed = self._changed, {}
        for node in changed:
            self._sync_node(world, node)
        if self.rolling:
            self._roll(world)
        if self.rolling:
            world.waiting.add(self.ref)
        else:
            world.waiting.discard(self.ref)

    def uncreated(self, state: ClusterState) -> int:
        return len(self._changed) if self.refusal else 0

    def rollout(self, world: ControllerContext) -> tuple[int, int] | None:
        left = len(self._outdated) + len(self._updating)
        return (max(0, self.replicas - left), self.replicas) if left else None

    def fingerprint(self) -> Hashable:
        return super().fingerprint(), frozenset(self._changed), tuple(self._outdated), frozenset(self._updating)

    def pod_template(self, state: ClusterState, node: str) -> Template:
        """Raises Refused."""
        return self.blueprint.once(state, (node, self.revision), partial(self._pinned_template, state, node))

    def _pinned_template(self, state: ClusterState, node: str) -> Template:
        spec = self._tolerant(self.blueprint.spec)
        affinity = spec.affinity or Affinity()
        pin = NodeSelector((NodeSelectorTerm(match_fields=(Requirement("metadata.name", "In", (node,)),)),))
        affinity = replace(affinity, node_affinity=replace(affinity.node_affinity or NodeAffinity(), required=pin))
        own = {labels.REVISION_HASH: self.revision} if self.revision else {}
        return self.blueprint.customised(state, f"{self.workload.name}-{node}", own, replace(spec, affinity=affinity))

    @property
    def _most_unavailable(self) -> int:
        written = self.workload.spec.update_strategy.rolling_update.max_unavailable
        return scaled(written or 1, self.replicas, round_up=True) or 1

    def _is_current(self, pod: LivePod) -> bool:
        return pod.template.labels.get(labels.REVISION_HASH, "") == self.revision or pod.id in self._first_generation

    @staticmethod
    def _tolerant(spec: PodSpec) -> PodSpec:
        added = _TOLERATIONS + (_WITH_HOST_NETWORK if spec.host_network else ())
        # One of the pod's own that differs only in its time limit gives way.
        own = (each for each in spec.tolerations if replace(each, toleration_seconds=None) not in added)
        return replace(spec, tolerations=(*own, *added))

    def wants_pod_on(self, node: Node) -> bool:
        return self._admits(node)[0]

    def _admits(self, node: Node) -> tuple[bool, bool]:
        """Whether a pod should be started on the node, and whether one may stay."""
        spec = self.workload.spec.template.spec
        required = spec.affinity.node_affinity.required if spec.affinity and spec.affinity.node_affinity else None
        selected = spec.node_name in ("", node.name) and spec.node_selector.items() <= node.metadata.labels.items()
        if self.deleted or not selected or not matches_any(node_terms(required), node):
            return False, False
        tolerations = spec.tolerations + _TOLERATIONS + (_WITH_HOST_NETWORK if spec.host_network else ())
        barring = untolerated(node.spec.taints, tolerations)
        return not barring, all(taint.effect != "NoExecute" for taint in barring)

    def _pods_for(self, node: str, state: ClusterState) -> list[LivePod]:
        waiting = state.pods[self._unplaced[node]] if node in self._unplaced else None
        placed = [pod for pod in state.pods_on(node) if pod.template.owner.ref == self.ref]
        return [*placed, waiting] if waiting and not waiting.node else placed

    def _sync_node(self, world: ControllerContext, node: str) -> None:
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

    def _create_pod(self, world: ControllerContext, node: str) -> None:
        pod = self.create(world, self.next_name(), lambda: self.pod_template(world.state, node), self.blueprint)
        if pod is None:
            self._changed[node] = None
        else:
            self._unplaced[node] = pod.id

    def _roll(self, world: ControllerContext) -> None:
        surge = self.rollout_limits().max_surge if world.state.release.daemon_set_surge else 0
        limit = surge or self._most_unavailable
        for node in list(self._updating):
            pods = self._pods_for(node, world.state)
            if any(self._is_current(pod) and self.is_available(pod, world) for pod in pods):
                del self._updating[node]
                for pod in (pod for pod in pods if not self._is_current(pod)):
                    world.delete_pod(pod)
        while self._outdated:
            node = next(iter(self._outdated))
            old = [pod for pod in self._pods_for(node, world.state) if not self._is_current(pod)]
            # To replace a pod that is not ready costs nothing, so no limit holds that back.
            if len(self._updating) >= limit and any(pod.ready for pod in old):
                return
            del self._outdated[node]
            self._updating[node] = None
            if surge and old and all(pod.ready for pod in old):
                self._create_pod(world, node)
                continue
            for pod in old:
                world.delete_pod(pod)
            self._changed[node] = None
            world.wake(self.ref)


def _node_for(pod: LivePod) -> str:
    return pod.node or min(pinned_names(pod.template) or {""})
