"""An Argo Rollout takes its ReplicaSets through its stages, and stops at a pause that only a promotion ends.

Upstream: argoproj/argo-rollouts, rollout/canary.go, bluegreen.go, restart.go and templateref.go.
"""

from collections.abc import Hashable
from typing import Self, cast

from msgspec import convert
from msgspec.structs import replace

from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.objects import labels
from podplan.objects.affinity import PREFERRED, REQUIRED, Affinity
from podplan.objects.caveats import Unknown
from podplan.objects.origin import FieldPath
from podplan.objects.pod import PodTemplateSpec
from podplan.objects.refs import parse_ref
from podplan.objects.rollout import RevisionAntiAffinity, Rollout
from podplan.objects.times import parse_time
from podplan.objects.workloads import ReplicaSet, Workload, scaled
from podplan.simulation.clock import Lane
from podplan.simulation.controllers.base import ControllerContext, OwnerTree
from podplan.simulation.controllers.blueprint import Blueprint
from podplan.simulation.controllers.deployment import DeploymentController, surge_and_unavailable
from podplan.simulation.controllers.replica_set import ReplicaSetController
from podplan.simulation.controllers.rollout_stages import Stage, stages_of
from podplan.simulation.controllers.workload import RolloutLimits, WorkloadController

_EVICTION_RETRY = 30.0


class RolloutController(DeploymentController):
    revision_label = labels.ROLLOUT_HASH
    scale_covers_its_sets = False
    can_recreate = False
    pauses = True

    def __init__(self, workload: Workload, blueprint: Blueprint) -> None:
        super().__init__(workload, blueprint)
        # The ReplicaSet that was last promoted; "" before the first.
        self._stable = ""
        self._step = 0
        # It has come to rest at a pause, or has been aborted.
        self._held = self._aborted = False
        # Someone promotes it at each pause.
        self._promoted = False
        # The ids of the pods that a restart has yet to evict; None until those of `restartAt` are looked up.
        self._stale: frozenset[int] | None = frozenset()
        self._lender_generation = 0

    @classmethod
    def restart_words(cls, ref: str) -> list[str]:
        parts = parse_ref(ref)
        return [
            "kubectl",
            "argo",
            "rollouts",
            "restart",
            parts.name,
            *(["-n", parts.namespace] if parts.namespace else []),
        ]

    @classmethod
    def restore(cls, workload: Workload, pods: list[LivePod], owners: OwnerTree) -> Self:
        lender = _lender(workload, owners)
        controller = super().restore(_borrowing(workload, lender.workload) if lender else workload, pods, owners)
        rollout = controller._rollout
        if rollout.spec.restart_at not in (None, rollout.status.restarted_at):
            controller._stale = None
        return controller

    @property
    def _rollout(self) -> Rollout:
        return cast("Rollout", self.workload)

    @property
    def awaits_evictions(self) -> bool:
        return bool(self._stale)

    def has_pending_work(self, state: ClusterState, owners: OwnerTree) -> bool:
        if self._stale is None or self._aborted:
            return True
        return not self._held and super().has_pending_work(state, owners)

    def rollout_limits(self) -> RolloutLimits:
        rollout = self._rollout
        path = ("spec", "strategy", "blueGreen" if rollout.spec.strategy.blue_green else "canary")
        if rollout.keeps_stable_pods:
            return RolloutLimits(self.replicas, 0, path, None, adjustable=False)
        return RolloutLimits(*surge_and_unavailable(rollout, rollout.canary), path, rollout.canary.max_unavailable)

    def update(self, world: ControllerContext, workload: Workload, *, new_template: bool) -> None:
        live = self._rollout
        if workload.template_holder != workload.ref and not workload.spec.template.spec.containers:
            workload = _borrowing(workload, live)
        if workload is live and not self.newest and (sets := self._sets(world.owners)):
            # The input had its ReplicaSets, but not the Rollout.
            self._stable = self._stable or max(sets, key=lambda each: each.replicas).ref
        super().update(world, workload, new_template=new_template)
        if new_template:
            self._step, self._held, self._aborted, self._promoted = 0, False, False, False
        if self._rollout.spec.restart_at not in (None, live.spec.restart_at):
            self._stale = None
            self.generation += 1

    def next_revision(self, world: ControllerContext) -> None:
        super().next_revision(world)
        self.promote(world)

    def promote(self, world: ControllerContext) -> None:
        self._promoted, self._held = True, False
        world.wake(self.ref)

    @property
    def restart_field(self) -> FieldPath:
        return "spec", "restartAt"

    def restart(self, world: ControllerContext) -> None:
        self._stale = frozenset(pod.id for pod in self._pods(world))
        self.generation += 1
        world.allow_downtime(self.ref, not self.replicas)
        world.wake(self.ref)

    def sync(self, world: ControllerContext) -> None:
        if not self._follow_lender(world):
            return
        frozen = self.workload.spec.paused and self.sized_for[0] == self.replicas
        at_rest = frozen or self._progress(world)
        self.sized_for = (self.replicas, self.replicas)
        self._evict_stale(world)
        self._scale_lender_down(world)
        if at_rest and not self._stale:
            world.waiting.discard(self.ref)
        else:
            world.waiting.add(self.ref)

    def rollout(self, world: ControllerContext) -> tuple[int, int] | None:
        if self._stale:
            return max(0, self.replicas - len(self._stale)), self.replicas
        return None if self._held or self._aborted else super().rollout(world)

    def fingerprint(self) -> Hashable:
        progress = self._stable, self._step, self._held, self._aborted, self._promoted
        return super().fingerprint(), progress, self._stale, self._lender_generation

    def _adopt(self, sets: list[ReplicaSetController]) -> None:
        """Learn from the status which set is the stable one, and how far the current one has come."""
        status = self._rollout.status
        by_hash = {_hash_of(each): each for each in sets}
        if not self.workload.spec.template.spec.containers:
            # The input lacks the Deployment that lends the template, so the current set's stands in for it.
            self.workload = _borrowing(self.workload, by_hash.get(status.current_pod_hash, sets[-1]).workload)
        super()._adopt(sets)
        if status.current_pod_hash:
            current = by_hash.get(status.current_pod_hash)
            self.newest, self.never_ready = (current.ref, current.never_ready) if current else ("", False)
        stable = by_hash.get(status.stable_hash) if status.current_pod_hash else sets[0]
        self._stable = stable.ref if stable else ""
        if self._stable != self.newest:
            self._held, self._aborted = bool(status.pause_conditions), status.abort
            switching = status.blue_green.scale_up_preview_check_point or (
                status.blue_green.active_selector == status.current_pod_hash != ""
            )
            last = len(self._stages()) - 1
            self._step = last if status.promote_full or switching else min(max(status.current_step_index, 0), last)

    def _stages(self) -> list[Stage]:
        return stages_of(self._rollout, self.rollout_limits().max_surge)

    def _progress(self, world: ControllerContext) -> bool:
        """Move towards the current stage, and from there to the next. Return whether nothing is left to do."""
        new = self._new_set(world)
        stepping = self._stable not in ("", new.ref)
        stages = self._stages() if stepping else [Stage(self.replicas, 0)]
        step = min(self._step, len(stages) - 1)
        stage = Stage(0, self.replicas) if stepping and self._aborted else stages[step]
        wanted = {self._stable: stage.stable} | {new.ref: stage.new}
        if not self._resize(world, wanted):
            return False
        if self._held or self._aborted or self.workload.spec.paused or self._stable == new.ref:
            return True
        last = step == len(stages) - 1
        needs_stable = not (last or self._rollout.spec.strategy.blue_green or self._rollout.canary.dynamic_stable_scale)
        awaited = self._sets(world.owners) if needs_stable else [new]
        if any(self._available(each, world) < each.replicas for each in awaited):
            return False
        if stage.waits and not self._promoted:
            world.note_assumption(f"{self.ref} stays at its pause: the steps after a promotion are not rehearsed.")
            self._held = True
            return True
        if last:
            self._stable, self._step = new.ref, 0
        else:
            world.note_assumption("A Rollout's timed pauses and delays take no time, and its analyses succeed.")
            self._step = step + 1
        world.wake(self.ref)
        return False

    def _resize(self, world: ControllerContext, wanted: dict[str, int]) -> bool:
        """Bring the sets as near to these sizes as the strategy allows now. Return whether all are there."""
        limits = self.rollout_limits()
        # Leftovers of earlier revisions go first, and the stable set grows first.
        sets = sorted(self._sets(world.owners), key=lambda each: (each.ref in wanted, each.ref == self.newest))
        sizes = [each.replicas for each in sets]
        room = self.replicas + limits.max_surge - sum(sizes) if limits.adjustable else sum(wanted.values())
        for each in sets:
            step = max(0, min(room, wanted.get(each.ref, 0) - each.replicas))
            each.resize(world, each.replicas + step)
            room -= step
        for each in sets:
            if (size := wanted.get(each.ref, 0)) >= each.replicas:
                continue
            others = [(other, self._available(other, world)) for other in sets if other is not each]
            if limits.adjustable:
                least = self.replicas - limits.max_unavailable - sum(available for _, available in others)
                each.resize(world, min(each.replicas, max(size, least)))
            elif each.ref != self._stable or all(available >= wanted.get(other.ref, 0) for other, available in others):
                each.resize(world, size)
        if sizes != [each.replicas for each in sets]:
            world.wake(self.ref)
        return all(each.replicas == wanted.get(each.ref, 0) for each in sets)

    def _template_of_new_set(self, world: ControllerContext) -> PodTemplateSpec:
        template, strategy = self.workload.spec.template, self._rollout.spec.strategy
        rule = (strategy.blue_green or self._rollout.canary).anti_affinity
        stable = world.owners.get(self._stable)
        if rule is None or not isinstance(stable, ReplicaSetController):
            return template
        affinity = _avoiding(_hash_of(stable), rule, template.spec.affinity or Affinity())
        return replace(template, spec=replace(template.spec, affinity=affinity))

    def _follow_lender(self, world: ControllerContext) -> bool:
        """Take over a change to the template that `workloadRef` names. Return whether there is a template."""
        if lender := _lender(self.workload, world.owners):
            borrowed = _borrowing(self.workload, lender.workload)
            if lender.generation != self._lender_generation or borrowed.spec.template != self.workload.spec.template:
                self._lender_generation = lender.generation
                self.update(world, borrowed, new_template=True)
        elif not self.workload.spec.template.spec.containers:
            summary = f"{self.ref} takes its pod template from {self.workload.template_holder}, which the input lacks."
            world.note_unknown(Unknown(summary, (self.ref,), "Add that object to the input.", id="incomplete-input"))
            return False
        return True

    def _scale_lender_down(self, world: ControllerContext) -> None:
        """During a migration, the Deployment's own pods make way for the Rollout's."""
        lender, written = _lender(self.workload, world.owners), self._rollout.spec.workload_ref
        if not (lender and written and lender.replicas and self.newest):
            return
        missing = self.replicas - self._available(self._new_set(world), world)
        left = {"progressively": missing, "onsuccess": missing and lender.replicas}.get(written.scale_down)
        if left is not None and left < lender.replicas:
            lender.scale(world, max(0, left))

    def _pods(self, world: ControllerContext) -> list[LivePod]:
        return [pod for pod in world.owners.pods_of(self.ref, world.state) if not pod.terminating]

    def _evict_stale(self, world: ControllerContext) -> None:
        """A restart makes no new set and has no surge: it evicts pods, as many at once as maxUnavailable allows."""
        if self._stale == frozenset():
            return
        pods, rollout = self._pods(world), self._rollout
        if self._stale is None:
            asked = parse_time(rollout.spec.restart_at) if rollout.spec.restart_at else 0.0
            self._stale = frozenset(pod.id for pod in pods if pod.created < min(asked, world.clock.now))
        stale = sorted((pod for pod in pods if pod.id in self._stale), key=lambda pod: pod.owner != self._stable)
        if blue_green := rollout.spec.strategy.blue_green:
            at_once = scaled(blue_green.max_unavailable or 0, self.replicas, round_up=False)
        else:
            at_once = surge_and_unavailable(rollout, rollout.canary)[1]
        wanted = sum(each.replicas for each in self._sets(world.owners))
        room = sum(self.is_available(pod, world) for pod in pods) - wanted + max(1, at_once)
        self._stale = frozenset(pod.id for pod in stale)
        for pod in stale:
            if pod.ready and room <= 0:
                continue
            if not world.try_to_evict(pod):
                world.clock.poll(_EVICTION_RETRY, Lane.CONTROLLER, world.wake, self.ref)
                return
            self._stale -= {pod.id}
            room -= pod.ready


def _hash_of(replica_set: ReplicaSetController) -> str:
    return replica_set.workload.spec.template.metadata.labels.get(labels.ROLLOUT_HASH, "")


def _lender(rollout: Workload, owners: OwnerTree) -> WorkloadController | None:
    """Return the controller of the workload that `workloadRef` names, and have it tell the Rollout of changes."""
    lender = owners.get(rollout.template_holder) if rollout.template_holder != rollout.ref else None
    if not isinstance(lender, WorkloadController):
        return None
    if rollout.ref not in lender.borrowers:
        lender.borrowers += (rollout.ref,)
    return lender


def _borrowing(rollout: Workload, lender: Workload) -> Workload:
    template = lender.spec.template
    own = {key: value for key, value in template.metadata.labels.items() if key != labels.ROLLOUT_HASH}
    template = replace(template, metadata=replace(template.metadata, labels=own))
    selector = rollout.spec.selector or (None if isinstance(lender, ReplicaSet) else lender.spec.selector)
    return replace(rollout, spec=replace(rollout.spec, template=template, selector=selector))


def _avoiding(stable_hash: str, rule: RevisionAntiAffinity, affinity: Affinity) -> Affinity:
    term = {"topologyKey": labels.HOSTNAME, "labelSelector": {"matchLabels": {labels.ROLLOUT_HASH: stable_hash}}}
    preferred = [{"weight": rule.preferred.weight, "podAffinityTerm": term}] if rule.preferred else []
    terms = {REQUIRED: [] if rule.required is None else [term], PREFERRED: preferred}
    added, own = convert({"podAntiAffinity": terms}, Affinity).pod_anti_affinity, affinity.pod_anti_affinity
    if own and added:
        added = replace(own, required=own.required + added.required, preferred=own.preferred + added.preferred)
    return replace(affinity, pod_anti_affinity=added)
