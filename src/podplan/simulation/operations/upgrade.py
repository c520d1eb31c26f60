"""A rolling replacement of a pool: each node is drained, deleted and replaced by a fresh copy."""

from collections.abc import Hashable
from functools import partial
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from podplan.cluster.cloning import clone_node
from podplan.objects.errors import InputError
from podplan.objects.node import Node
from podplan.objects.workloads import DaemonSet, scaled
from podplan.simulation.clock import Lane
from podplan.simulation.engine.actor import Actor
from podplan.simulation.operations.base import NodeOperation
from podplan.simulation.operations.drain import AS_PROVIDERS_DO, Draining
from podplan.simulation.operations.nodes import set_cordon
from podplan.simulation.world import World

Count = Annotated[int, Meta(ge=0)] | Annotated[str, Meta(pattern="^[0-9]{1,3}%$")]


class Upgrade(NodeOperation, kw_only=True):
    max_surge: Count = 1
    max_unavailable: Count = 0
    force: bool = False

    def start(self, world: World) -> None:
        nodes = self.targets(world)
        drifting = {name for provisioner in world.provisioners for name in provisioner.replace(nodes)}
        nodes = [name for name in nodes if name not in drifting]
        if drifting and not nodes:
            return
        surge = scaled(self.max_surge, len(nodes), round_up=True)
        unavailable = scaled(self.max_unavailable, len(nodes), round_up=False)
        if not surge and not unavailable:
            raise InputError("upgrade: max-surge and max-unavailable cannot both be 0")
        world.kinds_read.add(DaemonSet)
        world.add_actor(_Upgrading(self, nodes, world, surge, unavailable))


class _Upgrading(Actor):
    """A surge slot gets its new node before it drains the old one; an unavailable slot gets it afterwards."""

    def __init__(self, upgrade: Upgrade, nodes: list[str], world: World, surge: int, unavailable: int) -> None:
        self._world = world
        self._flags = replace(AS_PROVIDERS_DO, force=upgrade.force)
        self._left = {name: world.state.nodes[name] for name in nodes}
        self._taken: dict[str, Node] = {}
        self._to_replace = len(nodes)
        for surges in ([True] * min(surge, len(nodes)) + [False] * min(unavailable, len(nodes)))[: len(nodes)]:
            self._next(surges)

    @property
    def unfinished(self) -> bool:
        return self._to_replace > 0

    def fingerprint(self) -> Hashable:
        return len(self._left)

    def _replaced(self, surges: bool) -> None:
        self._to_replace -= 1
        self._next(surges)

    def _next(self, surges: bool) -> None:
        if self._left:
            name = next(iter(self._left))
            self._taken[name] = self._left.pop(name)
            begin = self._boot if surges else self._drain
            begin((name, surges))

    def _boot(self, slot: tuple[str, bool]) -> None:
        self._world.clock.after(self._world.timing.node_startup, Lane.CLIENT, self._arrive, slot)

    def _arrive(self, slot: tuple[str, bool]) -> None:
        world, (name, surges) = self._world, slot
        fresh_name = f"{name}-new"
        while fresh_name in world.state.nodes.row_of or fresh_name in world.changed_nodes:
            fresh_name += "er"
        world.register_nodes([clone_node(self._taken[name], fresh_name)], like=name)
        if surges:
            # The provider waits for the node to be healthy, by which time its daemons have been placed.
            world.clock.after(world.timing.pod_startup, Lane.CLIENT, self._drain, slot)
        else:
            self._replaced(surges)

    def _drain(self, slot: tuple[str, bool]) -> None:
        present = [slot[0]] if slot[0] in self._world.state.nodes.row_of else []
        set_cordon(present, self._world, cordoned=True)
        Draining(self._flags, present, self._world, then=partial(self._delete, slot))

    def _delete(self, slot: tuple[str, bool]) -> None:
        name, surges = slot
        if name in self._world.state.nodes.row_of:
            self._world.remove_nodes([name])
        if surges:
            self._replaced(surges)
        else:
            self._boot(slot)
