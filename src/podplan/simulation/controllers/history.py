"""What StatefulSets and DaemonSets share: pods that name their revision, and a ControllerRevision for each template.

Upstream: pkg/controller/history/controller_history.go.
"""

from collections.abc import Hashable

from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.objects import labels
from podplan.objects.controller_revision import ControllerRevision
from podplan.objects.pod import PodTemplateSpec
from podplan.objects.workloads import Workload
from podplan.simulation.controllers.base import ControllerContext
from podplan.simulation.controllers.blueprint import Blueprint
from podplan.simulation.controllers.faults import all_broken, images_of, runs_alike, unpullable_images
from podplan.simulation.controllers.template_changes import belongs_to, has_template_of, runs_otherwise_than
from podplan.simulation.controllers.workload import WorkloadController


def revision_of(pod: LivePod) -> str:
    return pod.template.labels.get(labels.REVISION_HASH, "")


class HistoryController(WorkloadController):
    restartable = True

    def __init__(self, workload: Workload, blueprint: Blueprint) -> None:
        super().__init__(workload, blueprint)
        # The hash of the present template.
        self.revision = revision_of(blueprint.sibling) if blueprint.sibling else ""
        # For each revision that pods were found of, whether it is broken.
        self.broken: dict[str, bool] = {}

    def learn(self, pods: list[LivePod], state: ClusterState, now: float) -> None:
        by_revision: dict[str, list[LivePod]] = {}
        for pod in pods:
            by_revision.setdefault(revision_of(pod) or self.revision, []).append(pod)
        self.broken = {revision: all_broken(each, state, now) for revision, each in by_revision.items()}
        self.unpullable |= unpullable_images(pods)
        sibling, template = self.blueprint.sibling, self.workload.spec.template
        if sibling is None:
            return
        if self.revision in by_revision:
            if revision_of(sibling) not in ("", self.revision):
                sibling = max(by_revision[self.revision], key=lambda pod: pod.created)
            self.blueprint = self.blueprint.learnt_from(sibling, template, state)
            self.never_ready = self.broken[self.revision] or self.cannot_pull(template.spec)
            return
        made_from = self.template_of(revision_of(sibling), state)
        self.blueprint = self.blueprint.learnt_from(sibling, made_from, state)
        if self.broken.get(revision_of(sibling)):
            images = images_of(template.spec)
            same = (
                runs_alike(template.spec, made_from.spec) if made_from else images <= images_of(sibling.template.spec)
            )
            self.never_ready = same or self.cannot_pull(template.spec)

    def update(self, world: ControllerContext, workload: Workload, *, new_template: bool) -> None:
        restarted = workload is self.workload and self.revision
        earlier = self._rolled_back_to(workload, world.state) if new_template and not restarted else ""
        self.broken = self.broken | {self.revision: self.never_ready}
        super().update(world, workload, new_template=new_template)
        if new_template:
            self.revision = earlier or self.new_revision()
            self.never_ready = self.broken.get(self.revision, self.never_ready)

    def take_pods(self, world: ControllerContext, pods: list[LivePod]) -> None:
        self.learn(pods, world.state, world.clock.now)
        images = images_of(self.workload.spec.template.spec)
        alike = {revision_of(pod) for pod in pods if images <= images_of(pod.template.spec)}
        if alike and all(map(self.broken.get, alike)):
            revisions = [each for each in self.history(world.state) if each.pod_label in alike]
            if revisions and all(runs_otherwise_than(each, self.workload) for each in revisions):
                self._doubt_the_cure(world)
            else:
                self.never_ready = True

    def fails(self, pod: LivePod) -> bool:
        """Pods of a good and of a broken revision may be starting side by side."""
        revision = revision_of(pod) or self.revision
        if revision == self.revision:
            return self.never_ready
        return self.broken.get(revision, self.cannot_pull(pod.template.spec))

    def new_revision(self) -> str:
        return f"new{self.generation}"

    def fingerprint(self) -> Hashable:
        return super().fingerprint(), self.revision, self.never_ready

    def history(self, state: ClusterState) -> list[ControllerRevision]:
        """Its revisions, and the orphans that it would adopt. Oldest first."""
        found = (each for each in state.inventory.all(ControllerRevision) if belongs_to(each, self.workload))
        return sorted(found, key=lambda each: each.revision)

    def template_of(self, revision: str, state: ClusterState) -> PodTemplateSpec | None:
        return next((each.template for each in self.history(state) if each.pod_label == revision), None)

    def _rolled_back_to(self, workload: Workload, state: ClusterState) -> str:
        """Return the other revision that has this workload's template, or ""."""
        others = [each for each in self.history(state) if each.pod_label != self.revision]
        return next((each.pod_label for each in reversed(others) if has_template_of(each, workload)), "")
