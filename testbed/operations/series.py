"""Generates operations, carries them out, and turns each into a recorded case."""

from collections.abc import Iterable

from testbed.api import Json
from testbed.control_plane import ControlPlane
from testbed.operations.generator import generate
from testbed.operations.runner import perform


def record(plane: ControlPlane, case: Json) -> Json:
    operation = perform(plane, case)
    return case | {"objects": operation.before, "now": operation.began, "expected": operation.end}


def record_series(plane: ControlPlane, seed: int, indexes: Iterable[int]) -> list[Json]:
    return [record(plane, generate(plane.release, seed, index)) for index in indexes]
