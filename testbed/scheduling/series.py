"""Generates and records scheduler cases until there are enough decisions."""

from collections import Counter
from contextlib import closing
from itertools import count

from testbed.api import Json
from testbed.control_plane import ControlPlane
from testbed.scheduling.generator import generate
from testbed.scheduling.recorder import record

# The generator aims at valid pods, so leaving out more than this share means that the recording is at fault.
MOST_LEFT_OUT = 0.1


def record_series(plane: ControlPlane, seed: int, decisions: int) -> tuple[list[Json], Counter[str]]:
    """The cases, and how many pods were left out for each reason."""
    cases: list[Json] = []
    left_out: Counter[str] = Counter()
    generated = (generate(plane.release, seed, index) for index in count())
    with closing(record(plane, generated, left_out)) as recorded:
        while sum(len(case["expected"]) for case in cases) < decisions:
            cases.append(next(recorded))
            if left_out.total() > MOST_LEFT_OUT * decisions + 10:
                raise RuntimeError(f"too many pods gave no decision: {dict(left_out)}")
    return cases, left_out
