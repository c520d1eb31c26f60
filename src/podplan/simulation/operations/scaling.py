"""What is done to the autoscaler and its cloud: a restart, a stock-out, and things that settle late on new nodes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from podplan.objects.errors import InputError
from podplan.objects.node_groups import parse_late
from podplan.objects.times import parse_duration
from podplan.simulation.engine.clock import Lane
from podplan.simulation.operations.base import Operation, not_found
from podplan.simulation.world import World

if TYPE_CHECKING:
    from podplan.simulation.addons.cluster_autoscaler.loop import AutoscalerLoop


def _scaling(world: World, verb: str, group: str = "") -> AutoscalerLoop:
    if world.scaling is None:
        raise InputError(f"{verb}: the cluster has no node groups; give them with --node-groups")
    if group and group not in world.scaling.setup.by_name:
        raise not_found("node group", group, world.scaling.setup.by_name)
    return world.scaling


class RestartAutoscaler(Operation, kw_only=True):
    """It forgets its templates, timers and backoffs."""

    def start(self, world: World) -> None:
        _scaling(world, "restart-autoscaler").restart()


class StockOut(Operation, kw_only=True):
    """The cloud launches no more instances for a group."""

    group: str
    # Without it, for good.
    duration: str = ""

    def __post_init__(self) -> None:
        parse_duration(self.duration or "0")
        if not self.group:
            raise ValueError("name a node group")

    def start(self, world: World) -> None:
        _scaling(world, "stock-out", self.group).cloud.out_of_stock.add(self.group)
        world.record("StockOut", f"NodeGroup/{self.group}")
        if self.duration:
            world.clock.after(parse_duration(self.duration), Lane.CLIENT, self._end, world)

    def _end(self, world: World) -> None:
        scaling = _scaling(world, "stock-out")
        world.record("StockOutEnded", f"NodeGroup/{self.group}")
        scaling.cloud.out_of_stock.discard(self.group)
        scaling.cloud.retry()
        scaling.step_taken()


class SettleLate(Operation, kw_only=True):
    """Holds for the nodes that are asked for from now on."""

    # As --late takes it: label:KEY[=VALUE]@5s, resource:NAME[=QUANTITY]@5s or taint:KEY=VALUE:EFFECT@5s.
    what: str
    # Without it, every group.
    group: str = ""

    def __post_init__(self) -> None:
        parse_late(self.what)

    def start(self, world: World) -> None:
        cloud = _scaling(world, "late", self.group).cloud
        (cloud.late_by_group.setdefault(self.group, []) if self.group else cloud.late).append(parse_late(self.what))
