"""A Job replaces a lost pod after a pause, until it has lost more than its backoff limit.

Upstream: pkg/controller/job/job_controller.go.
"""

from collections.abc import Hashable

from podplan.cluster.live_pod import LivePod
from podplan.objects.helm import hook_events
from podplan.objects.meta import Labels
from podplan.objects.workloads import Workload
from podplan.simulation.controllers.base import ControllerContext
from podplan.simulation.controllers.blueprint import Blueprint
from podplan.simulation.controllers.workload import WorkloadController

_FIRST_PAUSE, _LONGEST_PAUSE = 10.0, 360.0


class JobController(WorkloadController):
    has_scale = False
    runs_to_completion = True
    name_label = "job-name"

    def __init__(self, workload: Workload, blueprint: Blueprint) -> None:
        super().__init__(workload, blueprint)
        self.replicas = _pods_wanted(workload)
        self.failures = workload.status.failed

    @classmethod
    def parent_of(cls, workload: Workload) -> str:
        return workload.controller_ref

    def immutable_change(self, new: Workload, *, new_template: bool) -> str | None:
        return "a Job's pod template" if new_template else None

    def update(self, world: ControllerContext, workload: Workload, *, new_template: bool) -> None:
        finished = not self.replicas and not self.workload.spec.suspend
        super().update(world, workload, new_template=new_template)
        self.replicas = 0 if finished or workload.spec.replicas == 0 else _pods_wanted(workload)

    def pod_changed(self, world: ControllerContext, old: LivePod, new: LivePod | None) -> None:
        if old.terminating or (new is not None and not new.terminating) or not self.replicas:
            return
        self.failures += 1
        if self.failures > self.workload.spec.backoff_limit:
            self.replicas, self.gave_up_on = 0, old.node
        world.wake_after(min(_FIRST_PAUSE * 2 ** min(self.failures - 1, 10), _LONGEST_PAUSE), self.ref)

    def sync(self, world: ControllerContext) -> None:
        if not hook_events(self.workload):
            world.note_assumption("A Job's pods keep running, and hold their room, for the whole rehearsal.")
        active = self.active(world.state)
        for pod in active[self.replicas :]:
            world.delete_pod(pod)
        for _ in range(self.replicas - len(active)):
            if not self._create_pod(world):
                return

    def fingerprint(self) -> Hashable:
        return super().fingerprint(), self.failures

    def _create_pod(self, world: ControllerContext) -> LivePod | None:
        name, blueprint = self.next_name(), self.blueprint
        own = job_labels(self.workload.name)
        return self.create(world, name, lambda: blueprint.customised(world.state, name, own, blueprint.spec), blueprint)


def job_labels(name: str) -> Labels:
    """Return what the API server adds to the labels of a Job's pods."""
    return {"job-name": name, "batch.kubernetes.io/job-name": name}


def _pods_wanted(job: Workload) -> int:
    spec, status = job.spec, job.status
    if spec.suspend or any(each.type in ("Complete", "Failed") and each.status == "True" for each in status.conditions):
        return 0
    if spec.completions is None:
        return 0 if status.succeeded else spec.parallelism
    return max(0, min(spec.parallelism, spec.completions - status.succeeded))
