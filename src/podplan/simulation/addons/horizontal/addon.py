"""HPAs and KEDA as an add-on, for clusters that have a scaler."""

from collections.abc import Sequence
from typing import Self

from podplan.objects.meta import KubeObject
from podplan.simulation.addons.addon import Addon, RunOptions
from podplan.simulation.addons.horizontal.scaler import ScalerObject, scalers_of
from podplan.simulation.engine.start import Start
from podplan.simulation.world import World


class HorizontalScaling(Addon):
    @classmethod
    def find(cls, start: Start, applied: Sequence[KubeObject]) -> Self | None:
        return cls() if scalers_of(start.state) or any(isinstance(obj, ScalerObject) for obj in applied) else None

    def start(self, world: World, options: RunOptions) -> None:
        from podplan.simulation.addons.horizontal.loop import ScalingLoop

        world.add_actor(ScalingLoop(world))
