"""Array types and a bounded memo, shared by everything that works on columns."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
T = TypeVar("T")


def all_of(masks: Iterable[Mask | None]) -> Mask | None:
    """The rows that pass every mask. None stands for a mask that passes all rows."""
    result = None
    for mask in masks:
        if mask is not None:
            result = mask if result is None else result & mask
    return result


def unless_full(mask: Mask) -> Mask | None:
    return None if np.count_nonzero(mask) == len(mask) else mask


def renumbered(rows: NDArray[np.integer[Any]], kept: Mask) -> Ints:
    """What these rows become once only the `kept` are left. -1 stands for a row that is gone, before and after."""
    return np.append(np.where(kept, kept.cumsum() - 1, -1), -1).take(rows)


def highest(values: Ints) -> int:
    # argmax has a third of the overhead of max, which is what counts on short arrays.
    return int(values[values.argmax()])


def lowest(values: Ints) -> int:
    return int(values[values.argmin()])


class Memo(dict[Hashable, Any]):
    """A cache that starts afresh when it is full."""

    def __init__(self, limit: int = 8192) -> None:
        self.limit = limit

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        try:
            value: T = self[key]
        except KeyError:
            if len(self) >= self.limit:
                self.clear()
            value = self[key] = compute()
        return value

    def __reduce__(self) -> tuple[type, tuple[int]]:
        return Memo, (self.limit,)
