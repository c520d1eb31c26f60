"""The pods that manifests would bring, created but not yet placed, for `explain`."""

import math
from collections.abc import Sequence

from podplan.cluster.choices import Choices
from podplan.simulation.engine.start import Start
from podplan.simulation.operations.base import Operation
from podplan.simulation.world import World


def before_scheduling(start: Start, operations: Sequence[Operation]) -> World:
    """The controllers do all that they can while the scheduler stands still."""
    world = World(start, Choices())
    world.queue.paused = True
    for operation in operations:
        operation.start(world)
    while world.clock.advance(math.inf, world.timing_matters):
        pass
    return world
