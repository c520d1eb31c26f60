"""Node labels as integer columns, and the masks that selectors make of them."""

from collections.abc import Sequence
from functools import cached_property
from itertools import count, filterfalse
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from podplan.cluster.arrays import Ints, Mask, Memo, all_of, unless_full
from podplan.cluster.template import NAME_FIELD
from podplan.objects.node import Node
from podplan.objects.selectors import Clause, Selector

T = TypeVar("T", bound=np.generic)


class Domains:
    """The values of one label. `codes` has a number for each node: 0 where the label is missing."""

    def __init__(self, codes: Ints, code_of: dict[str | None, int]) -> None:
        self.codes = codes
        self.code_of = code_of
        self.size = len(code_of)

    @cached_property
    def values(self) -> list[str | None]:
        return list(self.code_of)

    @cached_property
    def codes_then_zero(self) -> Ints:
        """So that row -1, which is no node, has code 0."""
        return np.append(self.codes, 0)

    @cached_property
    def labelled(self) -> Mask | None:
        return unless_full(self.codes > 0)

    @cached_property
    def occupied(self) -> Ints:
        """The codes that some node has, 0 aside."""
        return np.flatnonzero(np.bincount(self.codes, minlength=self.size)[1:]) + 1

    @cached_property
    def one_node_each(self) -> bool:
        """As with hostnames: every node has a value of its own, so its code is its row plus one."""
        return self.size == len(self.codes) + 1 and bool((self.codes == np.arange(1, self.size)).all())

    def by_node(self, by_code: NDArray[T], rows: Ints | None = None) -> NDArray[T]:
        """From a value for each domain to one for each node, or for each of these rows."""
        if self.one_node_each:
            return by_code[1:] if rows is None else by_code[1:].take(rows)
        return by_code.take(self.codes if rows is None else self.codes.take(rows))

    def value_at(self, row: int) -> str | None:
        return self.values[int(self.codes[row])]

    def only(self, mask: Mask | None) -> "Domains":
        """The same numbering, with the nodes outside the mask as if unlabelled."""
        return self if mask is None else Domains(self.codes * mask, self.code_of)

    def extended(self, values: Sequence[str | None]) -> "Domains":
        new = dict.fromkeys(filterfalse(self.code_of.__contains__, values))
        code_of = self.code_of | dict(zip(new, count(self.size)))
        added = np.fromiter(map(code_of.__getitem__, values), np.int64, len(values))
        return Domains(np.concatenate([self.codes, added]), code_of)


_NO_NODES = Domains(np.zeros(0, np.int64), {None: 0})


class LabelColumns:
    """Shared by every node table that differs only in taints, so cordoning a node keeps all work on labels."""

    def __init__(self, nodes: Sequence[Node], of_first_nodes: dict[str, Domains] | None = None) -> None:
        """A column that covers only the first nodes is completed when it is asked for."""
        self._nodes = nodes
        self._columns: dict[str, Domains] = {}
        self._of_first_nodes = of_first_nodes or {}
        self.memo = Memo(4096)

    def domains(self, key: str) -> Domains:
        column = self._columns.get(key)
        if column is None:
            first = self._of_first_nodes.get(key, _NO_NODES)
            column = self._columns[key] = first.extended(_values(self._nodes[len(first.codes) :], key))
        return column

    @property
    def each_node(self) -> Domains:
        """Every node as a domain of its own: the code of a row is the row plus one."""
        return self.domains(NAME_FIELD)

    def with_nodes(self, added: Sequence[Node]) -> "LabelColumns":
        return LabelColumns([*self._nodes, *added], self._of_first_nodes | self._columns)

    def matching(self, terms: tuple[Selector, ...]) -> Mask | None:
        """The nodes that match any of the terms; None if all do."""
        return None if terms == ((),) else self.memo.once(terms, lambda: unless_full(self.mask(terms)))

    def mask(self, terms: tuple[Selector, ...]) -> Mask:
        result = np.zeros(len(self._nodes), np.bool_)
        for term in terms:
            passing = all_of(map(self._clause_mask, term))
            result |= True if passing is None else passing
        return result

    def _clause_mask(self, clause: Clause) -> Mask:
        column = self.domains(clause.key)
        if clause.operator == "In" and len(clause.values) == 1:
            equal: Mask = column.codes == column.code_of.get(clause.values[0], -1)
            return equal
        if clause.operator in ("In", "NotIn"):
            admitted = np.full(column.size, clause.operator == "NotIn")
            listed = [column.code_of[each] for each in clause.values if each in column.code_of]
            admitted[listed] = clause.operator == "In"
        else:
            admitted = np.array([clause.admits(value) for value in column.values], np.bool_)
        return column.by_node(admitted)


def label_of(node: Node, key: str) -> str | None:
    return node.metadata.name if key == NAME_FIELD else node.metadata.labels.get(key)


def matches_any(terms: tuple[Selector, ...], node: Node) -> bool:
    """As `LabelColumns.mask`, for one node that need not be in a table."""
    return any(all(clause.admits(label_of(node, clause.key)) for clause in term) for term in terms)


def _values(nodes: Sequence[Node], key: str) -> list[str | None]:
    """As `label_of` for each node, without a call for each."""
    if key == NAME_FIELD:
        return [node.metadata.name for node in nodes]
    return [node.metadata.labels.get(key) for node in nodes]
