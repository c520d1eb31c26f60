"""Where every run of a rehearsal begins."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from podplan.cluster.arrays import Memo
from podplan.cluster.building import build_state
from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.objects.inventory import Inventory
from podplan.objects.node_groups import Late
from podplan.objects.origin import Origin
from podplan.objects.releases import Release
from podplan.objects.versions import Version
from podplan.scheduler.config import scheduler_setup
from podplan.scheduler.config.gke import gke_configuration
from podplan.scheduler.profile import SchedulerSetup
from podplan.simulation.controllers.owners import Owners
from podplan.simulation.controllers.registry import restore_controllers

# Several entries for each workload of the largest cluster.
_MOST_REMEMBERED = 2**20


class Timing(NamedTuple):
    """Typical durations, in seconds. Runs vary around them."""

    pod_startup: float = 10.0
    pod_shutdown: float = 5.0
    node_startup: float = 90.0


@dataclass(frozen=True)
class Facts:
    """All that was read or set. A fix is tried by changing a copy of this and starting again."""

    inventory: Inventory
    release: Release
    now: float
    scheduler_config: Any = None
    scheduler_config_origin: Origin | None = None
    timing: Timing = field(default_factory=Timing)
    # What options say about an add-on, under a key of its own.
    addon_settings: Mapping[str, Any] = field(default_factory=dict)
    # What settles late on every new node.
    late: tuple[Late, ...] = ()
    # What has been worked out about single objects. Changed copies of the facts share it.
    memo: Memo = field(default_factory=lambda: Memo(_MOST_REMEMBERED), compare=False, repr=False)
    # Whether `timing.pod_startup` was given, and so holds whatever the live pods show.
    states_startup: bool = False
    # The version that the cluster runs, where `release` only stands in for it.
    real_version: Version | None = None

    @property
    def cluster_version(self) -> Version:
        """The release, or the older version that it stands in for."""
        return min(self.real_version or self.release.version, self.release.version)


class ReplicaCounts(NamedTuple):
    """A workload's pods that are not terminating."""

    placement: dict[str, int]
    pending: int
    ready: int

    @classmethod
    def of(cls, pods: list[LivePod]) -> ReplicaCounts:
        live = [pod for pod in pods if not pod.terminating]
        placement = dict(Counter([pod.node for pod in live]))
        return cls(placement, placement.pop("", 0), sum([pod.ready for pod in live]))


@dataclass(eq=False)
class Start:
    """Never changed: each run forks it."""

    facts: Facts
    state: ClusterState
    setup: SchedulerSetup
    owners: Owners
    now: float
    # How to build it again. Another process gets this, since it is far smaller than the result.
    recipe: Callable[[], Start]
    # The nodes whose kubelets do not answer.
    dead: frozenset[str]
    # What runs have worked out about the start, for later runs.
    memo: Memo = field(default_factory=lambda: Memo(_MOST_REMEMBERED), init=False)
    # What provisioners left behind in the run that this start follows.
    saved: Mapping[str, Any] = field(default_factory=dict)

    def replica_counts(self, workload: str) -> ReplicaCounts:
        return self.memo.once(workload, lambda: ReplicaCounts.of(self.owners.pods_of(workload, self.state)))

    def __reduce__(self) -> tuple[Callable[[], Start], tuple[()]]:
        return self.recipe, ()


def begin(facts: Facts) -> Start:
    state = build_state(facts.inventory, facts.release, facts.now)
    config = (
        gke_configuration(facts.inventory, facts.release) if facts.scheduler_config is None else facts.scheduler_config
    )
    setup = scheduler_setup(facts.release, config, facts.scheduler_config_origin)
    dead = frozenset(node.name for node in state.nodes.objects if not node.ready)
    return Start(facts, state, setup, restore_controllers(state, facts.now), facts.now, partial(begin, facts), dead)
