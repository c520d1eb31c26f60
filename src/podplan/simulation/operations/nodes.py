"""What is done to nodes: cordon, taint, label, add, lose and recover."""

from collections.abc import Sequence

from msgspec.structs import replace

from podplan.objects.errors import InputError
from podplan.objects.node import Node, Taint, with_taints
from podplan.objects.node_groups import EFFECTS, check_label, parse_taint
from podplan.objects.workloads import DaemonSet
from podplan.scheduler.plugins.node_unschedulable import CORDON
from podplan.simulation.operations.base import NodeOperation, Operation
from podplan.simulation.world import World


def set_cordon(names: Sequence[str], world: World, *, cordoned: bool) -> None:
    changed: list[Node] = []
    for node in (world.state.nodes[name] for name in names):
        if node.spec.unschedulable != cordoned:
            world.record("Cordoned" if cordoned else "Uncordoned", node.ref, node.name)
            tainted = with_taints(node, added=[CORDON]) if cordoned else with_taints(node, removed=[CORDON])
            changed.append(replace(tainted, spec=replace(tainted.spec, unschedulable=cordoned)))
    world.update_nodes(changed)


class Cordon(NodeOperation, kw_only=True):
    def start(self, world: World) -> None:
        set_cordon(self.targets(world), world, cordoned=True)


class Uncordon(NodeOperation, kw_only=True):
    def start(self, world: World) -> None:
        set_cordon(self.targets(world), world, cordoned=False)


class TaintNodes(NodeOperation, kw_only=True):
    # As kubectl takes it: KEY=VALUE:EFFECT adds, and KEY:EFFECT- or KEY- removes.
    taint: str

    def __post_init__(self) -> None:
        self._change()

    def start(self, world: World) -> None:
        nodes = [world.state.nodes[name] for name in self.targets(world)]
        for node in nodes:
            world.record("Tainted", node.ref, node.name, taint=self.taint)
        world.update_nodes([with_taints(node, *self._change()) for node in nodes])

    def _change(self) -> tuple[list[Taint], list[Taint]]:
        if not self.taint.endswith("-"):
            return [parse_taint(self.taint)], []
        text = self.taint.removesuffix("-")
        return [], [parse_taint(each) for each in ([text] if ":" in text else [f"{text}:{e}" for e in EFFECTS])]


class LabelNodes(NodeOperation, kw_only=True):
    # A null value removes the label.
    labels: dict[str, str | None]

    def __post_init__(self) -> None:
        for key, value in self.labels.items():
            check_label(key, value or "")

    def start(self, world: World) -> None:
        changed = []
        for node in (world.state.nodes[name] for name in self.targets(world)):
            merged = {key: value for key, value in (node.metadata.labels | self.labels).items() if value is not None}
            world.record("Labelled", node.ref, node.name, labels=self.labels)
            changed.append(replace(node, metadata=replace(node.metadata, labels=merged)))
        world.update_nodes(changed)


class AddNodes(Operation, kw_only=True):
    # As --nodes takes it: 2x8cpu/32Gi,zones=2.
    spec: str

    def start(self, world: World) -> None:
        from podplan.sources.groups.described import described_nodes

        described = described_nodes([self.spec], {*world.state.nodes.row_of, *world.changed_nodes})
        world.unknowns |= dict.fromkeys(described.unknowns)
        world.kinds_read.add(DaemonSet)
        world.add_nodes(described.all(Node))


class Fail(NodeOperation, kw_only=True):
    # The Node objects are removed, as a cloud does with lost instances.
    deleted: bool = False

    def start(self, world: World) -> None:
        world.lifecycle.lose(self.targets(world), deleted=self.deleted)
        if self.zone and not (self.nodes or self.selector):
            world.cloud.down_zones.add(self.zone)


class Recover(NodeOperation, kw_only=True):
    def start(self, world: World) -> None:
        names = self.targets(world)
        if self.zone in world.cloud.down_zones and any(each.pools for each in world.provisioners):
            world.cloud.down_zones.remove(self.zone)
            for provisioner in world.provisioners:
                provisioner.capacity_returned()
        elif world.dead.isdisjoint(names):
            raise InputError(f"recover: none of these nodes is down at {world.elapsed:g}s, or they have been deleted")
        world.lifecycle.recover([name for name in names if name in world.dead])
