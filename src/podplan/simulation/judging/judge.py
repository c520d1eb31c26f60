"""Reads the symptoms off a finished run. What was no better before the operation is only `info`."""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import chain
from operator import attrgetter

from msgspec.structs import replace

from podplan.cluster.arrays import Memo
from podplan.cluster.attachments import attached_elsewhere
from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.cluster.volumes import bound_volumes, volume_terms
from podplan.objects.refs import parse_ref
from podplan.scheduler.plugins.node_affinity import pinned_names
from podplan.simulation.controllers.owners import Owners
from podplan.simulation.controllers.registry import controller_class
from podplan.simulation.judging.left_behind import left_behind
from podplan.simulation.judging.placement_quality import flaws
from podplan.simulation.judging.size_margin import with_size_margin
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
    Skewed,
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
        self._pods: dict[str, list[LivePod]] = {}

    def pods_of(self, workload: str) -> list[LivePod]:
        if workload not in self._pods:
            self._pods[workload] = self._world.owners.pods_of(workload, self._world.state)
        return self._pods[workload]

    @cached_property
    def touched(self) -> list[str]:
        """The workloads that the run has changed, or that had something left to do."""
        owners = self._world.owners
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
        return any(attached_elsewhere(pod, world.state) for pod in changed)

    def symptoms(self) -> list[Symptom]:
        world = self._world
        found = world.symptoms + [each for actor in (*world.retired, *world.actors) for each in actor.symptoms()]
        found += self._of_all_workloads() if self._whole_cluster else chain(*map(self._of_workload, self.touched))
        found += self._preemptions() + self._unstarted()
        found += left_behind(world, found)
        for actor in world.actors:
            found = [revised for each in found if (revised := actor.revised(each))]
        return with_size_margin(world, found)

    def _of_workload(self, workload: str) -> list[Symptom]:
        pods = _live(self.pods_of(workload))
        shortfalls = self._shortfalls(workload, pods)
        # The gap that a Pending pod leaves in a spread is the same fact over again.
        gap = sum(len(each.pod_ids) for each in shortfalls if isinstance(each, PodsPending) and each.severity != "info")
        flawed = [each for each in self._flaws(workload, pods) if not (isinstance(each, Skewed) and each.excess <= gap)]
        return shortfalls + self._losses(workload, pods) + flawed

    def _of_all_workloads(self) -> Iterator[Symptom]:
        """A workload that nothing has come near is judged once for all the runs that end with the same nodes."""
        world, start = self._world, self._world.start
        given = (start.memo.once("judged", object), world.state.store.whole_epoch, frozenset(world.dead), self._cut)
        known = world.state.nodes.memo.once(given, lambda: Memo(len(start.owners.controllers) + len(start.owners.bare)))
        near = self._disturbed()
        for workload in world.owners.workloads():
            judge = partial(self._of_workload, workload)
            yield from judge() if workload in near else known.once(workload, judge)

    def _disturbed(self) -> set[str]:
        """Return the touched workloads, and those whose rules may count a pod that has come, gone or moved."""
        world, start, owners = self._world, self._world.start, self._world.owners
        found = {*self.touched, *(owners.parents.get(ref, ref) for ref in owners.own)}
        ends = (state.pods[each : each + 1] for each in world.changed_pods for state in (start.state, world.state))
        if namespaces := {pod.namespace for pod in filter(None, chain(*ends))}:
            with_terms = (owners.workload_of(pod) for pod in start.state.all_pods() if pod.template.terms)
            found |= start.memo.once("workloads with terms", lambda: set(with_terms))
            found.update(each for each in owners.workloads() if parse_ref(each).namespace in namespaces)
        return found

    def _shortfalls(self, workload: str, pods: list[LivePod]) -> list[Symptom]:
        """Report the pods that the workload should have and does not."""
        world = self._world
        pending = [pod for pod in pods if not pod.node and not self._is_on_its_way(pod)]
        # Pods that stay on a lost node, or land on one that was down already, are as good as missing.
        stranded = [pod for pod in pods if pod.node in world.dead and self._is_stranded(pod)] if world.dead else []
        refusal = self._refusal(workload)
        uncreated = 0 if self._cut and world.lifecycle.busy else len(stranded)
        if refusal or not self._cut:
            uncreated += _uncreated(world.owners, workload, world.state)
        found = self._stuck_rollout(workload)
        if not any(each.severity == "error" for each in found):
            found += self._failing_pods(workload, pods)
        if not (pending or uncreated):
            return found
        blocker = self._blocker(workload) or next(iter(stranded), None)
        severity = self._shortfall_severity(workload, len(pending) + uncreated)
        # Pods that can only wait for a lost node are to be expected, as long as others serve. A refused one is not.
        if severity == "error" and world.lifecycle.lost and not refusal and any(pod.ready for pod in pods):
            awaits_node = not uncreated or (blocker is not None and self._waits_on_loss(blocker, workload))
            if awaits_node and all(pod.found or self._is_tied_to_loss(pod) for pod in pending):
                severity = "warning"
        if pending:
            found.append(PodsPending(tuple(pod.id for pod in pending), subject=workload, severity=severity))
        if uncreated and (refusal or not pending):
            waits_for = blocker.id if blocker else None
            found.append(PodsUncreated(uncreated, refusal, waits_for, subject=workload, severity=severity))
        return found

    def _shortfall_severity(self, workload: str, missing: int) -> Severity:
        start = self._world.start
        before = start.replica_counts(workload).pending + _uncreated(start.owners, workload, start.state)
        return "error" if self._whole_cluster or missing > before else "info"

    def _stuck_rollout(self, workload: str) -> list[Symptom]:
        world = self._world
        controller = world.owners.controllers.get(workload)
        if controller is None or self._cut or not (progress := controller.rollout(world)):
            return []
        before = world.start.owners.controllers.get(workload)
        began_in_this_run = controller.generation > (before.generation if before else 0)
        severity: Severity = "error" if began_in_this_run or self._whole_cluster else "info"
        return [RolloutStuck(*progress, subject=workload, severity=severity)]

    def _failing_pods(self, workload: str, pods: list[LivePod]) -> list[Symptom]:
        """Report new pods of a broken revision or image, if they leave the workload shorter than it was."""
        owners, start = self._world.owners, self._world.start
        new = [pod for pod in pods if not (pod.ready or pod.found) and pod.node and pod.owner in owners.controllers]
        failing = tuple(pod.id for pod in new if owners.controllers[pod.owner].fails(pod))
        # A stuck rollout that is scaled out gains good and broken pods in proportion, and is no worse off.
        if not failing or self._cut or sum(pod.ready for pod in pods) > start.replica_counts(workload).ready:
            return []
        wanted = len(pods) if controller_class(workload).one_pod_per_node else owners.replicas_of(workload)
        before = max(0, start.owners.replicas_of(workload) - start.replica_counts(workload).ready)
        return [PodsUnstarted(failing, subject=workload)] if wanted - sum(pod.ready for pod in pods) > before else []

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
        """Report an outage, or work that nothing will start again."""
        world = self._world
        if workload in world.owners.bare:
            return [] if pods else self._lost_bare_pod(workload)
        family = filter(None, map(world.owners.controllers.get, world.owners.family(workload)))
        if jobs := [each for each in family if each.runs_to_completion]:
            nodes = [job.gave_up_on for job in jobs if job.gave_up_on is not None]
            return [LostForGood(node, subject=workload, severity="warning") for node in nodes]
        down, kind = world.availability.downtimes.get(workload), controller_class(workload)
        if down is None or kind.one_pod_per_node or kind.runs_to_completion:
            return []
        severity: Severity = "error" if down.replicas > 1 else "warning"
        details = (down.replicas, down.ready_before, down.at, down.seconds, down.last_event, down.node)
        return [Outage(*details, subject=workload, severity=severity)]

    def _lost_bare_pod(self, ref: str) -> list[Symptom]:
        world, start = self._world, self._world.start
        down = world.availability.downtimes.get(ref)
        node = down.node if down else next(iter(start.replica_counts(ref).placement), None)
        is_static = any(pod.is_mirror for pod in start.owners.pods_of(ref, start.state))
        may_have_owner = not start.state.inventory.shows(ref, "owner")
        if node is None or is_static or may_have_owner or ref in world.availability.excused:
            return []
        return [LostForGood(node, subject=ref, severity="warning")]

    def flaws(self, workload: str) -> list[Symptom]:
        return self._flaws(workload, _live(self.pods_of(workload)))

    def _flaws(self, workload: str, pods: list[LivePod]) -> list[Symptom]:
        world, start = self._world, self._world.start
        if not pods or controller_class(workload).runs_to_completion:
            return []
        profile = start.setup.profile_for(pods[-1].template)
        now = flaws(workload, pods, profile, world.state)
        if not now or self._whole_cluster:
            return [flaw.symptom for flaw in now.values()]
        before = start.memo.once(
            ("flaws", workload),
            lambda: flaws(workload, _live(start.owners.pods_of(workload, start.state)), profile, start.state),
        )
        old = {rule for rule in now if rule in before and before[rule].size >= now[rule].size}
        return [replace(flaw.symptom, severity="info") if rule in old else flaw.symptom for rule, flaw in now.items()]

    def _preemptions(self) -> list[Symptom]:
        owners = self._world.owners
        found: dict[str, Preempted] = {}
        for pod, preemption in self._world.queue.preemptions:
            for position, victim in enumerate(preemption.victims):
                workload = owners.workload_of(victim)
                nothing_yet = Preempted(owners.workload_of(pod), (), 0, subject=workload, severity="warning")
                so_far = found.get(workload, nothing_yet)
                broken = so_far.budgets_broken + (position < preemption.violations)
                found[workload] = replace(so_far, victims=(*so_far.victims, victim.ref), budgets_broken=broken)
        return list(found.values())

    def _unstarted(self) -> list[Symptom]:
        world = self._world
        by_workload: dict[str, list[LivePod]] = {}
        for pod in filter(None, map(world.state.pods.__getitem__, world.kubelet.kept_waiting)):
            held = attached_elsewhere(pod, world.state)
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
        pods = self.pods_of(workload)
        stuck = next((pod for pod in pods if pod.terminating), None)
        controller = world.owners.controllers.get(workload)
        if stuck or not (controller and controller.starts_pods_in_order):
            return stuck
        return next((pod for pod in pods if not pod.ready), None)

    def _waits_on_loss(self, blocker: LivePod, workload: str) -> bool:
        """A StatefulSet's pod keeps its name on a lost node, by design."""
        keeps_name = not controller_class(workload).interchangeable_pods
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


def _live(pods: list[LivePod]) -> list[LivePod]:
    """Oldest first."""
    return sorted([pod for pod in pods if not pod.terminating], key=attrgetter("created"))


def _uncreated(owners: Owners, workload: str, state: ClusterState) -> int:
    return sum(owners.controllers[ref].uncreated(state) for ref in owners.family(workload) if ref in owners.controllers)
