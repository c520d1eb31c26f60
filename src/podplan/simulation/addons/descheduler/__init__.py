"""The descheduler, for clusters that have a policy for it."""

from collections.abc import Sequence

from podplan.objects.policies import ConfigMap
from podplan.simulation.operations.apply import Apply
from podplan.simulation.operations.base import Operation
from podplan.simulation.world import World


def attach_descheduler(world: World, operations: Sequence[Operation]) -> None:
    """If a policy is there, or one of the operations brings one."""
    applied = [
        obj for each in operations if isinstance(each, Apply) for obj in each.objects if isinstance(obj, ConfigMap)
    ]
    maps = (*world.state.inventory.all(ConfigMap), *applied)
    if any("DeschedulerPolicy" in text for each in maps for text in each.data.values()):
        from podplan.simulation.addons.descheduler.loop import Descheduler

        world.actors.append(Descheduler(world))
