"""Runs many generated cases side by side on one control plane, and grades each as it ends."""

import itertools
import json
import multiprocessing
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from contextlib import ExitStack

from testbed.api import Json
from testbed.control_plane import control_plane
from testbed.operations.comparison import FALSE_ALARM, Graded, ask, grade
from testbed.operations.end_state import end_state
from testbed.operations.generator import generate
from testbed.operations.kubelet import Timing
from testbed.operations.runner import LiveCluster
from testbed.operations.stage import Stage, stage
from testbed.releases import Release

# Most pods have a grace period that is shorter than this shutdown, which is podplan's default.
TIMING = Timing(startup=3.0, shutdown=5.0)
AT_A_TIME = 32
# How often a case is run again when podplan says that it fails only by chance, and the real run went well.
REPEATS = 6
_numbers = itertools.count(1000)


def judges() -> Executor:
    """podplan runs in processes of its own, where it cannot hold up the kubelets. Each answers case after case."""
    return ProcessPoolExecutor(os.cpu_count(), multiprocessing.get_context("spawn"))


def graded(case: Json) -> Graded:
    return grade(case, ask(case))


def run_series(
    release: Release, seed: int, indexes: Iterable[int], *, compare: bool = True
) -> Iterator[tuple[Json, Graded | None] | Exception]:
    """In the order in which they end. For a case that the testbed fails to run, the error."""
    with ExitStack() as stack:
        plane = stack.enter_context(control_plane(release, service_accounts=True))
        # The first request builds this document, which takes longer than kubectl waits once the machine is busy.
        plane.api.send("GET", "/openapi/v2")
        lanes, pool = ThreadPoolExecutor(AT_A_TIME), stack.enter_context(judges())
        stack.callback(lanes.shutdown, cancel_futures=True)
        staged = stack.enter_context(stage(plane, TIMING))

        def run(index: int) -> tuple[Json, Graded | None]:
            case = _record(staged, seed, index)
            if not compare:
                return case, None
            answer = pool.submit(ask, case).result()
            first = grade(case, answer)
            if first.grade == FALSE_ALARM and first.by_chance:
                with ThreadPoolExecutor(REPEATS) as more:
                    repeats = more.map(lambda _: _record(staged, seed, index), range(REPEATS))
                    case["repeats"] = [each for each in repeats if _start_of(each) == _start_of(case)]
            return case, grade(case, answer)

        for future in as_completed([lanes.submit(run, index) for index in indexes]):
            error = future.exception()
            yield error if isinstance(error, Exception) else future.result()


def _record(staged: Stage, seed: int, index: int) -> Json:
    cluster = LiveCluster(staged, f"case-{next(_numbers)}")
    try:
        return cluster.record(generate(cluster, seed, index)) | {"namespace": cluster.name}
    except Exception as error:
        error.add_note(f"in case {index} of seed {seed}")
        raise
    finally:
        cluster.clear()


def _start_of(case: Json) -> str:
    """Equal for two runs of a case in which the scheduler broke its ties alike."""
    return json.dumps([end_state(case["objects"]), case["command"]]).replace(case["namespace"], "")
