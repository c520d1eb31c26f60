"""The descheduler as an add-on, for clusters that have a policy for it."""

from collections.abc import Sequence
from typing import Self

from podplan.objects.meta import KubeObject
from podplan.objects.policies import ConfigMap
from podplan.simulation.addons.addon import Addon, RunOptions
from podplan.simulation.engine.start import Start
from podplan.simulation.world import World


class Descheduler(Addon):
    def __init__(self, applied: Sequence[KubeObject]) -> None:
        self._applied = applied

    @classmethod
    def find(cls, start: Start, applied: Sequence[KubeObject]) -> Self | None:
        maps = (each for each in (*start.state.inventory.all(ConfigMap), *applied) if isinstance(each, ConfigMap))
        found = any("DeschedulerPolicy" in text for each in maps for text in each.data.values())
        return cls(applied) if found else None

    def start(self, world: World, options: RunOptions) -> None:
        from podplan.simulation.addons.descheduler.loop import DeschedulerLoop
        from podplan.simulation.addons.descheduler.schedule import command_lines_in

        world.add_actor(DeschedulerLoop(world, options, command_lines_in(self._applied)))
