"""The objects other than nodes and pods that a decision reads: Services, budgets, storage. Immutable."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

from podplan.cluster.arrays import Memo
from podplan.cluster.selector_index import SelectorIndex
from podplan.cluster.template import Template
from podplan.objects.inventory import Inventory
from podplan.objects.meta import KubeObject
from podplan.objects.policies import PodDisruptionBudget, Service
from podplan.objects.selectors import NOTHING, Selector, from_label_selector, from_labels
from podplan.objects.workloads import Workload

T = TypeVar("T", bound=KubeObject)


class ObjectStore:
    def __init__(self, inventory: Inventory, memos: dict[type, Memo] | None = None) -> None:
        self.inventory = inventory
        self._memos = memos or {}
        # For what may depend on any of the objects.
        self.whole_memo = Memo()
        # A cache key that stays the same until any object changes.
        self.whole_epoch = object()

    def memo(self, kind: type[KubeObject]) -> Memo:
        """A cache that lasts until an object of this kind changes."""
        memo = self._memos.get(kind)
        if memo is None:
            memo = self._memos[kind] = Memo(65536)
        return memo

    def epoch(self, kind: type[KubeObject]) -> object:
        """A cache key that stays the same until an object of this kind changes."""
        return self.memo(kind).once("epoch", object)

    def selecting(self, kind: type[T], template: Template) -> list[T]:
        """Return the Services, budgets or workloads whose selector matches pods of this template."""
        memo = self.memo(kind)

        def look_up() -> list[T]:
            index = memo.once("index", lambda: self._index(kind)).get(template.namespace)
            return index.matching(template.labels) if index else []

        return memo.once(template, look_up)

    def changed(self, added: Iterable[KubeObject] = (), removed: Iterable[KubeObject] = ()) -> "ObjectStore":
        added, removed = list(added), list(removed)
        kinds = {type(obj) for obj in (*added, *removed)}
        keys = {obj.qualified_kind for obj in (*added, *removed)}
        copies = {key: dict(self.inventory.objects.get(key, {})) for key in keys}
        inventory = replace(self.inventory, objects=self.inventory.objects | copies)
        for obj in removed:
            inventory.remove(obj)
        inventory.add_all(added)
        return ObjectStore(inventory, {kind: memo for kind, memo in self._memos.items() if kind not in kinds})

    def _index(self, kind: type[T]) -> dict[str, SelectorIndex[T]]:
        indexes: dict[str, SelectorIndex[T]] = {}
        for obj in self.inventory.all(kind):
            indexes.setdefault(obj.namespace, SelectorIndex()).add(pod_selector(obj), obj)
        return indexes


def pod_selector(obj: KubeObject) -> Selector:
    if isinstance(obj, Service):
        return from_labels(obj.spec.selector or {}) or NOTHING
    if isinstance(obj, PodDisruptionBudget):
        selector = from_label_selector(obj.spec.selector)
        return selector or (NOTHING if obj.api_version == "policy/v1beta1" else ())
    assert isinstance(obj, Workload)
    return from_label_selector(obj.selector) or NOTHING
