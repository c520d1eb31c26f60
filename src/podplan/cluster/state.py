"""The cluster at one moment. Placing or removing a pod updates its columns and counts in place."""

from array import array
from collections.abc import Collection, Iterator, Sequence
from copy import copy
from itertools import chain

import numpy as np
from msgspec.structs import replace

from podplan.cluster.arrays import Ints, renumbered
from podplan.cluster.catalog import Catalog
from podplan.cluster.devices.holdings import Holdings
from podplan.cluster.label_columns import Domains
from podplan.cluster.live_pod import LivePod
from podplan.cluster.node_table import NodeTable
from podplan.cluster.object_store import ObjectStore
from podplan.cluster.pod_index import PodIndex
from podplan.cluster.template import PodSet, Template
from podplan.objects.inventory import Inventory
from podplan.objects.node import Node
from podplan.objects.requests import NON_ZERO_DEFAULTS

# Kept counts may hold this many numbers in all (256 MB) before they are dropped and rebuilt on demand.
_COUNT_BUDGET = 2**25


class ClusterState:
    def __init__(self, catalog: Catalog, store: ObjectStore, nodes: NodeTable, slots: Sequence[LivePod | None]) -> None:
        """Each pod's id must be its place in `slots`. The caller sets `devices`, if the pods hold any."""
        self.release = catalog.release
        self.catalog = catalog
        self.store = store
        self.nodes = nodes
        self.pods = list(slots)
        pods = list(self.all_pods())
        # The rows whose pods changed, in order. Caches of scores read it to redo only those.
        self.touched_rows: list[int] = []
        self.nominated = {pod.id: None for pod in pods if pod.nominated and not pod.node}
        # Pods that are on (1) or off (-1) their nodes only for a what-if, by id.
        self.assumed: dict[int, tuple[LivePod, int]] = {}
        self.devices = Holdings()
        self.lowest_priority = min((pod.template.priority for pod in pods), default=0)
        by_node: dict[str, dict[int, None]] = {}
        by_template: dict[Template, dict[int, None]] = {}
        by_owner: dict[str, dict[int, None]] = {}
        for pod in pods:
            by_node.setdefault(pod.node, {})[pod.id] = None
            by_template.setdefault(pod.template, {})[pod.id] = None
            by_owner.setdefault(pod.template.owner.ref, {})[pod.id] = None
        self._by_node, self._by_template, self._by_owner = PodIndex(by_node), PodIndex(by_template), PodIndex(by_owner)
        self._free = {resource: self.nodes.allocatable(resource).copy() for resource in self.nodes.resources}
        self._non_zero_free = {resource: self.nodes.allocatable(resource).copy() for resource in NON_ZERO_DEFAULTS}
        self._forget_counts()
        # By pod id, the row of its node, or -1. The first also has -1 for a terminating pod.
        row_of = nodes.row_of
        rows = array("i", [row_of.get(pod.node, -1) if pod else -1 for pod in self.pods])
        self._rows = (rows[:], rows)
        for pod in pods:
            if pod.terminating:
                self._rows[0][pod.id] = -1
        self._charge_all(list(by_template))

    @property
    def inventory(self) -> Inventory:
        """Every object but nodes and pods is current here; for those two, ask the state."""
        return self.store.inventory

    @property
    def epoch(self) -> object:
        """Stays equal while the objects, the affinity terms of all pods and the arrays of `counts` stay the same."""
        return self.store, self.catalog.term_count, self._counts_epoch

    def fork(self) -> "ClusterState":
        other = copy(self)
        other.pods = list(self.pods)
        other._rows = (self._rows[0][:], self._rows[1][:])
        other.touched_rows = []
        other.devices = self.devices.fork()
        other.nominated, other.assumed = dict(self.nominated), dict(self.assumed)
        other._by_node, other._by_template = self._by_node.fork(), self._by_template.fork()
        other._by_owner = self._by_owner.fork()
        other._free = {resource: column.copy() for resource, column in self._free.items()}
        other._non_zero_free = {resource: column.copy() for resource, column in self._non_zero_free.items()}
        other._forget_counts()
        return other

    def view(self) -> "ClusterState":
        """As a fork that is only read or forked, and only while this state stays as it is. It copies nothing."""
        other = copy(self)
        other._forget_counts()
        return other

    def without(self, pods: Collection[LivePod]) -> "ClusterState":
        """A fork that lacks these pods."""
        if len(pods) < len(self.pods) // 5:
            other = self.fork()
            for pod in pods:
                other.remove_pod(pod)
            return other
        slots, devices = list(self.pods), self.devices.fork()
        for pod in pods:
            if (present := slots[pod.id]) and present.allocations:
                devices.release(present.allocations, pod.id)
            slots[pod.id] = None
        other = ClusterState(self.catalog, self.store, self.nodes, slots)
        other.devices = devices
        return other

    def free(self, resource: str) -> Ints:
        """Allocatable less requests, for each node. `pods` is a resource too."""
        column = self._free.get(resource)
        if column is None:
            column = self._free[resource] = np.zeros(len(self.nodes), np.int64)
        return column

    def non_zero_free(self, resource: str) -> Ints:
        """As `free`, with absent requests counted the way that scores count them."""
        return self._non_zero_free[resource] if resource in NON_ZERO_DEFAULTS else self.free(resource)

    def counts(self, members: PodSet, domains: Domains, terminating: bool = True) -> Ints:
        """The placed pods of a set, by domain code. Code 0 is always 0. The array stays current as pods move."""
        kept = self._counts.get(members)
        if kept is None or (domains, terminating) not in kept:
            ids = np.fromiter(chain.from_iterable(map(self._by_template.__getitem__, members.templates)), np.int64)
            rows = np.frombuffer(self._rows[terminating], np.int32).take(ids)
            counts = np.bincount(domains.codes_then_zero.take(rows), minlength=domains.size)
            counts[0] = 0
            self._counted += domains.size + 64
            if self._counted > _COUNT_BUDGET:
                self._forget_counts()
            self._counts.setdefault(members, {})[domains, terminating] = counts
            return counts
        return kept[domains, terminating]

    def all_pods(self) -> Iterator[LivePod]:
        return filter(None, self.pods)

    def pods_on(self, node: str) -> list[LivePod]:
        """With "", the pods that have no node."""
        return self._look_up(self._by_node[node])

    def pods_of(self, owner: str) -> list[LivePod]:
        """The pods of a direct controller. With "", the bare pods."""
        return self._look_up(self._by_owner[owner])

    def has_pods_of(self, owner: str) -> bool:
        return bool(self._by_owner[owner])

    def pods_in(self, members: PodSet) -> list[LivePod]:
        return self._look_up([each for template in members.templates for each in self._by_template[template]])

    def has_pods_in(self, members: PodSet) -> bool:
        return any(self._by_template[template] for template in members.templates)

    def owner_refs(self) -> list[str]:
        return self._by_owner.keys()

    def add_pod(self, pod: LivePod) -> LivePod:
        """Returns the pod with its id."""
        pod = replace(pod, id=len(self.pods))
        self.pods.append(None)
        for rows in self._rows:
            rows.append(-1)
        self.restore_pod(pod)
        return pod

    def restore_pod(self, pod: LivePod) -> None:
        """Put back a pod that was removed."""
        self.pods[pod.id] = pod
        self._by_node.edit(pod.node)[pod.id] = None
        self._by_template.edit(pod.template)[pod.id] = None
        self._by_owner.edit(pod.template.owner.ref)[pod.id] = None
        self.lowest_priority = min(self.lowest_priority, pod.template.priority)
        self._charge(pod, 1)
        if pod.allocations:
            self.devices.hold(pod.allocations, pod.id)

    def remove_pod(self, pod: LivePod) -> None:
        if (present := self.pods[pod.id]) and present.allocations:
            self.devices.release(present.allocations, pod.id)
        self.pods[pod.id] = None
        del self._by_node.edit(pod.node)[pod.id]
        del self._by_template.edit(pod.template)[pod.id]
        del self._by_owner.edit(pod.template.owner.ref)[pod.id]
        self._charge(pod, -1)

    def update_pod(self, pod: LivePod) -> None:
        """Replace the pod of the same id. Its template stays."""
        old = self.pods[pod.id]
        assert old is not None and old.template is pod.template
        self.pods[pod.id] = pod
        if old.allocations != pod.allocations:
            self.devices.release(old.allocations, pod.id)
            self.devices.hold(pod.allocations, pod.id)
        if old.node != pod.node:
            del self._by_node.edit(old.node)[pod.id]
            self._by_node.edit(pod.node)[pod.id] = None
        if old.node != pod.node or old.nominated != pod.nominated:
            self._charge(old, -1)
            self._charge(pod, 1)
        elif old.terminating != pod.terminating and pod.node in self.nodes.row_of:
            self._count(old, self.nodes.row_of[pod.node], -1)
            self._count(pod, self.nodes.row_of[pod.node], 1)

    def add_nodes(self, nodes: Sequence[Node]) -> None:
        before, self.nodes = len(self.nodes), self.nodes.with_nodes(nodes)
        for columns, resources in ((self._free, self.nodes.resources), (self._non_zero_free, ())):
            for resource in {*columns, *resources}:
                old = columns.get(resource, np.zeros(before, np.int64))
                columns[resource] = np.append(old, self.nodes.allocatable(resource)[before:])
        self._forget_counts()
        for node in nodes:
            for pod in self.pods_on(node.name):
                self._charge(pod, 1)

    def update_nodes(self, nodes: Sequence[Node]) -> None:
        old, self.nodes = self.nodes, self.nodes.with_changed(nodes)
        if old.labels is not self.nodes.labels:
            self._forget_counts()
            for resource in self.nodes.resources:
                change = self.nodes.allocatable(resource) - old.allocatable(resource)
                self._free[resource] = self.free(resource) + change
                if resource in NON_ZERO_DEFAULTS:
                    self._non_zero_free[resource] += change

    def remove_nodes(self, names: Collection[str]) -> None:
        """Their pods stay, holding nothing, until they are removed too."""
        kept = np.ones(len(self.nodes), np.bool_)
        kept[[self.nodes.row_of[name] for name in names]] = False
        self.nodes = self.nodes.with_rows(kept)
        for rows in self._rows:
            column = np.frombuffer(rows, np.int32)
            column[:] = renumbered(column, kept)
        self._free = {resource: column[kept] for resource, column in self._free.items()}
        self._non_zero_free = {resource: column[kept] for resource, column in self._non_zero_free.items()}
        self._forget_counts()

    def _look_up(self, ids: Collection[int]) -> list[LivePod]:
        return list(filter(None, map(self.pods.__getitem__, ids)))

    def _forget_counts(self) -> None:
        self._counts: dict[PodSet, dict[tuple[Domains, bool], Ints]] = {}
        self._counted = 0
        self._counts_epoch = object()

    def _charge(self, pod: LivePod, sign: int) -> None:
        row = self.nodes.row_of.get(pod.node)
        if row is None:
            if sign < 0:
                self.nominated.pop(pod.id, None)
            elif pod.nominated and not pod.node:
                self.nominated[pod.id] = None
            return
        self.touched_rows.append(row)
        demand = pod.template.demand
        self.free("pods")[row] -= sign
        for resource, amount in demand.real.items():
            self.free(resource)[row] -= sign * amount
        for resource, amount in demand.non_zero.items():
            self._non_zero_free[resource][row] -= sign * amount
        self._count(pod, row, sign)

    def _count(self, pod: LivePod, row: int, sign: int) -> None:
        self._rows[0][pod.id] = row if sign > 0 and not pod.terminating else -1
        self._rows[1][pod.id] = row if sign > 0 else -1
        for members in pod.template.sets:
            if kept := self._counts.get(members):
                for (domains, terminating), counts in kept.items():
                    if (terminating or not pod.terminating) and (code := domains.codes[row]):
                        counts[code] += sign

    def _charge_all(self, templates: list[Template]) -> None:
        ids = [self._by_template[template] for template in templates]
        rows = np.frombuffer(self._rows[1], np.int32).take(np.fromiter(chain.from_iterable(ids), np.int64))
        places = np.repeat(np.arange(len(templates)), np.fromiter(map(len, ids), np.int64))[rows >= 0]
        rows = rows[rows >= 0]
        np.subtract.at(self.free("pods"), rows, 1)
        for resource in {resource for template in templates for resource in template.demand.real}:
            asked = np.array([template.demand.real.get(resource, 0) for template in templates], np.int64)
            np.subtract.at(self.free(resource), rows, asked[places])
        for resource, column in self._non_zero_free.items():
            asked = np.array([template.demand.non_zero[resource] for template in templates], np.int64)
            np.subtract.at(column, rows, asked[places])
