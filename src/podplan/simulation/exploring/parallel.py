"""Spreads independent work over processes or any executor. Results come back in order, whatever the number."""

from __future__ import annotations

import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

if TYPE_CHECKING:
    from concurrent.futures import Executor
    from multiprocessing.connection import Connection

S = TypeVar("S")
T = TypeVar("T")
R = TypeVar("R")
# A number of processes, or someone else's executor.
Workers: TypeAlias = "int | Executor"

# An executor is sent `shared` with every chunk, so the chunks are few.
_EXECUTOR_CHUNKS = 8
_KILLED = "a worker process was killed, perhaps for lack of memory; try again with fewer --jobs"


def _nothing() -> None:
    pass


def fan_out(
    function: Callable[[S, T], R],
    shared: S,
    items: Sequence[T],
    workers: Workers = 1,
    meanwhile: Callable[[], None] = _nothing,
) -> Iterator[R]:
    """`function(shared, item)` for each item. The function must be importable, and its results picklable.

    `meanwhile` is work that must be done in this process. It takes the place of one worker until it is done.
    """
    if workers == 1 or len(items) < 2:
        meanwhile()
        yield from (function(shared, item) for item in items)
    elif isinstance(workers, int):
        yield from _in_processes(function, shared, items, workers, meanwhile)
    else:
        # Pickled here, so that each chunk has a copy of its own even where the executor runs threads.
        packed = pickle.dumps(shared)
        futures = [workers.submit(_run_packed, function, packed, chunk) for chunk in _chunks(items, _EXECUTOR_CHUNKS)]
        meanwhile()
        for future in futures:
            yield from future.result()


def _in_processes(
    function: Callable[[S, T], R], shared: S, items: Sequence[T], count: int, meanwhile: Callable[[], None]
) -> Iterator[R]:
    """Items differ in cost a hundredfold, so each goes alone to the first worker that is free.

    A pool of the standard library would wait for ever for a worker that is killed.
    """
    from multiprocessing.connection import wait

    with _started(partial(_serve, function, shared, items), min(count, len(items))) as workers:
        finished = {} if meanwhile is _nothing else _unattended(workers[1:], len(items), meanwhile)
        undealt = iter([index for index in range(len(items)) if index not in finished])

        def deal(idle: list[Connection]) -> None:
            for pipe, index in zip(idle, undealt, strict=False):
                pipe.send([index])

        with _noticing_kills():
            deal(workers)
        for due in range(len(items)):
            with _noticing_kills():
                while due not in finished:
                    ready = cast("list[Connection]", wait(workers))
                    for pipe in ready:
                        finished |= pipe.recv()
                    deal(ready)
            if isinstance(result := finished.pop(due), Exception):
                raise result
            yield cast("R", result)


def _unattended(workers: list[Connection], count: int, meanwhile: Callable[[], None]) -> dict[int, object]:
    """Let each worker go through a share of all the items for as long as `meanwhile` takes. Return what they finish."""
    with _noticing_kills():
        for first, pipe in enumerate(workers):
            pipe.send(range(first, count, len(workers)))
    meanwhile()
    finished: dict[int, object] = {}
    with _noticing_kills():
        for pipe in workers:
            pipe.send([])
        for pipe in workers:
            # One answer is to its share, and one to the empty list that has cut it short.
            finished |= pipe.recv() | pipe.recv()
    return finished


@contextmanager
def _noticing_kills() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError):
        raise ChildProcessError(_KILLED) from None


@contextmanager
def _started(serve: Callable[[Connection, list[Connection]], None], count: int) -> Iterator[list[Connection]]:
    """Yield a pipe to each of `count` new processes, which end with the block."""
    import multiprocessing

    # A forked process has what is shared for free. Elsewhere it is pickled once for each process.
    context = multiprocessing.get_context("fork") if sys.platform == "linux" else multiprocessing.get_context("spawn")
    pipes: list[Connection] = []
    with ExitStack() as stack:
        for _ in range(count):
            ours, theirs = context.Pipe()
            pipes.append(stack.enter_context(ours))
            with theirs:
                process = context.Process(target=serve, args=(theirs, pipes), daemon=True)
                process.start()
            stack.callback(process.join)
            stack.callback(process.kill)
        yield pipes


def _serve(
    function: Callable[[S, T], R], shared: S, items: Sequence[T], pipe: Connection, parents: list[Connection]
) -> None:
    """Answer each list of indices with their results, by index. The next list cuts one short."""
    import signal
    import traceback

    # Ctrl-C reaches the whole process group, and the parent ends the workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # With the parent's ends closed here, the pipe breaks if the parent is killed.
    for each in parents:
        each.close()
    with suppress(EOFError, OSError):
        while True:
            results: dict[int, R | Exception] = {}
            for index in pipe.recv():
                try:
                    results[index] = function(shared, items[index])
                except Exception as error:
                    error.add_note(traceback.format_exc())
                    results[index] = error
                if pipe.poll():
                    break
            pipe.send(results)


def _chunks(items: Sequence[T], count: int) -> list[Sequence[T]]:
    size = -(-len(items) // count)
    return [items[first : first + size] for first in range(0, len(items), size)]


def _run_packed(function: Callable[[Any, T], R], packed: bytes, chunk: Sequence[T]) -> list[R]:
    shared = pickle.loads(packed)
    return [function(shared, item) for item in chunk]
