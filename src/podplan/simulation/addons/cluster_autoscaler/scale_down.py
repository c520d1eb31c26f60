"""Carries out a scan's scale-down, and notices when nodes only come and go in a circle."""

from collections import Counter
from functools import cached_property
from typing import Protocol

from podplan.autoscaler.observation import Observation, Scan
from podplan.autoscaler.process import Autoscaler
from podplan.autoscaler.scale_down.evidence import Reason, Unremovable
from podplan.autoscaler.setup import AutoscalerSetup
from podplan.autoscaler.taints import DELETION_CANDIDATE
from podplan.objects.caveats import Unknown
from podplan.objects.node import with_taints
from podplan.objects.policies import PodDisruptionBudget
from podplan.simulation.addons.cluster_autoscaler.concerns import nodes_kept
from podplan.simulation.addons.cluster_autoscaler.history import History
from podplan.simulation.addons.cluster_autoscaler.node_groups import NodeGroups
from podplan.simulation.addons.cluster_autoscaler.removal import NodeRemoval
from podplan.simulation.symptoms import ScalingLoop, Symptom
from podplan.simulation.world import World

# So many rounds of shrinking and growing again, or failed drains of one node, show that it would go on for ever.
_MOST_REPEATS = 3
# Drains go one by one, so following all of them on a large and idle cluster would take minutes.
_MOST_DRAINS = 100


class Scanner(Protocol):
    """The part of `ScanLoop` that a scale-down reports to."""

    setup: AutoscalerSetup
    autoscaler: Autoscaler
    groups: NodeGroups
    history: History

    def observe(self) -> Observation: ...
    def stir(self) -> None: ...


class ScaleDown:
    def __init__(self, world: World, loop: Scanner, enabled: bool) -> None:
        self._world = world
        self._loop = loop
        self.enabled = enabled
        self.under_way: dict[str, NodeRemoval] = {}
        # True while it sets its own soft taints, which are no news to the autoscaler.
        self.marking = False
        self._marked: dict[str, None] = {}
        self._shrunk: set[str] = set()
        # By the ref of the group or node, since the last step.
        self._repeats: Counter[str] = Counter()
        self._drains = 0
        self._loops: dict[str, int] = {}
        if enabled:
            nodes = world.state.nodes.objects
            marked = (node for node in nodes if any(each.key == DELETION_CANDIDATE.key for each in node.spec.taints))
            self._marked = dict.fromkeys(node.name for node in marked)

    def active(self, open_ended: bool) -> bool:
        if not (self.enabled and open_ended):
            return self.enabled
        if self._drains >= _MOST_DRAINS:
            summary = f"Scale-down was followed for its first {_MOST_DRAINS} drains; it may remove more nodes."
            self._world.note_unknown(
                Unknown(summary, remedy="Set a time limit with --for, such as --for 12h.", id="rehearsal-cut-short")
            )
            return False
        return max(self._repeats.values(), default=0) < _MOST_REPEATS

    def carry_out(self, scan: Scan) -> None:
        world = self._world
        for removal in scan.removals:
            self._drains += bool(removal.pods)
            utilisation = removal.utilisation
            world.record(
                "ScaleDown",
                f"Node/{removal.node}",
                removal.node,
                group=removal.group,
                pods=len(removal.pods),
                resource=utilisation.resource,
                utilisation=round(utilisation.ratio, 3),
                seconds=round(world.clock.now - removal.unneeded_since, 1),
            )
            self.under_way[removal.node] = NodeRemoval(removal, world, self._loop.setup, self._finish)
        if scan.unneeded is not None:
            world.kinds_read.add(PodDisruptionBudget)
            self._mark(scan.unneeded)

    def grew(self, group: str) -> None:
        if group in self._shrunk:
            self._shrunk.remove(group)
            self._repeated(f"NodeGroup/{group}")

    def forget_repeats(self) -> bool:
        """True if there were any."""
        had_some = bool(self._repeats)
        self._repeats.clear()
        self._shrunk.clear()
        return had_some

    def symptoms(self) -> list[Symptom]:
        loops = [ScalingLoop(rounds, subject=ref, severity="warning") for ref, rounds in self._loops.items()]
        return [*loops, *nodes_kept(self._final_unremovable, self._loop.setup, self._world)]

    @cached_property
    def explained_unremovable(self) -> dict[str, list[Unremovable]]:
        """For the end of the run, with why other nodes refuse each pod."""
        return self._loop.autoscaler.review_nodes(self._loop.observe(), explain=True)

    @cached_property
    def _final_unremovable(self) -> dict[str, list[Unremovable]]:
        return self._loop.autoscaler.review_nodes(self._loop.observe()) if self.enabled else {}

    def unremovable(self) -> dict[str, tuple[str, ...]]:
        if not self._final_unremovable:
            return {}
        reasons, present = self._loop.autoscaler.unremovable, self._world.state.nodes.row_of
        held = (node for node in present if node in reasons)
        return {node: tuple(each.value for each in Reason if each in reasons[node]) for node in held}

    def _repeated(self, ref: str) -> None:
        self._repeats[ref] += 1
        if self._repeats[ref] >= _MOST_REPEATS:
            self._loops[ref] = self._repeats[ref]

    def _finish(self, removing: NodeRemoval, emptied: bool) -> None:
        world, loop, removal = self._world, self._loop, removing.removal
        present = removal.node in world.state.nodes.row_of
        if emptied or not present:
            loop.groups.targets[removal.group] -= 1
            loop.history.removals.append(removal)
            self._shrunk.add(removal.group)
            if present:
                world.remove_nodes([removal.node])
        else:
            world.record("ScaleDownFailed", f"Node/{removal.node}", removal.node)
            loop.autoscaler.removal_failed(removal.group, world.clock.now)
            self._repeated(f"Node/{removal.node}")
        del self.under_way[removal.node]
        loop.stir()

    def _mark(self, unneeded: list[str]) -> None:
        """The scheduler prefers to keep pods off the nodes that are about to go."""
        nodes, most = self._world.state.nodes, self._loop.setup.settings.max_bulk_soft_taint_count
        wanted = dict.fromkeys(unneeded)
        self._marked = {name: None for name in self._marked if name in nodes.row_of}
        stale = [name for name in self._marked if name not in wanted and name not in self.under_way]
        changes = stale + [name for name in wanted if name not in self._marked]
        changed = []
        for name in changes[:most]:
            if name in wanted:
                self._marked[name] = None
                changed.append(with_taints(nodes[name], added=[DELETION_CANDIDATE]))
            else:
                del self._marked[name]
                changed.append(with_taints(nodes[name], removed=[DELETION_CANDIDATE]))
        if changed:
            self.marking = True
            self._world.update_nodes(changed)
            self.marking = False
        if len(changes) > most > 0:
            self._loop.stir()
