"""The taints that the autoscaler reads a meaning into, and the two that it sets."""

from podplan.autoscaler.releases import AutoscalerRelease
from podplan.autoscaler.settings import Settings
from podplan.objects import labels
from podplan.objects.node import Taint

TO_BE_DELETED = Taint(labels.TO_BE_DELETED, "", "NoSchedule")
DELETION_CANDIDATE = Taint(labels.DELETION_CANDIDATE, "", "PreferNoSchedule")
STARTUP_PREFIX = "startup-taint." + labels.AUTOSCALER_PREFIX
STATUS_PREFIX = "status-taint." + labels.AUTOSCALER_PREFIX
IGNORE_PREFIX = "ignore-taint." + labels.AUTOSCALER_PREFIX

# The autoscaler leaves these off a template. Upstream: utils/taints/taints.go, NodeConditionTaints.
PASSING = frozenset(
    {
        TO_BE_DELETED.key,
        DELETION_CANDIDATE.key,
        labels.NOT_READY,
        labels.UNREACHABLE,
        labels.UNSCHEDULABLE,
        labels.NETWORK_UNAVAILABLE,
        *labels.PRESSURE_TAINTS,
        "node.cloudprovider.kubernetes.io/uninitialized",
        "node.cloudprovider.kubernetes.io/shutdown",
    }
)


class TaintRules:
    def __init__(self, settings: Settings, release: AutoscalerRelease) -> None:
        self._startup_keys = {*settings.startup_taint, *settings.ignore_taint}
        self._passing_keys = PASSING.union(settings.status_taint)
        self._startup_prefixes = settings.startup_taint_prefix
        self._status_prefixes: tuple[str, ...] = ()
        if release.ignore_taint_prefix:
            self._startup_prefixes += (IGNORE_PREFIX,)
        if release.startup_and_status_taints:
            self._startup_prefixes += (STARTUP_PREFIX,)
            self._status_prefixes += (STATUS_PREFIX,)

    def is_startup(self, taint: Taint) -> bool:
        """A node that has such a taint is still on its way."""
        return taint.key in self._startup_keys or taint.key.startswith(self._startup_prefixes)

    def lasting(self, taints: tuple[Taint, ...]) -> tuple[Taint, ...]:
        """Those that a template keeps."""
        kept = (taint for taint in taints if taint.key not in self._passing_keys and not self.is_startup(taint))
        return tuple(taint for taint in kept if not taint.key.startswith(self._status_prefixes))
