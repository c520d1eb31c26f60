"""The nodes as immutable columns. A change gives a new table, which shares what the change left alone."""

from collections.abc import Callable, Collection, Sequence
from copy import copy
from functools import cached_property, lru_cache, partial
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from podplan.cluster.arrays import Floats, Ints, Mask, Memo, unless_full
from podplan.cluster.label_columns import LabelColumns
from podplan.cluster.node_images import NodeImages
from podplan.objects.affinity import Toleration, untolerated
from podplan.objects.node import Node, Taint
from podplan.objects.quantity import amounts

_LONGER_TABLES_KEPT, _CHANGED_TABLES_KEPT = 32, 128


class NodeTable:
    def __init__(self) -> None:
        self.objects: list[Node] = []
        self.row_of: dict[str, int] = {}
        self.labels = LabelColumns([])
        self.images = NodeImages([])
        self.cordoned: Mask = np.zeros(0, np.bool_)
        # For what depends on taints or cordons. What depends on labels, sizes or images alone goes in `labels.memo`.
        self.memo = Memo()
        self._longer = Memo(_LONGER_TABLES_KEPT)
        # One for a table and all that follow from it.
        self._changed = Memo(_CHANGED_TABLES_KEPT)
        self._allocatable: dict[str, Ints] = {}
        self._taint_codes: Ints = np.zeros(0, np.int64)
        self._taint_sets: dict[tuple[Taint, ...], int] = {}

    def __len__(self) -> int:
        return len(self.objects)

    def __getitem__(self, name: str) -> Node:
        return self.objects[self.row_of[name]]

    def allocatable(self, resource: str) -> Ints:
        column = self._allocatable.get(resource)
        return np.zeros(len(self), np.int64) if column is None else column

    def allocatable_or_nan(self, resource: str) -> Floats:
        """For dividing by. NaN where a node has none."""
        column = self.allocatable(resource)
        return self.labels.memo.once(("divisor", resource), lambda: np.where(column > 0, column, np.nan))

    @property
    def resources(self) -> Collection[str]:
        return self._allocatable.keys()

    @property
    def everywhere(self) -> frozenset[str]:
        """The resources that every node has some of."""
        columns = self._allocatable.items()
        return self.labels.memo.once("everywhere", lambda: frozenset(name for name, column in columns if column.all()))

    def by_taints(self, measure: Callable[[tuple[Taint, ...]], Any]) -> NDArray[Any]:
        """A column of `measure`, which is called once for each distinct set of taints."""
        return np.array([measure(taints) for taints in self._taint_sets]).take(self._taint_codes)

    def tolerated_by(self, tolerations: tuple[Toleration, ...]) -> Mask | None:
        return self.memo.once(tolerations, lambda: unless_full(self.by_taints(partial(_tolerates, tolerations))))

    @property
    def search_order(self) -> Ints:
        """Rows as the scheduler walks them: one node from each zone in turn."""
        return self.labels.memo.once("search order", self._round_robin)

    @property
    def search_order_twice(self) -> Ints:
        """So that a walk from any start is one slice."""
        return self.labels.memo.once("search order twice", lambda: np.tile(self.search_order, 2))

    @cached_property
    def all_rows(self) -> Ints:
        return np.arange(len(self))

    def with_nodes(self, added: Sequence[Node]) -> "NodeTable":
        """Scan after scan and run after run adds the same nodes, so the last few results are kept."""
        key = tuple((node.metadata.creation_timestamp, node.name, *node.metadata.labels.values()) for node in added)
        table = self._longer.once(key, lambda: self._with_nodes(added))
        if table.objects[len(self) :] != list(added):
            table = self._longer[key] = self._with_nodes(added)
        return table

    def _with_nodes(self, added: Sequence[Node]) -> "NodeTable":
        table = self._successor()
        table.objects = [*self.objects, *added]
        table.row_of = self.row_of | {node.name: row for row, node in enumerate(added, len(self))}
        table.labels = self.labels.with_nodes(added)
        if any(node.status.images for node in added):
            table.images = NodeImages(table.objects)
        table.cordoned = np.append(self.cordoned, np.array([node.spec.unschedulable for node in added], np.bool_))
        codes = np.array([table._taint_code(node) for node in added], np.int64)
        table._taint_codes = np.append(self._taint_codes, codes)
        sizes = [amounts(node.allocatable) for node in added]
        table._allocatable = {
            resource: np.append(self.allocatable(resource), np.array([s.get(resource, 0) for s in sizes], np.int64))
            for resource in dict.fromkeys([*self._allocatable, *(name for size in sizes for name in size)])
        }
        return table

    def with_changed(self, changed: Sequence[Node]) -> "NodeTable":
        """Run after run cordons and taints the same nodes. They get the same table, and so share what it remembers."""
        key = (self, *((node.name, node.spec.taints) for node in changed))
        table = self._changed.once(key, lambda: self._with_changed(changed))
        return table if all(table[node.name] == node for node in changed) else self._with_changed(changed)

    def _with_changed(self, changed: Sequence[Node]) -> "NodeTable":
        table = self._successor()
        table.objects = list(self.objects)
        table.cordoned = self.cordoned.copy()
        table._taint_codes = self._taint_codes.copy()
        same_labels = True
        for node in changed:
            row = self.row_of[node.name]
            old, table.objects[row] = table.objects[row], node
            table.cordoned[row] = node.spec.unschedulable
            table._taint_codes[row] = table._taint_code(node)
            same_labels &= old.metadata == node.metadata
            if old.status.images != node.status.images:
                same_labels, table.images = False, NodeImages(table.objects)
            if old.allocatable != node.allocatable:
                same_labels = False
                table._resize(row, node)
        if not same_labels:
            table.labels = LabelColumns(table.objects)
        return table

    def with_rows(self, kept: Mask) -> "NodeTable":
        return self._changed.once((self, kept.tobytes()), lambda: self._with_rows(kept))

    def _with_rows(self, kept: Mask) -> "NodeTable":
        table = self._successor()
        table.objects = [node for node, keep in zip(self.objects, kept.tolist(), strict=True) if keep]
        table.row_of = {node.metadata.name: row for row, node in enumerate(table.objects)}
        table.labels = LabelColumns(table.objects)
        table.images = self.images.with_rows(kept)
        table.cordoned = self.cordoned[kept]
        table._taint_codes = self._taint_codes[kept]
        table._allocatable = {resource: column[kept] for resource, column in self._allocatable.items()}
        return table

    def _successor(self) -> "NodeTable":
        table = copy(self)
        vars(table).pop("all_rows", None)
        table.memo, table._longer = Memo(), Memo(_LONGER_TABLES_KEPT)
        table._taint_sets = dict(self._taint_sets)
        return table

    def _taint_code(self, node: Node) -> int:
        return self._taint_sets.setdefault(node.spec.taints, len(self._taint_sets))

    def _resize(self, row: int, node: Node) -> None:
        size = amounts(node.allocatable)
        self._allocatable = {name: self.allocatable(name).copy() for name in (*self._allocatable, *size)}
        for resource, column in self._allocatable.items():
            column[row] = size.get(resource, 0)

    def _round_robin(self) -> Ints:
        zones: dict[tuple[str, str], list[int]] = {}
        for row, node in enumerate(self.objects):
            zones.setdefault(node.failure_domain, []).append(row)
        return np.array([row for turn in zip_longest(*zones.values()) for row in turn if row is not None], np.int64)


@lru_cache(maxsize=16384)
def _tolerates(tolerations: tuple[Toleration, ...], taints: tuple[Taint, ...]) -> bool:
    return not untolerated(taints, tolerations)
