"""How many more replicas of a workload fit: its controller makes them and the scheduler places them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from operator import attrgetter

from podplan.cluster.attachments import attached_elsewhere
from podplan.cluster.choices import Choices
from podplan.cluster.live_pod import LivePod
from podplan.diagnosis.capacity.limits import Limit, limits_in, limits_of_scaling, what_refuses
from podplan.diagnosis.capacity.ties import fewest_placed, order_matters
from podplan.diagnosis.capacity.trying import Caveats, may_scale, on_todays_nodes, with_scaling, without_preemption
from podplan.objects.errors import InputError
from podplan.objects.phrases import named
from podplan.objects.refs import parse_ref
from podplan.objects.validation import MOST_REPLICAS
from podplan.simulation.addons.cluster_autoscaler.addon import autoscaler_of
from podplan.simulation.addons.horizontal.scaler import Scaler, scalers_of
from podplan.simulation.controllers.registry import controller_class
from podplan.simulation.engine.chance import Adversary, Sampler
from podplan.simulation.engine.start import Start
from podplan.simulation.exploring.explorer import Effort
from podplan.simulation.judging.outcome import Outcome
from podplan.simulation.operations.apply import Apply
from podplan.simulation.operations.base import WorkloadOperation, find_ref
from podplan.simulation.operations.workloads import SupposeReplicas
from podplan.simulation.rehearsal import Rehearsal
from podplan.simulation.symptoms import ApplyRefused
from podplan.simulation.world import World

# How many replicas are added, step by step. Pods with names of their own cost far more, and stop sooner.
_STEPS, _STEPS_WITH_NAMES = (8, 32, 128, 512, 2000, 10_000), (8, 32, 128, 500)
# How many replicas beyond those that fit today's nodes are put to the autoscalers.
_MOST_SCALED, _MOST_SCALED_WITH_NAMES = 500, 100
# The work that each series of runs may take: about half a second.
_WORK, _MOST_RUNS, _MOST_RUNS_WITH_SCALING = 12_000, 40, 10


@dataclass
class Room:
    """How many replicas fit beyond today's."""

    more: int
    # Empty if podplan stopped counting first.
    limits: list[Limit]
    # Whether no tie can make it fewer. If not, it is the least of `runs` runs.
    exact: bool = False
    runs: int = 1
    # For a room that needs new nodes: how many, and how long until the last pod has one.
    nodes_added: int = 0
    seconds: float | None = None


@dataclass
class Growth:
    workload: str
    replicas: int
    # Today's replicas that have no place.
    missing: int
    now: Room
    scaled: Room
    scaler: Scaler | None


class _Grow(SupposeReplicas, kw_only=True):
    """Scale only if every replica so far has its place."""

    def start(self, world: World) -> None:
        if len(_placed(self.workload, world)) >= world.owners.replicas_of(self.workload):
            super().start(world)


@dataclass
class _Run:
    world: World
    outcome: Outcome
    placed: list[LivePod]
    # The replicas that those pods stand for.
    replicas: int


def growth_of(
    target: str, namespace: str, start: Start, apply: Apply | None, effort: Effort, caveats: Caveats
) -> Growth:
    """Raises InputError unless `target` is a workload with replicas, once the manifests are applied."""
    first = (apply,) if apply else ()
    strict = without_preemption(start)
    before = on_todays_nodes(strict, *first).run(Choices())
    workload = _scalable(target, namespace, before)
    today, alike = before.owners.replicas_of(workload), controller_class(workload).interchangeable_pods
    counts = [min(MOST_REPLICAS, today + more) for more in (_STEPS if alike else _STEPS_WITH_NAMES)]
    rehearsal = on_todays_nodes(strict, *first, *(_Grow(workload=workload, replicas=count) for count in counts))
    now = scaled = _room_now(workload, today, rehearsal, effort, caveats)
    if now.limits and may_scale(start):
        peak = min(MOST_REPLICAS, today + now.more + (_MOST_SCALED if alike else _MOST_SCALED_WITH_NAMES))
        grow = SupposeReplicas(workload=workload, replicas=peak)
        scaling = with_scaling(start if _has_expendable_pods(start) else strict, *first, grow)
        scaled = _room_with_scaling(workload, today, scaling, effort, caveats)
        if not scaled.nodes_added or scaled.more < now.more:
            scaled = replace(now, limits=scaled.limits)
    missing = max(0, today - len(_placed(workload, before)))
    return Growth(workload, today, missing, now, scaled, scalers_of(before.state).get(workload))


def _scalable(target: str, namespace: str, world: World) -> str:
    for symptom in world.symptoms:
        if isinstance(symptom, ApplyRefused) and parse_ref(symptom.subject).name == parse_ref(target).name:
            raise InputError(f"the API server refuses {symptom.subject}: {symptom.problem}")
    ref = find_ref(target, namespace, dict.fromkeys([*world.owners.controllers, *world.owners.workloads()]))
    # Its owner would undo a change to a ReplicaSet.
    ref = world.owners.parents.get(ref, ref)
    if ref in world.owners.bare or not WorkloadOperation(workload=ref).controller(world).scalable:
        raise InputError(f"{named(ref)} has no replicas to add; name a Deployment, StatefulSet, ReplicaSet or Rollout")
    return ref


def _room_now(workload: str, today: int, rehearsal: Rehearsal, effort: Effort, caveats: Caveats) -> Room:
    runs = _runs(workload, rehearsal, effort, _MOST_RUNS, caveats)
    worst, setup = next(runs), rehearsal.start.setup
    state, owners = worst.world.state, worst.world.owners
    changed = filter(None, map(state.pods.__getitem__, worst.world.changed_pods))
    others_move = any(pod.node and owners.workload_of(pod) != workload for pod in changed)
    new = {pod.template for pod in owners.pods_of(workload, state) if not pod.found}
    has_names = not controller_class(workload).interchangeable_pods
    is_one_kind = (has_names or len(new) <= 1) and not _replaces_pods(workload, worst.world)
    varies = any(order_matters(each, setup, state) for each in new)
    room = Room(0, [], exact=is_one_kind and not others_move and not varies)
    for run in () if room.exact else runs:
        worst, room.runs = min(worst, run, key=attrgetter("replicas")), room.runs + 1
    room.more, room.limits = worst.replicas - today, limits_in(worst.world, workload, worst.placed)
    added = [pod for pod in worst.placed if pod.id in worst.world.changed_pods]
    # A claim that a run has bound cannot be put back, so pods with volumes are only sampled.
    if varies and added and not any(each.pvc_names for each in new):
        fewest = fewest_placed([pod.template for pod in added], setup, worst.world.state.without(_new(workload, worst)))
        room.exact = fewest.exhaustive and is_one_kind and not others_move
        if fewest.dead_end:
            room.more -= len(added) - fewest.placed
            room.limits = what_refuses(LivePod("", added[fewest.placed].template, {}, 0.0), setup, fewest.dead_end)
    room.more = max(0, room.more)
    return room


def _room_with_scaling(workload: str, today: int, rehearsal: Rehearsal, effort: Effort, caveats: Caveats) -> Room:
    runs = list(_runs(workload, rehearsal, effort, _MOST_RUNS_WITH_SCALING, caveats))
    worst = min(runs, key=attrgetter("replicas"))
    world = worst.world
    asked = max(each.at for each in world.timeline if each.event == "Scaled" and each.subject == workload)
    last = max((pod.started or 0.0 for pod in worst.placed if not pod.found), default=0.0) - world.start.now
    nodes = {pod.node for pod in worst.placed} - world.start.state.nodes.row_of.keys()
    limits = limits_of_scaling(rehearsal, world, workload) or limits_in(world, workload, worst.placed)
    return Room(max(0, worst.replicas - today), limits, False, len(runs), len(nodes), round(max(0.0, last - asked), 1))


def _runs(workload: str, rehearsal: Rehearsal, effort: Effort, most: int, caveats: Caveats) -> Iterator[_Run]:
    """Yield sampled runs, of which the second is hostile, for as long as they can be afforded."""
    spent = 0
    for number in range(effort.runs or most):
        choices = (Adversary if number == 1 else Sampler)(effort.seed, number)
        world = rehearsal.run(choices)
        outcome, placed = rehearsal.outcome(world, choices.token), _placed(workload, world)
        caveats.add(outcome)
        # In mid-rollout some of the pods are a surge, and no replicas.
        wanted = world.owners.replicas_of(workload)
        made = sum(not pod.terminating for pod in world.owners.pods_of(workload, world.state))
        yield _Run(world, outcome, placed, len(placed) * wanted // max(wanted, made, 1))
        spent += outcome.work
        if not choices.picks or (not effort.runs and spent + outcome.work > _WORK):
            return


def _placed(workload: str, world: World) -> list[LivePod]:
    """List the workload's pods, oldest first, up to one that has no node, cannot start there or displaces work."""
    cutoff = _expendable_below(world.start)
    harsh = {
        pod.id for pod, each in world.queue.preemptions if any(v.template.priority >= cutoff for v in each.victims)
    }
    placed = []
    for pod in sorted(world.owners.pods_of(workload, world.state), key=attrgetter("id")):
        if pod.terminating:
            continue
        if not pod.node or pod.id in harsh or attached_elsewhere(pod, world.state):
            break
        placed.append(pod)
    return placed


def _new(workload: str, run: _Run) -> list[LivePod]:
    return [pod for pod in run.world.owners.pods_of(workload, run.world.state) if pod.id in run.world.changed_pods]


def _replaces_pods(workload: str, world: World) -> bool:
    return any(world.state.pods[pod.id] is None for pod in world.start.owners.pods_of(workload, world.start.state))


def _has_expendable_pods(start: Start) -> bool:
    """cluster-autoscaler adds no node for a pod that could preempt these, so preemption has to stay on."""
    return start.state.lowest_priority < _expendable_below(start)


def _expendable_below(start: Start) -> float:
    setup = autoscaler_of(start.facts)
    return setup.settings.expendable_pods_priority_cutoff if setup else float("-inf")
