"""What `check` puts a cluster through."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec.structs import replace

from podplan.diagnosis.checking.folding import group_equivalent_nodes
from podplan.objects.karpenter import NODE_POOL
from podplan.objects.kinds import COMPLETE_KINDS, KINDS
from podplan.objects.meta import Kinds
from podplan.objects.node import Node
from podplan.objects.refs import parse_ref
from podplan.objects.scalers import HorizontalPodAutoscaler
from podplan.simulation.addons.horizontal.scaler import Scaler, scalers_of
from podplan.simulation.addons.horizontal.steps import ScaleToPeak
from podplan.simulation.addons.registry import adds_nodes, find_addons
from podplan.simulation.controllers.registry import controller_class
from podplan.simulation.controllers.workload import WorkloadController
from podplan.simulation.engine.start import Start
from podplan.simulation.operations.base import Operation
from podplan.simulation.operations.drain import AS_PROVIDERS_DO
from podplan.simulation.operations.nodes import Fail
from podplan.simulation.operations.scaling import Expire
from podplan.simulation.operations.workloads import NextRevision, SupposeReplicas
from podplan.simulation.rehearsal import Rehearsal, Step

TrialKind = Literal[
    "now", "apply", "drain", "forced-drain", "rollout", "run", "scale-out", "scale-in", "node-loss", "zone-loss",
    "consolidation", "expiry",
]  # fmt: skip
LOSSES = ("node-loss", "zone-loss")
OF_A_WORKLOAD = ("rollout", "run", "scale-out", "scale-in")
OF_KARPENTER = ("consolidation", "expiry")

CONTROL_PLANE = ("node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master")
# How far above its minimum a workload is taken, so that there is something to scale in.
_MOST_SCALED_OUT = 30
# How many replicas are added on the way to a maximum, which is often set far beyond any real load.
_MOST_ADDED = 100


class Trial(NamedTuple):
    kind: TrialKind
    # A node, a zone, a pool or a workload.
    target: str = ""
    operations: tuple[Operation, ...] = ()
    # The other nodes for which this trial stands.
    alike: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.names[0]

    @property
    def names(self) -> list[str]:
        return [f"{self.kind}:{target}" if target else self.kind for target in (self.target, *self.alike)]

    def rehearsal(self, start: Start) -> Rehearsal:
        return Rehearsal(start, tuple(map(Step, self.operations)), own_trials=self.kind == "now")

    def nodes(self, start: Start) -> list[str]:
        """List the nodes that the trial takes away."""
        if self.kind == "zone-loss":
            return [node.name for node in start.state.nodes.objects if node.zone == self.target]
        if self.kind in OF_KARPENTER:
            named = [name for each in self.operations if isinstance(each, Expire) for name in each.nodes]
            return named or [node.name for node in start.state.nodes.objects if NODE_POOL in node.metadata.labels]
        return [] if self.kind in OF_A_WORKLOAD else [self.target]


def trials_for(start: Start) -> list[Trial]:
    """List the trials, planned operations before failures. Findings of equal weight are ranked in this order."""
    classes = group_equivalent_nodes(start)
    return [
        *_drains(start, classes),
        *_rollouts(start),
        *_runs(start),
        *_scale_ins(start),
        *_own_trials(start),
        *_node_losses(start, classes),
        *_zone_losses(start),
        *_scale_outs(start),
    ]


def kinds_needed(start: Start) -> Kinds:
    """Return the kinds that the input must list, or some rollouts and scale-ins are never tried."""
    rolled = [workload for workload in start.owners.workloads() if controller_class(workload).restartable]
    kinds: Kinds = {KINDS[kind].type for kind in COMPLETE_KINDS & {parse_ref(each).qualified_kind for each in rolled}}
    if any(controller_class(workload).has_scale for workload in rolled):
        kinds.add(HorizontalPodAutoscaler)
    return kinds


def working_nodes(start: Start) -> list[Node]:
    """List the nodes that are up and meant for workloads."""
    return [
        node
        for node in start.state.nodes.objects
        if node.ready
        and not any(each.key in CONTROL_PLANE and each.effect == "NoSchedule" for each in node.spec.taints)
    ]


def _only_node(start: Start) -> list[str]:
    """List the cluster's one node, if it has no other. Nobody needs to be told what happens without it."""
    working = working_nodes(start) or start.state.nodes.objects
    return [working[0].name] if len(working) == 1 else []


def _drains(start: Start, classes: list[list[str]]) -> Iterator[Trial]:
    spared = [] if adds_nodes(start) else _only_node(start)
    for node, *alike in classes:
        if node not in spared:
            drain = replace(AS_PROVIDERS_DO, nodes=(node,))
            yield Trial("drain", node, (drain,), tuple(alike))
            # A refusal would hide what the drain does to the node's other pods.
            if any(not pod.owner and not pod.is_mirror for pod in start.state.pods_on(node)):
                yield Trial("forced-drain", node, (replace(drain, force=True),), tuple(alike))


def _own_trials(start: Start) -> Iterator[Trial]:
    for addon in find_addons(start):
        for kind, target, operation in addon.trials(start):
            yield Trial(kind, target, (operation,))


def _node_losses(start: Start, classes: list[list[str]]) -> Iterator[Trial]:
    spared = {*_only_node(start), *start.dead}
    for node, *alike in classes:
        if node not in spared:
            loss = Fail(nodes=(node,), deleted=start.state.nodes[node].goes_with_its_instance)
            yield Trial("node-loss", node, (loss,), tuple(alike))


def _zone_losses(start: Start) -> Iterator[Trial]:
    zones = {node.zone for node in working_nodes(start)}
    if len(zones) > 1:
        for zone in sorted(zones - {""}):
            yield Trial("zone-loss", zone, (Fail(zone=zone),))


def _running(start: Start) -> dict[str, WorkloadController]:
    """Return the top-level workloads with ready pods. Any other would only show again that it is not ready."""
    return {
        ref: controller
        for ref, controller in start.owners.controllers.items()
        if isinstance(controller, WorkloadController) and ref not in start.owners.parents
        if start.replica_counts(ref).ready and not controller.never_ready
    }


def _rollouts(start: Start) -> Iterator[Trial]:
    for ref, controller in _running(start).items():
        if controller.rolls_on_change:
            yield Trial("rollout", ref, (NextRevision(workload=ref),))


def _scaled(start: Start) -> Iterator[tuple[str, int, Scaler]]:
    """Yield each running workload whose replicas follow the load, with the count that it has and its scaler."""
    running = _running(start)
    for ref, scaler in scalers_of(start.state).items():
        if ref in running and running[ref].scalable and not scaler.paused:
            yield ref, scaler.bounded(running[ref].replicas), scaler


def _scale_outs(start: Start) -> Iterator[Trial]:
    for ref, replicas, scaler in _scaled(start):
        if replicas < scaler.maximum:
            peak = min(scaler.maximum, replicas + _MOST_ADDED)
            yield Trial("scale-out", ref, (ScaleToPeak(workload=ref, replicas=peak),))


def _runs(start: Start) -> Iterator[Trial]:
    for ref in start.owners.scheduled:
        if start.owners.controllers[ref].labels_to_come() is not None and not start.owners.pods_of(ref, start.state):
            yield Trial("run", ref, (NextRevision(workload=ref),))


def _scale_ins(start: Start) -> Iterator[Trial]:
    for ref, replicas, scaler in _scaled(start):
        scale_in = SupposeReplicas(workload=ref, replicas=scaler.minimum)
        if replicas > scaler.minimum:
            yield Trial("scale-in", ref, (scale_in,))
        elif scaler.maximum > scaler.minimum > 1:
            peak = min(scaler.maximum, scaler.minimum + _MOST_SCALED_OUT)
            yield Trial("scale-in", ref, (SupposeReplicas(workload=ref, replicas=peak), scale_in))
