"""The scheduling queue: priorities, backoff, retries on the events that could help, and preemption.

Upstream: pkg/scheduler/backend/queue/scheduling_queue.go.
"""

import heapq
from collections.abc import Hashable
from dataclasses import dataclass, field

from msgspec.structs import replace

from podplan.cluster.devices.placing import free_idle_claims
from podplan.cluster.live_pod import LivePod, pod_equivalence_key
from podplan.cluster.template import PodSet, Template
from podplan.cluster.volumes import prepare_claims
from podplan.objects.node import Node
from podplan.objects.policies import PodDisruptionBudget
from podplan.scheduler.cycle import Scheduler
from podplan.scheduler.preemption import Preemption, is_eligible, preempt
from podplan.simulation.clock import Lane
from podplan.simulation.engine.api_server import ApiServer
from podplan.simulation.kubernetes.binding import Binder
from podplan.simulation.kubernetes.eviction import EvictionApi

# Pods that wait together: those of one template that have no nominated node, or one pod that has.
_EquivalenceClass = tuple[Template, int | None]


@dataclass
class _UnschedulablePods:
    """Equal pods fail alike, so only the first is retried, and the next only if it succeeds."""

    pod_ids: dict[int, None] = field(default_factory=dict)
    attempts: int = 0
    not_before: float = 0.0
    retrying: bool = False


class SchedulingQueue:
    def __init__(self, api: ApiServer, binder: Binder, evictions: EvictionApi) -> None:
        self._api = api
        self._binder = binder
        self._evictions = evictions
        self._scheduler = Scheduler(api.start.setup, api.state, api.choices)
        self._active: list[tuple[int, int, int]] = []
        self._arrivals = 0
        self._running = False
        # `explain` pauses the queue to look at new pods before anything is placed.
        self.paused = False
        # The classes whose hard spread or required affinity counts the pods of a set, each with its first pod.
        self._classes_counting: dict[PodSet, dict[_EquivalenceClass, int]] = {}
        self.unschedulable: dict[_EquivalenceClass, _UnschedulablePods] = {}
        # One pod for each template that was put to the scheduler.
        self.tried: dict[Template, LivePod] = {}
        self.preemptions: list[tuple[LivePod, Preemption]] = []

    def resume(self) -> None:
        for pod in sorted(self._api.state.pods_on(""), key=lambda pod: pod.created):
            if not pod.terminating:
                prepare_claims(pod.template, self._api.state, self._api.choices)
                self.add(pod)

    def add(self, pod: LivePod) -> None:
        if pod.template.spec.scheduling_gates and self._api.state.release.scheduling_gates:
            self.tried.setdefault(pod.template, pod)
            return
        self._arrivals += 1
        heapq.heappush(self._active, (-pod.template.priority, self._arrivals, pod.id))
        self._keep_running()

    def pod_changed(self, old: LivePod, new: LivePod | None) -> None:
        if (new is None and (old.node or old.allocations)) or (
            old.nominated and (new is None or new.nominated != old.nominated)
        ):
            self.retry_all()
        elif new is not None and (old.node != new.node or old.terminating != new.terminating):
            # A pod that arrives or starts to leave frees no room, but it may satisfy affinity or even out a spread.
            caring = [each for members in new.template.sets for each in self._classes_counting.get(members, {}).items()]
            for equivalence_class, _ in sorted(caring, key=lambda each: each[1]):
                if equivalence_class in self.unschedulable:
                    self._retry_later(equivalence_class)

    def node_changed(self, old: Node | None, new: Node | None) -> None:
        only_worse = old and new and old.metadata == new.metadata and set(old.spec.taints) < set(new.spec.taints)
        for equivalence_class in list(self.unschedulable):
            constraints = equivalence_class[0].spec.topology_spread_constraints
            if not only_worse or any(each.node_taints_policy for each in constraints):
                self._retry_later(equivalence_class)

    def retry_all(self) -> None:
        for equivalence_class in list(self.unschedulable):
            self._retry_later(equivalence_class)

    def fingerprint(self) -> Hashable:
        def equivalence_key(pod_id: int) -> Hashable:
            pod = self._api.state.pods[pod_id]
            return pod and pod_equivalence_key(pod)

        active = tuple(equivalence_key(pod_id) for *_, pod_id in sorted(self._active))
        unschedulable = frozenset(
            (tuple(map(equivalence_key, each.pod_ids)), each.attempts, each.not_before, each.retrying)
            for each in self.unschedulable.values()
        )
        victims = frozenset(self._api.owners.workload_of(v) for _, each in self.preemptions for v in each.victims)
        return active, unschedulable, victims

    def _sets_counted_by(self, pod: Template) -> list[PodSet]:
        state = self._api.state
        spread = self._api.start.setup.profile_for(pod).spread_rules(pod, state)
        companions = (term.sought(state.release) for term in pod.terms if not term.anti and not term.weight)
        return [*map(state.catalog.matching, companions), *(rule.members for rule in spread if rule.hard)]

    def _keep_running(self) -> None:
        if self._active and not self._running and not self.paused:
            self._running = True
            self._api.clock.soon(Lane.SCHEDULER, self._schedule_next)

    def _schedule_next(self, _: None) -> None:
        pod = self._api.state.pods[heapq.heappop(self._active)[2]]
        if pod is not None and not pod.node:
            self._schedule(pod)
        self._running = False
        self._keep_running()

    def _schedule(self, pod: LivePod) -> None:
        self.tried.setdefault(pod.template, pod)
        equivalence_class = _equivalence_class_of(pod)
        unschedulable = self.unschedulable.get(equivalence_class)
        is_retry = unschedulable is not None and pod.id in unschedulable.pod_ids
        # Unless it is being retried, nothing that could help has happened since a pod like this one failed.
        worth_trying = unschedulable is None or unschedulable.retrying
        row = self._scheduler.choose(pod) if worth_trying else None
        if row is not None:
            self._binder.bind(pod, row)
        elif pod.template.spec.resource_claims and free_idle_claims(pod, self._api.state):
            self.retry_all()
            self.add(pod)
        else:
            if not is_retry and pod.found is None:
                self._api.record("Unschedulable", pod.ref)
            if worth_trying:
                pod = self._preempt(pod)
            self._mark_unschedulable(pod, tried=worth_trying)
        if is_retry and (row is not None or _equivalence_class_of(pod) != equivalence_class):
            self._retry(equivalence_class)

    def _mark_unschedulable(self, pod: LivePod, *, tried: bool) -> None:
        setup, equivalence_class = self._api.start.setup, _equivalence_class_of(pod)
        if equivalence_class not in self.unschedulable:
            self.unschedulable[equivalence_class] = _UnschedulablePods()
            for members in self._sets_counted_by(pod.template):
                self._classes_counting.setdefault(members, {})[equivalence_class] = pod.id
        unschedulable = self.unschedulable[equivalence_class]
        unschedulable.pod_ids[pod.id] = None
        self._api.announce_unschedulable(pod)
        if tried:
            backoff = min(setup.initial_backoff * 2 ** min(unschedulable.attempts, 30), setup.max_backoff)
            unschedulable.attempts += 1
            unschedulable.not_before = self._api.clock.now + backoff
            unschedulable.retrying = False

    def _retry_later(self, equivalence_class: _EquivalenceClass) -> None:
        unschedulable, clock = self.unschedulable[equivalence_class], self._api.clock
        if not unschedulable.retrying:
            unschedulable.retrying = True
            wait = 0.0 if self._api.state.release.idle_scheduler_skips_backoff else unschedulable.not_before - clock.now
            clock.after(wait, Lane.SCHEDULER, self._retry, equivalence_class)

    def _retry(self, equivalence_class: _EquivalenceClass) -> None:
        unschedulable, pods = self.unschedulable.get(equivalence_class), self._api.state.pods
        while unschedulable and unschedulable.pod_ids:
            pod_id = next(iter(unschedulable.pod_ids))
            pod = pods[pod_id]
            if pod is not None and not pod.node and _equivalence_class_of(pod) == equivalence_class:
                self.add(pod)
                return
            del unschedulable.pod_ids[pod_id]
        self.unschedulable.pop(equivalence_class, None)

    def _preempt(self, pod: LivePod) -> LivePod:
        """Return the pod, with a nominated node if it has won one, and without if it can no longer use its own."""
        api = self._api
        profile = api.start.setup.profile_for(pod.template)
        preemption = preempt(pod, profile, api.state, api.choices, self._evictions.allowance)
        if preemption is None:
            if pod.nominated and api.state.release.futile_nomination_cleared and is_eligible(pod, profile, api.state):
                cleared = replace(pod, nominated="")
                api.update_pod(pod, cleared)
                return cleared
            return pod
        api.kinds_read.add(PodDisruptionBudget)
        nominee = replace(pod, nominated=preemption.node)
        leaving = [victim for victim in preemption.victims if not victim.terminating]
        self.preemptions.append((pod, preemption._replace(victims=leaving)))
        for other in filter(None, [api.state.pods[each] for each in sorted(api.state.nominated)]):
            if other.nominated == preemption.node and other.template.priority < pod.template.priority:
                api.update_pod(other, replace(other, nominated=""))
                self.add(other)
        api.record("Nominated", pod.ref, preemption.node)
        api.update_pod(pod, nominee)
        for victim in leaving:
            api.delete_pod(victim, "Preempted", by=pod.ref)
        return nominee


def _equivalence_class_of(pod: LivePod) -> _EquivalenceClass:
    return pod.template, pod.id if pod.nominated else None
