"""A Job replaces a lost pod after a pause, until a backoff limit or its podFailurePolicy ends it.

Upstream: pkg/controller/job/job_controller.go.
"""

import re
from collections.abc import Hashable

from podplan.cluster.live_pod import LivePod
from podplan.objects import labels
from podplan.objects.helm import hook_events
from podplan.objects.meta import Labels
from podplan.objects.workloads import Workload
from podplan.simulation.controllers.base import ControllerContext
from podplan.simulation.controllers.blueprint import Blueprint
from podplan.simulation.controllers.workload import WorkloadController

_FIRST_PAUSE, _LONGEST_PAUSE = 10.0, 360.0
_DEFAULT_BACKOFF_LIMIT = 6
_SIGTERM_EXIT = 143
_ENDED = ("Complete", "Failed", "FailureTarget", "SuccessCriteriaMet")


class JobController(WorkloadController):
    has_scale = False
    runs_to_completion = True
    name_label = "job-name"

    def __init__(self, workload: Workload, blueprint: Blueprint) -> None:
        super().__init__(workload, blueprint)
        self._failed_indexes = _count_indexes(workload.status.failed_indexes)
        self.replicas = _pods_wanted(workload, self._failed_indexes)
        self.failures = workload.status.failed
        # Losses that the policy ignores still lengthen the pause.
        self._ignored = 0
        # How often an index has failed: by the id of the pod that was made for it, and for those that await a pod.
        self._index_failures: dict[int, int] = {}
        self._retries: tuple[int, ...] = ()
        # It is deleting pods itself, and those are no failures.
        self._shedding = False

    @classmethod
    def parent_of(cls, workload: Workload) -> str:
        return workload.controller_ref

    def immutable_change(self, new: Workload, *, new_template: bool) -> str | None:
        return "a Job's pod template" if new_template else None

    def update(self, world: ControllerContext, workload: Workload, *, new_template: bool) -> None:
        spec = self.workload.spec
        finished = not self.replicas and not spec.suspend and spec.parallelism > 0
        super().update(world, workload, new_template=new_template)
        self.replicas = 0 if finished or workload.spec.replicas == 0 else _pods_wanted(workload, self._failed_indexes)

    def pod_changed(self, world: ControllerContext, old: LivePod, new: LivePod | None) -> None:
        if self._shedding or not (self.replicas or self._awaits_last_pods):
            return
        lost = not old.terminating and (new is None or new.terminating)
        if lost:
            self._count_loss(world, new or old)
        if (new is None) if self._waits_for_pods_to_go and self.replicas else lost:
            world.wake_after(self._pause(), self.ref)

    def sync(self, world: ControllerContext) -> None:
        if not hook_events(self.workload):
            world.note_assumption("A Job's pods keep running, and hold their room, for the whole rehearsal.")
        active = self.active(world.state)
        # Those that have come furthest stay.
        active.sort(key=lambda pod: (not pod.node, not pod.ready, pod.ready_since, pod.created))
        self._shedding = True
        for pod in [] if self._awaits_last_pods else active[self.replicas :]:
            world.delete_pod(pod)
        self._shedding = False
        present = world.state.pods_of(self.ref) if self._waits_for_pods_to_go else active
        for _ in range(self.replicas - len(present)):
            if not (made := self._create_pod(world)):
                return
            if self._retries:
                self._index_failures = self._index_failures | {made.id: self._retries[0]}
                self._retries = self._retries[1:]

    def fingerprint(self) -> Hashable:
        indexes = self._failed_indexes, self._retries, frozenset(self._index_failures.items())
        return super().fingerprint(), self.failures, self._ignored, indexes

    @property
    def _awaits_last_pods(self) -> bool:
        """Without `completions`, a success ends the making of pods. The others run on, and can still fail the Job."""
        job = self.workload
        has_success = job.spec.completions is None and job.status.succeeded > 0
        return has_success and not (_is_stopped(job) or self.gave_up_on is not None)

    @property
    def _waits_for_pods_to_go(self) -> bool:
        spec = self.workload.spec
        return spec.pod_replacement_policy == "Failed" or spec.pod_failure_policy is not None

    def _pause(self) -> float:
        per_index = self.workload.spec.backoff_limit_per_index is not None
        losses = max(self._retries, default=0) if per_index else self.failures + self._ignored
        return min(_FIRST_PAUSE * 2.0 ** min(max(losses - 1, 0), 10), _LONGEST_PAUSE)

    def _count_loss(self, world: ControllerContext, pod: LivePod) -> None:
        spec, action = self.workload.spec, self._action(world, pod)
        if spec.backoff_limit_per_index is not None:
            self._count_for_index(pod, action, spec.backoff_limit_per_index)
        if action == "Ignore":
            self._ignored += 1
            return
        self.failures += 1
        limit = spec.backoff_limit
        if limit is None and spec.backoff_limit_per_index is None:
            limit = _DEFAULT_BACKOFF_LIMIT
        if action == "FailJob":
            self.replicas, self.gave_up_on, self.gave_up_by = 0, pod.node, ("podFailurePolicy", 0)
        elif limit is not None and self.failures > limit:
            self.replicas, self.gave_up_on, self.gave_up_by = 0, pod.node, ("backoffLimit", limit)

    def _count_for_index(self, pod: LivePod, action: str, limit: int) -> None:
        """An index that fails is never run again. The others go on, and the Job fails in the end."""
        recorded = pod.annotations.get(labels.INDEX_FAILURES, "")
        failures = self._index_failures.get(pod.id, int(recorded) if recorded.isdecimal() else 0) + (action != "Ignore")
        if action != "FailIndex" and failures <= limit:
            self._retries += (failures,)
            return
        self._failed_indexes += 1
        self.gave_up_on = pod.node
        self.gave_up_by = ("podFailurePolicy", 0) if action == "FailIndex" else ("backoffLimitPerIndex", limit)
        most = self.workload.spec.max_failed_indexes
        too_many = most is not None and self._failed_indexes > most
        self.replicas = 0 if too_many else _pods_wanted(self.workload, self._failed_indexes)

    def _action(self, world: ControllerContext, pod: LivePod) -> str:
        """Return what the first matching rule of the podFailurePolicy says of a lost pod."""
        policy = self.workload.spec.pod_failure_policy
        node_lost = bool(pod.node) and (pod.node in world.dead or pod.node not in world.state.nodes.row_of)
        # Only a kubelet that answers reports exit codes.
        stopped = pod.template.spec.containers if pod.node and not node_lost else ()
        exit_codes = {container.name: _SIGTERM_EXIT for container in stopped}
        for rule in policy.rules if policy else ():
            if rule.on_exit_codes and exit_codes:
                world.note_assumption(f"A Job's container that is stopped exits with {_SIGTERM_EXIT}, as on SIGTERM.")
            if rule.matches(exit_codes, disrupted=pod.disrupted or node_lost):
                return rule.action
        return "Count"

    def _create_pod(self, world: ControllerContext) -> LivePod | None:
        name, blueprint = self.next_name(), self.blueprint
        own = job_labels(self.workload.name)
        return self.create(world, name, lambda: blueprint.customised(world.state, name, own, blueprint.spec), blueprint)


def job_labels(name: str) -> Labels:
    """Return what the API server adds to the labels of a Job's pods."""
    return {"job-name": name, "batch.kubernetes.io/job-name": name}


def _count_indexes(spans: str) -> int:
    bounds = re.findall(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", spans)
    return sum(max(0, int(last or first) - int(first) + 1) for first, last in bounds)


def _is_stopped(job: Workload) -> bool:
    return job.spec.suspend or any(each.type in _ENDED and each.status == "True" for each in job.status.conditions)


def _pods_wanted(job: Workload, failed_indexes: int) -> int:
    spec, status = job.spec, job.status
    if _is_stopped(job):
        return 0
    if spec.completions is None:
        return 0 if status.succeeded else spec.parallelism
    return max(0, min(spec.parallelism, spec.completions - status.succeeded - failed_indexes))
