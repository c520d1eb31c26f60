"""Finds the selectors that match some labels without trying them all."""

from collections.abc import Mapping
from typing import Generic, TypeVar

from podplan.objects.selectors import Selector, matches

T = TypeVar("T")


class SelectorIndex(Generic[T]):
    def __init__(self) -> None:
        self._by_label: dict[tuple[str, str], list[tuple[int, Selector, T]]] = {}
        self._others: list[tuple[int, Selector, T]] = []
        self._count = 0

    def add(self, selector: Selector, item: T) -> None:
        entry = (self._count, selector, item)
        self._count += 1
        clauses = [clause for clause in selector if clause.operator == "In"]
        if not clauses:
            self._others.append(entry)
            return
        rarest = min(clauses, key=lambda each: sum(len(self._by_label.get((each.key, v), ())) for v in each.values))
        for value in rarest.values:
            self._by_label.setdefault((rarest.key, value), []).append(entry)

    def matching(self, labels: Mapping[str, str]) -> list[T]:
        """In the order in which they were added."""
        candidates = [entry for label in labels.items() for entry in self._by_label.get(label, ())] + self._others
        return [item for _, selector, item in sorted(candidates) if matches(selector, labels)]
