"""A CronJob that is created or changed runs once, at once. Otherwise its schedule does not come round.

Upstream: pkg/controller/cronjob/cronjob_controllerv2.go.
"""

from collections.abc import Hashable
from typing import cast

from podplan.cluster.building import owner_of
from podplan.cluster.state import ClusterState
from podplan.objects.cron_job import CronJob
from podplan.objects.meta import Labels
from podplan.objects.workloads import Workload
from podplan.simulation.controllers.base import ControllerContext, OwnerTree
from podplan.simulation.controllers.blueprint import Blueprint
from podplan.simulation.controllers.job import JobController, job_labels
from podplan.simulation.controllers.workload import WorkloadController


class CronJobController(WorkloadController):
    has_scale = False
    runs_to_completion = True
    runs_on_a_schedule = True
    name_label = JobController.name_label

    def __init__(self, workload: Workload, blueprint: Blueprint) -> None:
        super().__init__(workload, blueprint)
        # Its Jobs have the pods.
        self.replicas = 0
        self._due = False

    @property
    def _cron_job(self) -> CronJob:
        return cast("CronJob", self.workload)

    def labels_to_come(self) -> Labels | None:
        return self.blueprint.labels | job_labels(f"{self.workload.name}-next") if self.workload.replicas else None

    def has_pending_work(self, state: ClusterState, owners: OwnerTree) -> bool:
        return False

    def update(self, world: ControllerContext, workload: Workload, *, new_template: bool) -> None:
        created = workload is self.workload
        self._due = created or new_template or workload.replicas > self.workload.replicas
        super().update(world, workload, new_template=new_template)
        self.replicas = 0

    def next_revision(self, world: ControllerContext) -> None:
        if not world.owners.pods_of(self.ref, world.state):
            super().next_revision(world)

    def delete(self, world: ControllerContext) -> None:
        self._due, self.deleted = False, True
        self._delete_jobs(world)
        world.announce_workload(self.ref)

    def sync(self, world: ControllerContext) -> None:
        due, self._due = self._due, False
        if not (due and self.workload.replicas and self._make_way(world)):
            return
        world.note_assumption("A CronJob is judged by one run of its Job, which starts at once whatever the schedule.")
        job = self._cron_job.job(self.next_name())
        earlier = [each.blueprint for each in self._jobs(world) if each.blueprint.sibling]
        blueprint = (earlier[-1] if earlier else self.blueprint).revised(job.spec.template, owner_of(job))
        world.owners.add(JobController(job, blueprint), self.ref)
        world.wake(job.ref)

    def finish_runs(self, state: ClusterState, owners: OwnerTree) -> None:
        for ref in owners.children.get(self.ref, ()):
            pods = state.pods_of(ref)
            if pods and all(pod.ready and not pod.found for pod in pods) and (job := owners.get(ref)):
                job.replicas = 0
                for pod in pods:
                    state.remove_pod(pod)

    def fingerprint(self) -> Hashable:
        return super().fingerprint(), self._due

    def _jobs(self, world: ControllerContext) -> list[JobController]:
        children = map(world.owners.get, world.owners.children.get(self.ref, ()))
        return [each for each in children if isinstance(each, JobController)]

    def _make_way(self, world: ControllerContext) -> bool:
        """End the earlier runs that may not overlap with the next. Return False if one of them never ends."""
        policy = self._cron_job.spec.concurrency_policy
        if policy == "Forbid" and not all(pod.node for pod in world.owners.pods_of(self.ref, world.state)):
            return False
        if policy in ("Forbid", "Replace"):
            self._delete_jobs(world)
        return True

    def _delete_jobs(self, world: ControllerContext) -> None:
        for job in self._jobs(world):
            job.delete(world)
