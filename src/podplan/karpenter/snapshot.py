"""The cluster at one moment as Karpenter sees it: nodes that are on their way count as if they were there.

Upstream: controllers/state/cluster.go, and controllers/provisioning/scheduling/existingnode.go.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from podplan.cluster.arrays import Ints, Mask
from podplan.cluster.daemons import add_with_pods, runs_on
from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.karpenter.needs import ALL_EFFECTS, Needs, Rule, why_ignored
from podplan.karpenter.nodes import ManagedNode
from podplan.karpenter.pools import NODES, Pool
from podplan.karpenter.setup import Setup
from podplan.objects.affinity import Toleration, untolerated
from podplan.objects.quantity import Amounts
from podplan.scheduler.plugins.node_affinity import pinned_names
from podplan.scheduler.plugins.node_unschedulable import CORDON
from podplan.scheduler.plugins.node_volume_limits import NodeVolumeLimits


@dataclass
class Snapshot:
    """It is good only until the state changes."""

    setup: Setup
    live: ClusterState
    now: float
    managed: Mapping[str, ManagedNode]
    # The pods that a scheduler has marked unschedulable.
    unschedulable: Sequence[LivePod] = ()
    # Where the cloud launches nothing.
    down_zones: Collection[str] = ()
    out_of_stock: Collection[str] = ()

    def __post_init__(self) -> None:
        self._needs: dict[Template, Needs] = {}
        self._suitable: dict[Needs, Mask] = {}
        self._room: dict[Template, Mask] = {}
        self._repelling: dict[Template, tuple[Rule, ...]] = {}

    @cached_property
    def state(self) -> ClusterState:
        """The live state, with each starting node as it will be once it is initialised."""
        expected = [each.expected for each in self.managed.values() if each.expected and not each.leaving]
        if not expected:
            return self.live
        state, present = self.live.fork(), self.live.nodes.row_of
        if registered := [node for node in expected if node.name in present]:
            state.update_nodes(registered)
        coming, daemons = [node for node in expected if node.name not in present], self.setup.daemons
        add_with_pods(state, [(node, tuple(pod for pod in daemons if runs_on(pod, node))) for node in coming])
        return state

    @cached_property
    def pending(self) -> list[LivePod]:
        """The unschedulable pods for which Karpenter looks for a node."""
        pods = [pod for pod in self.unschedulable if not (pod.nominated or pod.is_daemon or pod.is_mirror)]
        heeded = {each for each in {pod.template for pod in pods} if not why_ignored(each, self.live)}
        return [pod for pod in pods if pod.template in heeded]

    @cached_property
    def staying(self) -> Mask:
        return ~self.mask_of([name for name, each in self.managed.items() if each.leaving])

    @cached_property
    def initialised(self) -> Mask:
        return ~self.mask_of([name for name, each in self.managed.items() if each.expected])

    @cached_property
    def not_recent(self) -> Mask:
        """The nodes whose consolidateAfter is not running."""
        pools = self.setup.pools
        waits = ((each, pools[each.pool].consolidate_after) for each in self.managed.values() if each.initialised)
        return ~self.mask_of([each.name for each, wait in waits if wait and self.now < each.quiet_since + wait])

    @cached_property
    def free(self) -> dict[str, Ints]:
        """By resource, what each node has left once the daemons that wait for it are there."""
        state = self.state
        free = {resource: state.free(resource) for resource in (*state.nodes.resources, "pods")}
        if daemons := [pod for pod in state.pods_on("") if pod.is_daemon]:
            free = {resource: column.copy() for resource, column in free.items()}
        for pod in daemons:
            for name in state.nodes.row_of.keys() & (pinned_names(pod.template) or ()):
                for resource, amount in {"pods": 1, **pod.template.demand.real}.items():
                    if resource in free:
                        free[resource][state.nodes.row_of[name]] -= amount
        return free

    @cached_property
    def usage(self) -> dict[str, Amounts]:
        """By pool, what counts against its limits."""
        usage: dict[str, Amounts] = {name: Counter() for name in self.setup.pools}
        for each in self.managed.values():
            for resource in () if each.leaving else self.setup.pools[each.pool].limits:
                usage[each.pool][resource] += counted_capacity(each, resource)
        return usage

    def is_over_limit(self, pool: Pool) -> bool:
        return any(self.usage[pool.name][resource] > limit for resource, limit in pool.limits.items())

    def price(self, node: ManagedNode) -> float | None:
        return self.setup.pools[node.pool].table.price_of(*node.offering)

    def mask_of(self, names: Collection[str]) -> Mask:
        row_of = self.state.nodes.row_of
        mask = np.zeros(len(row_of), np.bool_)
        if names:
            mask[[row_of[name] for name in names if name in row_of]] = True
        return mask

    def needs(self, pod: Template) -> Needs:
        needs = self._needs.get(pod)
        if needs is None:
            needs = self._needs[pod] = self.setup.needs(pod, self.live)
        return needs

    def suitable(self, needs: Needs) -> Mask:
        """Return the nodes whose labels, taints, room and volume limits let the pod on."""
        mask = self._suitable.get(needs)
        if mask is None:
            mask = self._with_room(needs) & self.tolerated(needs.tolerations)
            if (matching := self.state.nodes.labels.matching(needs.node_terms)) is not None:
                mask &= matching
            self._suitable[needs] = mask
        return mask

    def _with_room(self, needs: Needs) -> Mask:
        """This stays the same as a pod gives up its preferences."""
        pod = needs.template
        if pod not in self._room:
            mask = self._not_overfull.copy()
            for resource, amount in needs.requests.items():
                mask &= self.free[resource] >= amount if resource in self.free else False
            if pod.has_volumes and (within_limits := NodeVolumeLimits().filter(pod, self.state)) is not None:
                mask &= within_limits
            self._room[pod] = mask
        return self._room[pod]

    def tolerated(self, tolerations: tuple[Toleration, ...]) -> Mask:
        nodes = self.state.nodes

        def mask() -> Mask:
            passing = nodes.by_taints(lambda taints: not untolerated(taints, tolerations, ALL_EFFECTS)).astype(np.bool_)
            return passing & ~nodes.cordoned if untolerated((CORDON,), tolerations) else passing

        return nodes.memo.once((ALL_EFFECTS, tolerations), mask)

    def repelling(self, pod: Template) -> tuple[Rule, ...]:
        """Return a rule for each required anti-affinity by which other pods keep this one away."""
        rules = self._repelling.get(pod)
        if rules is None:
            terms = [term for members in pod.sets for term in members.terms if term.anti and not term.weight]
            in_order = sorted(terms, key=str) if len(terms) > 1 else terms
            carriers = ((term.topology_key, self.live.catalog.carrying(term)) for term in in_order)
            rules = self._repelling[pod] = tuple(
                Rule("anti-affinity", key, members, counts_terminating=True)
                for key, members in carriers
                if self.live.has_pods_in(members)
            )
        return rules

    @cached_property
    def _not_overfull(self) -> Mask:
        mask: Mask = np.min(list(self.free.values()), axis=0) >= 0
        return mask


def counted_capacity(node: ManagedNode, resource: str) -> int:
    return 1 if resource == NODES else node.capacity.get(resource, 0)
