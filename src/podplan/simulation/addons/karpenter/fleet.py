"""Karpenter's nodes during a run: each is launched, registers, and is initialised once it has settled.

Upstream: controllers/nodeclaim/lifecycle.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from msgspec.structs import replace

from podplan.cluster.cloning import registered_at
from podplan.cluster.live_pod import LivePod
from podplan.cluster.object_store import ObjectStore
from podplan.karpenter.disruption.residents import Residents, residents_of
from podplan.karpenter.launching import node_for, pick_offering
from podplan.karpenter.nodes import REGISTRATION_TIME, ManagedNode, launched, managed_nodes
from podplan.karpenter.scheduling.claim import Claim
from podplan.karpenter.settings import Settings, read_settings
from podplan.karpenter.setup import Setup, setup_cache, setup_for
from podplan.karpenter.snapshot import Snapshot
from podplan.objects.karpenter import NodePool
from podplan.objects.node_groups import Late
from podplan.objects.settling import late_on, settled, unsettled
from podplan.objects.storage import CSINode
from podplan.simulation.clock import Lane
from podplan.simulation.engine.provisioner import Launch
from podplan.simulation.engine.start import Start
from podplan.simulation.world import World

SAVED_NODES = "karpenter nodes"
# The instances of a larger round all take equally long.
_MOST_TIMED_APART = 8
# A node that is overdue when the cluster is read still takes this many seconds.
_LAST_MOMENTS = 2.0


def nodes_at(start: Start) -> dict[str, ManagedNode]:
    saved: dict[str, ManagedNode] | None = start.saved.get(SAVED_NODES)
    return start.memo.once(SAVED_NODES, lambda: managed_nodes(start.state, start.now)) if saved is None else saved


class Fleet:
    def __init__(self, world: World, changed: Callable[[], None] = lambda: None) -> None:
        """`changed` is called when a node is initialised or given up, which no event of the cluster shows."""
        start = world.start
        self._world = world
        self._changed = changed
        flags = start.facts.addon_settings.get("karpenter", ())
        self.settings = start.memo.once(Settings, lambda: read_settings(start.state.inventory, flags))
        self.nodes = dict(nodes_at(start))
        self.launches: list[Launch] = []
        # Whether the type of some spot node is a guess.
        self.guessed = False
        # The pods for which no more nodes are launched, since that would go on for ever.
        self.given_up: set[int] = set()
        # Likewise, the workloads whose nodes churn.
        self.churning: set[str] = set()
        # By node, the workloads that it was launched for.
        self.launched_for: dict[str, list[str]] = {}
        # By node, what has yet to settle.
        self.late: dict[str, list[Late]] = {}
        self._setups = setup_cache(start.state)
        self._setup: tuple[ObjectStore, Setup] | None = None
        self._residents: dict[str, Residents] = {}
        self._numbers: Counter[str] = Counter()

    @property
    def setup(self) -> Setup:
        state = self._world.state
        if self._setup is None or self._setup[0] is not state.store:
            self._setup = state.store, setup_for(state, self.settings, self._setups)
        return self._setup[1]

    def resume(self) -> None:
        """Nodes that were starting when the cluster was read finish doing so, unless they have been stuck for long."""
        world = self._world
        for each in self.nodes.values():
            if each.expected and not each.leaving and world.clock.now - each.created < REGISTRATION_TIME:
                wait = max(_LAST_MOMENTS, each.created + world.timing.node_startup - world.clock.now)
                if each.name in world.state.nodes.row_of:
                    world.clock.after(wait, Lane.KUBELET, self._finish_starting, each.name)
                else:
                    world.clock.after(wait, Lane.CLIENT, self._arrive, (each.name,))

    def snapshot(self, waiting: Sequence[LivePod] | None = None) -> Snapshot:
        """Without `waiting`, the unschedulable pods are those that the run's scheduler has marked."""
        world = self._world
        if waiting is None:
            marked = {each for alike in world.queue.unschedulable.values() for each in alike.pod_ids} - self.given_up
            waiting = [pod for pod in map(world.state.pods.__getitem__, sorted(marked)) if pod and not pod.node]
        if self.churning:
            waiting = [pod for pod in waiting if world.owners.workload_of(pod) not in self.churning]
        cloud = world.cloud
        return Snapshot(
            self.setup, world.state, world.clock.now, self.nodes, waiting, cloud.down_zones, cloud.out_of_stock
        )

    def residents(self, node: str) -> Residents:
        found = self._residents.get(node)
        if found is None:
            found = self._residents[node] = residents_of(node, self._world.state, self.settings.release)
        return found

    def forget_residents(self, node: str | None = None) -> None:
        if node is None:
            self._residents.clear()
        else:
            self._residents.pop(node, None)

    def update(self, name: str, **changes: Any) -> None:
        if name in self.nodes:
            self.nodes[name] = replace(self.nodes[name], **changes)

    def nominate(self, names: Sequence[str]) -> None:
        until = self._world.clock.now + max(2 * self.settings.batch_most, 10.0)
        for name in dict.fromkeys(names):
            self.update(name, nominated_until=until)

    def launch(self, claims: Sequence[Claim]) -> list[str]:
        """Return the names of the nodes that will come."""
        world, names = self._world, [self._launch(claim) for claim in claims]
        shared = world.cloud.boot_time() if len(names) > _MOST_TIMED_APART else None
        together: dict[tuple[float, str], list[str]] = {}
        for name in names:
            delay = world.cloud.boot_time() if shared is None else shared
            together.setdefault((delay, self.nodes[name].pool), []).append(name)
        for (delay, _), own in together.items():
            world.clock.after(delay, Lane.CLIENT, self._arrive, tuple(own))
        return names

    def hourly_cost(self, nodes: dict[str, ManagedNode] | None = None) -> float:
        """Sum up the nodes whose prices are known: these, or else those of now."""
        pools, own = self.setup.pools, self.nodes if nodes is None else nodes
        return round(sum(pools[each.pool].table.price_of(*each.offering) or 0.0 for each in own.values()), 6)

    def _launch(self, claim: Claim) -> str:
        world, pool = self._world, claim.pool
        pick = pick_offering(claim, world.choices)
        node = node_for(claim, pick, self._name(pool.name), world.choices)
        managed = self.nodes[node.name] = launched(node, pool.written, world.clock.now)
        self.guessed |= pick.guessed
        if late := late_on(node, world.cloud.late_in(pool.name)):
            self.late[node.name] = late
        launch = Launch(node.name, pool.name, *managed.offering, float(pool.table.prices[pick.row, pick.market]))
        self.launches.append(launch)
        workloads = self.launched_for[node.name] = list(dict.fromkeys(map(world.owners.workload_of, claim.pods)))
        world.record(
            "NodeClaimed", pool.written.ref, node.name, launch=launch, pods=len(claim.pods), workloads=workloads
        )
        return node.name

    def _name(self, pool: str) -> str:
        while True:
            self._numbers[pool] += 1
            name = f"{pool[:50]}-new-{self._numbers[pool]}"
            if name not in self._world.state.nodes.row_of and name not in self._world.changed_nodes:
                return name

    def _arrive(self, names: tuple[str, ...]) -> None:
        """They are all of one pool. An instance in a zone that has gone down since never registers."""
        world, nodes, pool = self._world, [], ""
        for each in filter(None, map(self.nodes.get, names)):
            if each.expected is None or each.expected.zone in world.cloud.down_zones:
                del self.nodes[each.name]
                continue
            late, pool = self.late.get(each.name, []), each.pool
            nodes.append(registered_at(unsettled(each.expected, late), world.clock.now))
            for delay in dict.fromkeys(one.delay for one in late):
                world.clock.after(delay, Lane.KUBELET, self._settle, (each.name, delay))
            self._initialise_if_settled(each.name)
        if nodes:
            world.register_nodes(nodes, self._model_for(pool))
            world.sync_daemon_sets()
        self._changed()

    def _settle(self, due: tuple[str, float]) -> None:
        world, (name, delay) = self._world, due
        settling = [each for each in self.late[name] if each.delay == delay]
        self.late[name] = [each for each in self.late[name] if each.delay != delay]
        if name in self.nodes:
            for each in settling:
                world.record("NodeSettled", f"Node/{name}", name, what=each.kind, key=each.key, seconds=delay)
            self._initialise_if_settled(name)
            world.update_nodes([settled(world.state.nodes[name], settling)])

    def _initialise_if_settled(self, name: str) -> None:
        """Karpenter waits for resources and for the startup taints that the pool declares, and for nothing else."""
        world, node = self._world, self.nodes[name]
        pool = world.state.inventory.get(NodePool, node.pool)
        declared = {(each.key, each.effect) for each in pool.spec.template.spec.startup_taints} if pool else set()
        late = self.late.get(name, ())
        if node.expected and not any(each.kind == "resource" or (each.key, each.effect) in declared for each in late):
            self.update(name, expected=None, quiet_since=world.clock.now)

    def _finish_starting(self, name: str) -> None:
        world, node = self._world, self.nodes.get(name)
        if node and node.expected and name not in world.lifecycle.lost:
            self.update(name, expected=None, quiet_since=world.clock.now)
            present = world.state.nodes[name]
            starting = set(world.start.state.nodes[name].spec.taints) - set(node.expected.spec.taints)
            spec = replace(present.spec, taints=tuple(each for each in present.spec.taints if each not in starting))
            world.update_nodes([replace(present, spec=spec, status=node.expected.status)])
            if name in world.dead:
                world.lifecycle.recover([name])

    def _model_for(self, pool: str) -> str:
        """Name a node whose drivers and static pods a new one gets too: one of the pool, or else of any pool."""
        start = self._world.start

        def find() -> str:
            models = [each for each in nodes_at(start).values() if each.initialised]
            models.sort(key=lambda each: (start.state.inventory.get(CSINode, each.name) is None, each.pool != pool))
            return models[0].name if models else ""

        return start.memo.once((SAVED_NODES, pool), find)
