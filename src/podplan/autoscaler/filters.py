"""The scheduler's filters as the autoscaler runs them: the default profile of its own release, not the cluster's."""

from podplan.autoscaler.releases import AutoscalerRelease
from podplan.cluster.state import ClusterState
from podplan.objects.releases import nearest_release
from podplan.scheduler.config import scheduler_setup
from podplan.scheduler.evidence import Rejection
from podplan.scheduler.plugins.dynamic_resources import DynamicResources
from podplan.scheduler.profile import DEFAULT_SCHEDULER, Profile
from podplan.scheduler.refusals import counted_rejections

_FIRST_PREDICATES = ("NodeResourcesFit", "TaintToleration")


class Filters:
    def __init__(self, release: AutoscalerRelease, *, sees_devices: bool) -> None:
        self._release = release
        self._scheduler_release = nearest_release(release.version)
        plugins = scheduler_setup(self._scheduler_release).profiles[DEFAULT_SCHEDULER].filters
        if not release.scheduler_framework:
            first = [each for name in _FIRST_PREDICATES for each in plugins if each.name == name]
            plugins = first + [each for each in plugins if each not in first and each.name != "PodTopologySpread"]
        plugins = [each for each in plugins if sees_devices or not isinstance(each, DynamicResources)]
        # The real autoscaler allocates devices in its simulation, but binds no volumes.
        self.profile = Profile(plugins, [], [each for each in plugins if isinstance(each, DynamicResources)])

    def view(self, state: ClusterState) -> ClusterState:
        """A view on which the filters behave as in the scheduler code that the autoscaler was built with."""
        view = state.view()
        view.release = self._scheduler_release
        return view

    def reasons(self, rejections: list[Rejection]) -> tuple[str, ...]:
        """The words of the first filter that fails."""
        return tuple(map(self._worded, counted_rejections(rejections, self._scheduler_release)))

    def _worded(self, rejection: Rejection) -> str:
        if rejection.plugin == "NodeAffinity" and self._release.old_selector_reason:
            return "node(s) didn't match node selector"
        if not self._release.scheduler_framework:
            if rejection.plugin == "TaintToleration":
                return "node(s) had taints that the pod didn't tolerate"
            if rejection.reason == "Too many pods":
                return "Insufficient pods"
        return rejection.reason
