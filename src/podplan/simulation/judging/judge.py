"""Reads the symptoms off a finished run. What was no better before the operation is only `info`."""

from collections.abc import Hashable

from msgspec.structs import replace

from podplan.cluster.attachments import attached_elsewhere
from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.cluster.volumes import bound_volumes, volume_terms
from podplan.scheduler.plugins.node_affinity import pinned_names
from podplan.simulation.controllers.job import JobController
from podplan.simulation.controllers.owners import Owners
from podplan.simulation.controllers.stateful_set import StatefulSetController
from podplan.simulation.judging.placement_quality import Flaw, flaws
from podplan.simulation.symptoms import (
    CreationRefusal,
    LostForGood,
    Outage,
    PodsPending,
    PodsUncreated,
    PodsUnstarted,
    Preempted,
    RolloutStuck,
    Severity,
    Symptom,
)
from podplan.simulation.world import World


class Judge:
    def __init__(self, world: World, *, whole_cluster: bool) -> None:
        """With `whole_cluster`, what was wrong before counts too."""
        self._world = world
        self._whole_cluster = whole_cluster
        # The clock was stopped while things were still moving.
        self._cut = not world.clock.still

    def workloads(self) -> list[str]:
        owners = self._world.owners
        if self._whole_cluster:
            return owners.workloads()
        waiting = (owners.workload_of(pod) for pod in self._world.state.pods_on(""))
        unsettled = (owners.parents.get(ref, ref) for ref in owners.unsettled)
        return list(dict.fromkeys([*self._world.availability.ready, *waiting, *unsettled]))

    def cut_in_mid_operation(self) -> bool:
        """Whether the clock was stopped before some pod had been evicted, or its replacement made and started."""
        world = self._world
        if not self._cut:
            return False
        if world.waiting or world.lifecycle.busy or any(actor.unfinished for actor in world.actors):
            return True
        removed = (name for name in world.changed_nodes if name not in world.state.nodes.row_of)
        if any(map(world.state.pods_on, removed)):
            return True
        for workload in world.availability.ready:
            if _uncreated(world.owners, workload, world.state) and not self._refusal(workload):
                return True
        changed = filter(None, map(world.state.pods.__getitem__, world.changed_pods))
        return any(attached_elsewhere(pod, world.state, world.dead, world.clock.now) for pod in changed)

    def symptoms(self) -> list[Symptom]:
        world = self._world
        found = [
            *world.symptoms,
            *(symptom for actor in (*world.retired, *world.actors) for symptom in actor.symptoms()),
        ]
        for workload in self.workloads():
            pods = _live(world.owners, workload, world.state)
            found += self._shortfalls(workload, pods) + self._losses(workload, pods) + self.flaws(workload)
        return found + self._preemptions() + self._unstarted()

    def _shortfalls(self, workload: str, pods: list[LivePod]) -> list[Symptom]:
        world, start = self._world, self._world.start
        pending = [pod for pod in pods if not pod.node and not self._is_on_its_way(pod)]
        # Pods that stay on a lost node, or land on one that was down already, are as good as missing.
        stranded = [pod for pod in pods if pod.node in world.dead and self._is_stranded(pod)]
        refusal = self._refusal(workload)
        uncreated = len(stranded) if not (self._cut and world.lifecycle.busy) else 0
        if refusal or not self._cut:
            uncreated += _uncreated(world.owners, workload, world.state)
        controller = world.owners.controllers.get(workload)
        progress = controller.rollout(world) if controller and not self._cut else None
        if not (pending or uncreated or progress):
            return []
        before = start.replica_counts(workload).pending + _uncreated(start.owners, workload, start.state)
        severity: Severity = "error" if self._whole_cluster or len(pending) + uncreated > before else "info"
        blocker = self._blocker(workload) or next(iter(stranded), None)
        tied = all(self._is_tied_to_loss(pod) for pod in pending) and (
            not uncreated or (blocker and self._waits_on_loss(blocker, workload))
        )
        if severity == "error" and world.lifecycle.lost and tied and any(pod.ready for pod in pods):
            severity = "warning"
        found: list[Symptom] = []
        if progress and controller:
            asked = getattr(controller, "generation", 0) > getattr(
                start.owners.controllers.get(workload), "generation", 0
            )
            found.append(
                RolloutStuck(*progress, subject=workload, severity="error" if asked or self._whole_cluster else "info")
            )
        if pending:
            found.append(PodsPending(tuple(pod.id for pod in pending), subject=workload, severity=severity))
        if uncreated and (refusal or not pending):
            found.append(
                PodsUncreated(uncreated, refusal, blocker.id if blocker else None, subject=workload, severity=severity)
            )
        return found

    def _is_stranded(self, pod: LivePod) -> bool:
        """For a pod whose node is down."""
        world = self._world
        if pod.is_daemon or pod.is_mirror or pod.node not in world.state.nodes.row_of:
            return False
        if pod.node in world.lifecycle.lost:
            return bool(pod.owner)
        before = world.start.state.pods[pod.id : pod.id + 1]
        return not any(each and each.node for each in before)

    def _refusal(self, workload: str) -> CreationRefusal | None:
        owners = self._world.owners
        family = map(owners.controllers.get, owners.family(workload))
        return next((each.refusal for each in family if each and each.refusal), None)

    def _losses(self, workload: str, pods: list[LivePod]) -> list[Symptom]:
        world = self._world
        gap = world.availability.gaps.get(workload)
        if workload in world.owners.bare:
            before = world.start.replica_counts(workload).placement
            mirrored = any(pod.is_mirror for pod in world.start.owners.pods_of(workload, world.start.state))
            lost = (before or gap) and not pods and not mirrored and workload not in world.availability.excused
            return (
                [LostForGood(gap.node if gap else next(iter(before)), subject=workload, severity="warning")]
                if lost
                else []
            )
        family = [world.owners.controllers.get(ref) for ref in world.owners.family(workload)]
        if jobs := [each for each in family if isinstance(each, JobController)]:
            return [
                LostForGood(j.gave_up_on, subject=workload, severity="warning")
                for j in jobs
                if j.gave_up_on is not None
            ]
        if gap is None or workload.startswith(("DaemonSet/", "Job/")):
            return []
        severity: Severity = "error" if gap.replicas > 1 else "warning"
        return [
            Outage(
                gap.replicas,
                gap.ready_before,
                gap.at,
                gap.seconds,
                gap.last_event,
                gap.node,
                subject=workload,
                severity=severity,
            )
        ]

    def flaws(self, workload: str) -> list[Symptom]:
        world, start = self._world, self._world.start
        pods = _live(world.owners, workload, world.state)
        if not pods or workload.startswith(("Job/", "CronJob/")):
            return []
        profile = start.setup.profile_for(pods[-1].template)
        now = flaws(workload, pods, profile, world.state)
        if not now or self._whole_cluster:
            return [flaw.symptom for flaw in now.values()]
        key = ("flaws", workload)
        if key not in start.memo:
            start.memo[key] = flaws(workload, _live(start.owners, workload, start.state), profile, start.state)
        before: dict[Hashable, Flaw] = start.memo[key]
        return [
            replace(flaw.symptom, severity="info")
            if rule in before and before[rule].size >= flaw.size
            else flaw.symptom
            for rule, flaw in now.items()
        ]

    def _preemptions(self) -> list[Symptom]:
        owners = self._world.owners
        found: dict[str, Preempted] = {}
        for pod, preemption in self._world.queue.preemptions:
            for position, victim in enumerate(preemption.victims):
                workload = owners.workload_of(victim)
                so_far = found.get(workload) or Preempted(
                    owners.workload_of(pod), (), 0, subject=workload, severity="warning"
                )
                broken = so_far.budgets_broken + (position < preemption.violations)
                found[workload] = replace(so_far, victims=(*so_far.victims, victim.ref), budgets_broken=broken)
        return list(found.values())

    def _unstarted(self) -> list[Symptom]:
        world = self._world
        by_workload: dict[str, list[LivePod]] = {}
        for pod in filter(None, map(world.state.pods.__getitem__, world.kubelet.kept_waiting)):
            held = attached_elsewhere(pod, world.state, world.dead, world.clock.now)
            if held and not (pod.terminating or self._cut):
                by_workload.setdefault(world.owners.workload_of(pod), []).append(pod)
        found: list[Symptom] = []
        for workload, pods in by_workload.items():
            severity: Severity = "error" if self._whole_cluster or not all(pod.found for pod in pods) else "info"
            found.append(PodsUnstarted(tuple(pod.id for pod in pods), subject=workload, severity=severity))
        return found

    def _is_on_its_way(self, pod: LivePod) -> bool:
        """At a cut: whether the pod is only waiting for something that has been set going."""
        return self._cut and (bool(pod.nominated) or any(actor.expects_room_for(pod) for actor in self._world.actors))

    def _blocker(self, workload: str) -> LivePod | None:
        """The pod that keeps its controller from creating more."""
        world = self._world
        pods = world.owners.pods_of(workload, world.state)
        stuck = next((pod for pod in pods if pod.terminating), None)
        if stuck or not isinstance(world.owners.controllers.get(workload), StatefulSetController):
            return stuck
        return next((pod for pod in pods if not pod.ready), None)

    def _waits_on_loss(self, blocker: LivePod, workload: str) -> bool:
        """A StatefulSet's pod keeps its name on a lost node, by design."""
        keeps_name = not workload.startswith(("Deployment/", "ReplicaSet/", "ReplicationController/"))
        return self._is_tied_to_loss(blocker) or (keeps_name and blocker.node in self._world.dead)

    def _is_tied_to_loss(self, pod: LivePod) -> bool:
        """Whether its volumes can be reached from no node that is left."""
        world = self._world
        if pod.is_daemon:
            return not world.dead.isdisjoint(pinned_names(pod.template) or ())
        nodes = world.state.nodes
        for _, volume in bound_volumes(pod.template, world.state):
            reaching = nodes.labels.mask(volume_terms(volume)).nonzero()[0].tolist()
            if all(nodes.objects[row].name in world.dead for row in reaching):
                return True
        return False


def _live(owners: Owners, workload: str, state: ClusterState) -> list[LivePod]:
    pods = [pod for pod in owners.pods_of(workload, state) if not pod.terminating]
    return sorted(pods, key=lambda pod: (pod.created, pod.id))


def _uncreated(owners: Owners, workload: str, state: ClusterState) -> int:
    return sum(owners.controllers[ref].uncreated(state) for ref in owners.family(workload) if ref in owners.controllers)
