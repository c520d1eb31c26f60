"""Looks for outcomes that sampling missed, by trying the other side of each tie and each race."""

from collections import Counter, deque
from collections.abc import Hashable, Iterable, Iterator

from podplan.cluster.live_pod import pod_equivalence_key
from podplan.cluster.node_table import NodeTable
from podplan.objects import labels
from podplan.objects.devices import DeviceTaintRule, ResourceSlice
from podplan.objects.node import Node
from podplan.objects.pod import Pod, PodSpec, node_selector_terms
from podplan.objects.storage import CSINode, PersistentVolume
from podplan.objects.workloads import Workload
from podplan.simulation.addons.registry import adds_nodes
from podplan.simulation.controllers.workload import WorkloadController
from podplan.simulation.engine.chance import Adversary, Script
from podplan.simulation.exploring.starving import easiest_to_starve
from podplan.simulation.judging.outcome import GroupBy, Outcome, work_of
from podplan.simulation.operations.apply import Apply
from podplan.simulation.operations.drain import Drain
from podplan.simulation.operations.workloads import Restart, Scale
from podplan.simulation.rehearsal import Rehearsal
from podplan.simulation.symptoms import Symptom
from podplan.simulation.world import World

# Comparing states costs more than it saves once a run has touched this many pods, or the cluster holds this many.
_MOST_TOUCHED = 60
_MOST_PODS_FOLDED = 1000
# The share of the budget that enumeration gets. If it cannot finish, hostile random runs get the rest.
_ENUMERATION_SHARE = 0.75
# With this many times more single departures than it can afford, enumeration would vary only a run's first moments.
# A hostile run varies every choice at once, so these get this share of the work and enumeration gets no more.
_HOPELESS, _HOSTILE_SHARE = 8, 0.5
# A search that may give up does so once this many hostile runs in a row have shown no new symptom.
_PATIENCE = 10


class Search:
    def __init__(self, rehearsal: Rehearsal, group_by: GroupBy, states: int, work: float) -> None:
        """It stops at `states` runs or at `work`, whichever comes first. Given a limit on work, it may stop sooner."""
        self._rehearsal = rehearsal
        self._fold_nodes = group_by == "consequence" and _nodes_interchangeable(rehearsal)
        self.states, self._work = states, work
        self._seen: set[Hashable] = set()
        self._spent = 0
        self.tried = 0
        self.exhaustive = False
        # The end of the latest run.
        self.world: World | None = None

    def outcomes(self, known: Iterable[Symptom] | None = None) -> Iterator[Outcome]:
        """Given the symptoms that are `known`, it looks only for others, and gives up when it finds none."""
        # Breadth first, so that runs with few departures from the most harmful course come early.
        frontier: deque[tuple[list[int], int, int | None]] = deque([([], 0, None)])
        complete, share = True, 1.0
        first: World | None = None
        while frontier and self._within(_ENUMERATION_SHARE, _ENUMERATION_SHARE):
            trail, position, option = frontier.popleft()
            script = Script(trail[:position] + ([] if option is None else [option]), fold_nodes=self._fold_nodes)
            if outcome := self._follow(script):
                yield outcome
            first = first or self.world
            complete &= script.enumerable
            if len(frontier) < self.states:
                frontier.extend((script.trail, place, other) for place, others in script.untried for other in others)
            else:
                complete &= not any(others for _, others in script.untried)
            if self.tried == 1 and self._is_hopeless(len(frontier), may_give_up=known is not None):
                share = _HOSTILE_SHARE
                break
        self.exhaustive = complete and not frontier
        hostile, fruitless = self._hostile_choices(first), 0
        seen = {(each.key, each.severity) for each in known or ()}
        while not self.exhaustive and self._within(share, 1) and (known is None or fruitless < _PATIENCE):
            world = self._rehearsal.run(choices := next(hostile))
            self._charge(world)
            yield (outcome := self._rehearsal.outcome(world, choices.token))
            shown = {(each.key, each.severity) for each in outcome.symptoms if each.severity != "info"}
            fruitless = fruitless + 1 if shown <= seen else 0
            seen |= shown

    def _hostile_choices(self, first: World | None) -> Iterator[Adversary | Script]:
        """Random runs that pile pods up, at first in turns with runs that each starve one controller."""
        yield Adversary(0, self.tried)
        for starved in easiest_to_starve(first) if first else ():
            yield Script([], starved=starved)
            yield Adversary(0, self.tried)
        while True:
            yield Adversary(0, self.tried)

    def _is_hopeless(self, departures: int, *, may_give_up: bool) -> bool:
        """Whether the first run has left too many choices untried for enumeration to be worth going on with."""
        affordable = self._work / self._spent
        return departures > (min(self.states, affordable) if may_give_up else _HOPELESS * affordable)

    def _within(self, share_of_work: float, share_of_states: float) -> bool:
        return self.tried < self.states * share_of_states and self._spent < self._work * share_of_work

    def _charge(self, world: World) -> None:
        self.tried, self.world = self.tried + 1, world
        self._spent += work_of(world) + self._rehearsal.judging_work

    def _follow(self, script: Script) -> Outcome | None:
        """None if the run reaches a state that an earlier one has been through."""
        # Between so few runs, comparing states cannot pay.
        checked_at, merged, may_merge = len(script.trail) - 1, False, self.states > 2

        def seen_before(world: World) -> bool:
            nonlocal checked_at, merged
            if may_merge and script.position > checked_at and len(world.changed_pods) <= _MOST_TOUCHED:
                checked_at, state = script.position, _fingerprint(world)
                merged = state in self._seen
                self._seen.add(state)
            return merged

        world = self._rehearsal.run(script, abandon=seen_before)
        self._charge(world)
        return None if merged else self._rehearsal.outcome(world, script.token)


def _nodes_interchangeable(rehearsal: Rehearsal) -> bool:
    """Whether nothing that is yet to come in a run can tell two like nodes apart."""
    operations = [step.operation for step in rehearsal.steps]
    blind = all(isinstance(each, Apply | Scale | Restart) for each in operations)
    small = len(rehearsal.start.state.pods) <= _MOST_PODS_FOLDED
    if not small or not (blind or (len(operations) == 1 and isinstance(operations[0], Drain))):
        return False
    # A node's key covers neither its group nor what pods and volumes that do not exist yet will say of it.
    applied = rehearsal.applied
    naming_nodes = Node | CSINode | PersistentVolume | ResourceSlice | DeviceTaintRule
    if adds_nodes(rehearsal.start) or any(isinstance(obj, naming_nodes) for obj in applied):
        return False
    controllers = rehearsal.start.owners.controllers.values()
    objects = [*applied, *(each.workload for each in controllers if isinstance(each, WorkloadController))]
    specs = [obj.spec.template.spec for obj in objects if isinstance(obj, Workload)]
    return not any(map(_names_a_node, [*specs, *(obj.spec for obj in applied if isinstance(obj, Pod))]))


def _names_a_node(spec: PodSpec) -> bool:
    terms = node_selector_terms(spec)
    keys = {*spec.node_selector, *(each.key for term in terms for each in term.match_expressions)}
    return bool(spec.node_name) or labels.HOSTNAME in keys or any(term.match_fields for term in terms)


def _fingerprint(world: World) -> Hashable:
    """Equal for two runs that differ only in which of some like pods is which."""
    state, found_count = world.state, len(world.start.state.pods)
    pods = Counter(
        (pod_equivalence_key(pod), pod.node, pod_id if pod_id < found_count else None)
        if (pod := state.pods[pod_id])
        else None
        for pod_id in world.changed_pods
    )
    gone = frozenset(pod_id for pod_id in world.changed_pods if pod_id < found_count and state.pods[pod_id] is None)
    nodes = tuple(_node_fingerprint(name, state.nodes) for name in sorted(world.changed_nodes))
    tasks = Counter((when, world.task_equivalence_key(task)) for when, task in world.clock.agenda())
    shared = world.start.owners.controllers
    controllers = frozenset(
        (ref, mark)
        for ref, each in world.owners.own.items()
        if (mark := each.fingerprint()) != (shared[ref].fingerprint() if ref in shared else None)
    )
    # Volumes that a run provisions are not compared, so such a run is like no other.
    volumes = [each.inventory.objects.get("PersistentVolume") for each in (state, world.start.state)]
    storage = None if volumes[0] is volumes[1] else object()
    components = (world.queue, world.availability, world.evictions, world.lifecycle)
    marks = tuple(each.fingerprint() for group in (components, world.retired, world.actors) for each in group)
    return world.clock.now, frozenset(pods.items()), gone, nodes, frozenset(tasks.items()), controllers, marks, storage


def _node_fingerprint(name: str, nodes: NodeTable) -> Hashable:
    if name not in nodes.row_of:
        return name
    return name, nodes[name].spec.taints, nodes[name].ready, tuple(nodes[name].metadata.labels.items())
