"""What is done to the autoscaler and its cloud: a restart, a stock-out, and things that settle late on new nodes."""

from podplan.objects.errors import InputError
from podplan.objects.node_groups import parse_late
from podplan.objects.times import parse_duration
from podplan.simulation.clock import Lane
from podplan.simulation.engine.provisioner import NodeProvisioner
from podplan.simulation.operations.base import NodeOperation, Operation, not_found
from podplan.simulation.world import World


def _provisioners(world: World, verb: str, group: str = "") -> list[NodeProvisioner]:
    if not world.provisioners:
        raise InputError(f"{verb}: the cluster has no node groups; give them with --node-groups")
    pools = [pool for each in world.provisioners for pool in each.pools]
    if group and group not in pools:
        raise not_found("node group", group, pools)
    return world.provisioners


class RestartAutoscaler(Operation, kw_only=True):
    """It forgets its templates, timers and backoffs."""

    def start(self, world: World) -> None:
        for provisioner in _provisioners(world, "restart-autoscaler"):
            provisioner.restart()


class Consolidate(Operation, kw_only=True):
    """Karpenter consolidates, and replaces drifted nodes, from now on."""

    def start(self, world: World) -> None:
        for provisioner in _provisioners(world, "consolidate"):
            provisioner.consolidate()


class Expire(NodeOperation, kw_only=True):
    """The first of these Karpenter nodes expires now, and the others as long after it as they would."""

    def start(self, world: World) -> None:
        nodes = self.targets(world)
        expiring = {name for provisioner in world.provisioners for name in provisioner.expire(nodes)}
        if nodes and not expiring:
            raise InputError(f"expire: {nodes[0]} belongs to no NodePool of the input")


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
        _provisioners(world, "stock-out", self.group)
        world.cloud.out_of_stock.add(self.group)
        world.record("StockOut", f"NodeGroup/{self.group}")
        if self.duration:
            world.clock.after(parse_duration(self.duration), Lane.CLIENT, self._end, world)

    def _end(self, world: World) -> None:
        world.record("StockOutEnded", f"NodeGroup/{self.group}")
        world.cloud.out_of_stock.discard(self.group)
        for provisioner in world.provisioners:
            provisioner.capacity_returned()
            provisioner.step_taken()


class SettleLate(Operation, kw_only=True):
    """Holds for the nodes that are asked for from now on."""

    # As --late takes it: label:KEY[=VALUE]@5s, resource:NAME[=QUANTITY]@5s or taint:KEY=VALUE:EFFECT@5s.
    what: str
    # Without it, every group.
    group: str = ""

    def __post_init__(self) -> None:
        parse_late(self.what)

    def start(self, world: World) -> None:
        _provisioners(world, "late", self.group)
        world.cloud.late.setdefault(self.group, []).append(parse_late(self.what))
