"""Tests waiting pods on the groups' templates. What a template alone decides is worked out once, for all scans."""

from itertools import takewhile

from podplan.autoscaler.scale_up.estimator import Estimator
from podplan.autoscaler.setup import AutoscalerSetup
from podplan.autoscaler.templates.template import NodeTemplate
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.objects.workloads import DaemonSet
from podplan.scheduler.evidence import Rejection


class TemplateTests:
    """Serves one scan."""

    def __init__(self, snapshot: ClusterState, setup: AutoscalerSetup) -> None:
        self._snapshot = snapshot
        self._setup = setup
        self._estimators: dict[NodeTemplate, Estimator] = {}
        self._cluster_decides: dict[Template, bool] = {}
        # It lasts as long as the templates do.
        self._memo = snapshot.store.memo(DaemonSet)

    def all_rejections(self, pod: Template, template: NodeTemplate) -> list[Rejection]:
        return self._estimator(template).rejections(pod)

    def first_rejections(self, pod: Template, template: NodeTemplate) -> list[Rejection]:
        """At least those of the first filter that fails, which are all that the real autoscaler sees."""
        profile, snapshot = self._setup.filters.profile, self._snapshot
        if pod not in self._cluster_decides:
            self._cluster_decides[pod] = snapshot.release.every_filter_runs or bool(
                profile.pod_rejection(pod, snapshot)
            )
        if not self._cluster_decides[pod]:
            key = (self._setup, template, pod)
            if lasting := self._memo.once(key, lambda: self._lasting_rejections(pod, template)):
                return lasting
        return self.all_rejections(pod, template)

    def take_estimator(self, template: NodeTemplate) -> Estimator:
        return self._estimators.pop(template, None) or Estimator(self._snapshot, template, self._setup)

    def _lasting_rejections(self, pod: Template, template: NodeTemplate) -> list[Rejection]:
        """Those of the leading filters, which read only the new node and its own pods."""
        filters = self._setup.filters.profile.filters_for(pod)
        leading = {each.name for each in takewhile(lambda each: each.static or each.local, filters)}
        return [each for each in self.all_rejections(pod, template) if each.plugin in leading]

    def _estimator(self, template: NodeTemplate) -> Estimator:
        if template not in self._estimators:
            self._estimators[template] = Estimator(self._snapshot, template, self._setup)
        return self._estimators[template]
