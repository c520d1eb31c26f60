"""Tests waiting pods on the groups' templates. A test is made once for all the scans that would repeat it."""

from itertools import takewhile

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


class TemplateTests:
    """Serves one scan."""

    def __init__(self, snapshot: ClusterState, setup: AutoscalerSetup) -> None:
        self._snapshot = snapshot
        self._setup = setup
        self._estimators: dict[NodeTemplate, Estimator] = {}
        self._leading: dict[Template, frozenset[str]] = {}
        self._tested: dict[Template, dict[NodeTemplate, list[Rejection]]] = {}

    def all_rejections(self, pod: Template, template: NodeTemplate) -> list[Rejection]:
        if pod not in self._tested:
            self._tested[pod] = self._tested_in_like_surroundings(pod)
        tested = self._tested[pod]
        if template not in tested:
            tested[template] = self._estimator(template).rejections(pod)
        return tested[template]

    def first_rejections(self, pod: Template, template: NodeTemplate) -> list[Rejection]:
        """At least those of the first filter that fails, which are all that the real autoscaler sees."""
        lasting = self.lasting_rejections(pod, template)
        is_whole = len(self._leading_filters(pod)) == len(self._setup.filters.profile.filters_for(pod))
        if is_whole or (lasting and not self._snapshot.release.every_filter_runs):
            return lasting
        return self.all_rejections(pod, template)

    def lasting_rejections(self, pod: Template, template: NodeTemplate) -> list[Rejection]:
        """At least the first of those by the leading filters, which no pod or node elsewhere can change."""
        if not (leading := self._leading_filters(pod)):
            return []
        store = self._snapshot.store
        # Templates last until a DaemonSet changes, but a new node or claim can change what the volume filters say.
        if not pod.has_volumes:
            return self._rejections_by(leading, pod, template, store.memo(DaemonSet))
        filters = () if self._snapshot.release.every_filter_runs else self._setup.filters.profile.filters_for(pod)
        plain = frozenset(each.name for each in takewhile(lambda each: each.static or each.local, filters))
        found = self._rejections_by(plain, pod, template, store.memo(DaemonSet)) if plain else []
        return found or self._rejections_by(leading, pod, template, store.whole_memo)

    def _rejections_by(
        self, names: frozenset[str], pod: Template, template: NodeTemplate, memo: Memo
    ) -> list[Rejection]:
        return memo.once(
            (template, pod, names),
            lambda: [each for each in self.all_rejections(pod, template) if each.plugin in names],
        )

    def take_estimator(self, template: NodeTemplate) -> Estimator:
        return self._estimators.pop(template, None) or Estimator(self._snapshot, template, self._setup)

    def _tested_in_like_surroundings(self, pod: Template) -> dict[NodeTemplate, list[Rejection]]:
        state, profile = self._snapshot, self._setup.filters.profile
        surroundings = tuple(each.surroundings(pod, state) for each in profile.filters_for(pod))
        if None in surroundings:
            return {}
        memo = state.store.whole_memo if pod.has_volumes or pod.may_need_devices else state.store.memo(DaemonSet)
        return memo.once("template tests", lambda: Memo(_SURROUNDINGS_KEPT)).once((profile, pod, surroundings), dict)

    def _leading_filters(self, pod: Template) -> frozenset[str]:
        if pod not in self._leading:
            profile, state = self._setup.filters.profile, self._snapshot
            filters = [] if profile.pod_rejection(pod, state) else profile.filters_for(pod)
            leading = takewhile(lambda each: not each.reads_other_nodes(pod, state), filters)
            self._leading[pod] = frozenset(each.name for each in leading)
        return self._leading[pod]

    def _estimator(self, template: NodeTemplate) -> Estimator:
        if template not in self._estimators:
            self._estimators[template] = Estimator(self._snapshot, template, self._setup)
        return self._estimators[template]
