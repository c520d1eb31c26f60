"""Spreads independent work over processes or any executor. Results come back in order, whatever the number."""

from __future__ import annotations

import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Executor

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")
# A number of processes, or someone else's executor.
Workers: TypeAlias = "int | Executor"

# An executor is sent `shared` with every chunk, so the chunks are few.
_EXECUTOR_CHUNKS = 8
_LARGEST_CHUNK = 16
_inherited: Any = None


def fan_out(function: Callable[[S, T], R], shared: S, items: Sequence[T], workers: Workers = 1) -> Iterator[R]:
    """`function(shared, item)` for each item. The function must be importable, and its results picklable."""
    if workers == 1 or len(items) < 2:
        yield from (function(shared, item) for item in items)
    elif isinstance(workers, int):
        yield from _in_processes(function, shared, items, workers)
    else:
        # Pickled here, so that each chunk has a copy of its own even where the executor runs threads.
        packed = pickle.dumps(shared)
        futures = [workers.submit(_run_packed, function, packed, chunk) for chunk in _chunks(items, _EXECUTOR_CHUNKS)]
        for future in futures:
            yield from future.result()


def _in_processes(function: Callable[[S, T], R], shared: S, items: Sequence[T], count: int) -> Iterator[R]:
    import multiprocessing

    # A forked process has `shared` for free. Elsewhere it is pickled once for each process.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    with context.Pool(min(count, len(items)), _inherit, (shared,)) as pool:
        for results in pool.imap(partial(_run_inherited, function), _shrinking_chunks(items, count)):
            yield from results


def _chunks(items: Sequence[T], count: int) -> list[Sequence[T]]:
    size = -(-len(items) // count)
    return [items[first : first + size] for first in range(0, len(items), size)]


def _shrinking_chunks(items: Sequence[T], processes: int) -> Iterator[Sequence[T]]:
    """Items differ in cost, so each chunk is a small part of what is left, and the last are single items."""
    first = 0
    while first < len(items):
        size = max(1, min(_LARGEST_CHUNK, (len(items) - first) // (16 * processes)))
        yield items[first : first + size]
        first += size


def _run_packed(function: Callable[[Any, T], R], packed: bytes, chunk: Sequence[T]) -> list[R]:
    shared = pickle.loads(packed)
    return [function(shared, item) for item in chunk]


def _inherit(shared: object) -> None:
    import signal

    global _inherited
    _inherited = shared
    # Ctrl-C reaches the whole process group, and the parent ends the workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _run_inherited(function: Callable[[Any, T], R], chunk: Sequence[T]) -> list[R]:
    return [function(_inherited, item) for item in chunk]
