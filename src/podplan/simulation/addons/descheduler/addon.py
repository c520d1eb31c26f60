"""The descheduler as an add-on, for clusters that have a policy for it."""

from collections.abc import Sequence
from typing import Self

from podplan.objects.meta import KubeObject
from podplan.objects.policies import ConfigMap
from podplan.simulation.addons.addon import Addon, RunOptions
from podplan.simulation.engine.start import Start
from podplan.simulation.world import World


class Descheduler(Addon):
    @classmethod
    def find(cls, start: Start, applied: Sequence[KubeObject]) -> Self | None:
        maps = (each for each in (*start.state.inventory.all(ConfigMap), *applied) if isinstance(each, ConfigMap))
        return cls() if any("DeschedulerPolicy" in text for each in maps for text in each.data.values()) else None

    def start(self, world: World, options: RunOptions) -> None:
        from podplan.simulation.addons.descheduler.loop import DeschedulerLoop

        world.add_actor(DeschedulerLoop(world))
