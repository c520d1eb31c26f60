"""A catalogue of instance types as columns: sizes, labels and prices.

Upstream: cloudprovider/types.go.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np

from podplan.cluster.arrays import Floats, Ints, Mask, Memo
from podplan.karpenter.requirements import Requirements, Values
from podplan.objects import labels
from podplan.objects.instance_types import InstanceType
from podplan.objects.karpenter import CAPACITY_TYPE, NODE_POOL, ON_DEMAND, RESERVED, SPOT
from podplan.objects.meta import Labels

_WINDOWS_BUILD = "node.kubernetes.io/windows-build"
# A pod may select these although no pool mentions them.
ALWAYS_KNOWN = frozenset(
    {NODE_POOL, CAPACITY_TYPE, labels.ZONE, labels.REGION, labels.INSTANCE_TYPE, labels.ARCH, labels.OS, _WINDOWS_BUILD}
)


class TypeTable:
    """A row is a type. A market is a zone with a capacity type, and `prices` has a column for each."""

    def __init__(self, types: Sequence[InstanceType], offering_labels: Mapping[tuple[str, str], Labels]) -> None:
        self.types = types
        self.row_of = {each.name: row for row, each in enumerate(types)}
        self.markets = sorted({offering[:2] for each in types for offering in each.offerings})
        self.market_labels = [
            {labels.ZONE: zone, CAPACITY_TYPE: capacity_type, **offering_labels.get((zone, capacity_type), {})}
            for zone, capacity_type in self.markets
        ]
        self._market_keys = frozenset(key for each in self.market_labels for key in each)
        self._type_keys = frozenset({labels.INSTANCE_TYPE, _WINDOWS_BUILD}.union(*(each.labels for each in types)))
        self.well_known = ALWAYS_KNOWN | self._type_keys | self._market_keys
        self._memo = Memo(16384)
        self._offered_at: dict[tuple[str, str, str], float | None] = {}

    @cached_property
    def prices(self) -> Floats:
        """Infinite where a type is not offered."""
        column_of = {market: column for column, market in enumerate(self.markets)}
        rows = [[np.inf] * len(column_of) for _ in self.types]
        for row, each in zip(rows, self.types, strict=True):
            for zone, capacity_type, price in each.offerings:
                row[column_of[zone, capacity_type]] = price
        return np.array(rows, np.float64).reshape(len(rows), len(column_of))

    def capacity(self, resource: str) -> Ints:
        def column() -> Ints:
            return np.array([each.capacity.get(resource, 0) for each in self.types], np.int64)

        return self._memo.once(("capacity", resource), column)

    def allocatable(self, resource: str) -> Ints:
        def column() -> Ints:
            overhead = np.array([each.overhead.get(resource, 0) for each in self.types], np.int64)
            left: Ints = np.maximum(self.capacity(resource) - overhead, 0)
            return left

        return self._memo.once(("allocatable", resource), column)

    def matching(self, requirements: Requirements) -> Mask:
        """Return the types whose labels meet the requirements, and that are offered where they ask."""
        mask: Mask | None = self._memo.get(requirements)
        if mask is None:
            mask = self._memo.once(requirements, lambda: self._matching(requirements))
        return mask

    def labelled(self, key: str, values: Values) -> Mask:
        """Return the types that meet the demand on one of their own labels."""

        def mask() -> Mask:
            names, codes = self._label_column(key)
            return np.array([values.allows_absence, *(name in values for name in names)]).take(codes)

        return self._memo.once((key, values), mask)

    def open_markets(self, requirements: Requirements) -> Mask:
        def mask() -> Mask:
            met = (all(value in requirements[key] for key, value in own.items()) for own in self.market_labels)
            return np.array(list(met), np.bool_)

        return self._memo.once(("markets", requirements), mask)

    def lowest_prices(self, requirements: Requirements) -> Floats:
        def column() -> Floats:
            lowest: Floats = self.prices[:, self.open_markets(requirements)].min(axis=1, initial=np.inf)
            return lowest

        return self._memo.once(("lowest", requirements), column)

    def highest_prices(self, requirements: Requirements) -> Floats:
        """Return the most that a launch of each type may cost, in the capacity type that is tried first."""

        def column() -> Floats:
            highest = np.full(len(self.types), np.inf)
            for capacity_type in (ON_DEMAND, SPOT, RESERVED):
                markets = self.open_markets(requirements.narrowed(CAPACITY_TYPE, Values.of(capacity_type)))
                prices = self.prices[:, markets]
                dearest = prices.max(axis=1, where=np.isfinite(prices), initial=-1.0)
                highest = np.where(dearest >= 0, dearest, highest)
            return highest

        return self._memo.once(("highest", requirements), column)

    def cheapest_first(self, types: Mask, requirements: Requirements) -> Ints:
        order = self._memo.once(
            ("order", requirements), lambda: self.lowest_prices(requirements).argsort(kind="stable")
        )
        rows: Ints = order[types.take(order)]
        return rows

    def only(self, rows: Ints) -> Mask:
        mask = np.zeros(len(self.types), np.bool_)
        mask[rows] = True
        return mask

    def price_of(self, name: str, zone: str, capacity_type: str) -> float | None:
        key = (name, zone, capacity_type)
        if key not in self._offered_at:
            offerings = self.types[self.row_of[name]].offerings if name in self.row_of else ()
            self._offered_at[key] = next((each.price for each in offerings if each[:2] == (zone, capacity_type)), None)
        return self._offered_at[key]

    def values_of(self, key: str, types: Mask | None = None) -> list[str]:
        """List the values that a label has among these types, or among all."""
        chosen = slice(None) if types is None else types
        if key in self._market_keys:
            offered = np.isfinite(self.prices[chosen]).sum(axis=0).tolist()
            markets = (own for own, is_offered in zip(self.market_labels, offered, strict=True) if is_offered)
            return list(dict.fromkeys(own[key] for own in markets if key in own))
        names, codes = self._label_column(key)
        return [names[code] for code in np.bincount(codes[chosen], minlength=1)[1:].nonzero()[0].tolist()]

    def derived(self, compute: Callable[["TypeTable"], Mask]) -> Mask:
        """Return a mask that depends on the table alone, computed once."""
        return self._memo.once(compute, lambda: compute(self))

    def _matching(self, requirements: Requirements) -> Mask:
        mask: Mask = np.isfinite(self.lowest_prices(requirements))
        for key, values in requirements.by_key.items():
            if key in self._type_keys:
                mask &= self.labelled(key, values)
        return mask

    def _label_column(self, key: str) -> tuple[list[str], Ints]:
        """Return a label's values, and for each type the place of its value plus one, or 0 without the label."""

        def column() -> tuple[list[str], Ints]:
            own = (each.name if key == labels.INSTANCE_TYPE else each.labels.get(key) for each in self.types)
            code_of: dict[str, int] = {}
            codes = [0 if value is None else code_of.setdefault(value, len(code_of) + 1) for value in own]
            return list(code_of), np.array(codes, np.int64)

        return self._memo.once(("label", key), column)
