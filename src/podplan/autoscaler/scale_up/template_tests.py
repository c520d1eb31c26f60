"""Tests waiting pods on the groups' templates. A test is made once for all the scans that would repeat it."""

from itertools import takewhile
from typing import NamedTuple

from msgspec.structs import replace

from podplan.autoscaler.scale_up.estimator import Estimator
from podplan.autoscaler.setup import AutoscalerSetup
from podplan.autoscaler.templates.template import NodeTemplate
from podplan.cluster.arrays import Memo
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.objects.workloads import DaemonSet
from podplan.scheduler.evidence import Rejection

# With a spread by hostname, each one is as large as the cluster.
_SURROUNDINGS_KEPT = 512
_Tested = dict[NodeTemplate, list[Rejection]]


class _Stage(NamedTuple):
    """How many of a pod's filters run, and what they have said of each template in this scan and others."""

    filters: int
    tested: _Tested


class TemplateTests:
    """Serves one scan."""

    def __init__(self, snapshot: ClusterState, setup: AutoscalerSetup) -> None:
        self._snapshot = snapshot
        self._profile = setup.filters.profile
        self._setup = setup
        self._estimators: dict[NodeTemplate, Estimator] = {}
        self._stages: dict[Template, list[_Stage]] = {}
        self._last_stage: dict[Template, _Stage] = {}

    def all_rejections(self, pod: Template, template: NodeTemplate) -> list[Rejection]:
        return self._estimator(template).rejections(pod)

    def first_rejections(self, pod: Template, template: NodeTemplate) -> list[Rejection]:
        """Those that the real autoscaler sees, perhaps without evidence. Most releases stop at the first that fails."""
        if self._snapshot.release.every_filter_runs:
            return self.all_rejections(pod, template)
        lasting, filters = self.lasting_rejections(pod, template), len(self._profile.filters_for(pod))
        if lasting or any(stage.filters == filters for stage in self._stages[pod]):
            return lasting
        if pod not in self._last_stage:
            self._last_stage[pod] = _Stage(filters, self._tested_in_like_surroundings(pod))
        return self._test(pod, template, self._last_stage[pod])

    def lasting_rejections(self, pod: Template, template: NodeTemplate) -> list[Rejection]:
        """Those of the first filter that fails, if no pod or node elsewhere can change that."""
        if pod not in self._stages:
            self._stages[pod] = self._lasting_stages(pod)
        for stage in self._stages[pod]:
            if found := self._test(pod, template, stage):
                return found
        return []

    def take_estimator(self, template: NodeTemplate) -> Estimator:
        return self._estimators.pop(template, None) or Estimator(self._snapshot, template, self._setup)

    def _test(self, pod: Template, template: NodeTemplate, stage: _Stage) -> list[Rejection]:
        if template not in stage.tested:
            found = self._estimator(template).first_rejections(pod, stage.filters)
            # The words hold for other scans too, but the numbers and names behind them may not.
            stage.tested[template] = [replace(each, evidence=None) for each in found]
        return stage.tested[template]

    def _lasting_stages(self, pod: Template) -> list[_Stage]:
        state, store = self._snapshot, self._snapshot.store
        filters = [] if self._profile.pod_rejection(pod, state) else self._profile.filters_for(pod)
        leading = list(takewhile(lambda each: not each.reads_other_nodes(pod, state), filters))
        # Templates last until a DaemonSet changes, but a new node or claim can change what the volume filters say.
        plain = list(takewhile(lambda each: each.static or each.local, leading)) if pod.has_volumes else leading
        stages = [(plain, store.memo(DaemonSet)), *([(leading, store.whole_memo)] if leading != plain else [])]
        return [_Stage(len(own), memo.once((self._profile, pod, len(own)), dict)) for own, memo in stages if own]

    def _tested_in_like_surroundings(self, pod: Template) -> _Tested:
        state, profile = self._snapshot, self._profile
        surroundings = tuple(each.surroundings(pod, state) for each in profile.filters_for(pod))
        if None in surroundings:
            return {}
        memo = state.store.whole_memo if pod.has_volumes or pod.may_need_devices else state.store.memo(DaemonSet)
        return memo.once("template tests", lambda: Memo(_SURROUNDINGS_KEPT)).once((profile, pod, surroundings), dict)

    def _estimator(self, template: NodeTemplate) -> Estimator:
        if template not in self._estimators:
            self._estimators[template] = Estimator(self._snapshot, template, self._setup)
        return self._estimators[template]
