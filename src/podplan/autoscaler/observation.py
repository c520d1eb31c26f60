"""What one scan reads, and what it decides."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from podplan.autoscaler.health import Backoff, GroupSize
from podplan.autoscaler.scale_down.evidence import Removal
from podplan.autoscaler.scale_up.evidence import Refusal, ScaleUp
from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.objects.policies import PodDisruptionBudget
from podplan.scheduler.preemption import stored_allowance

NEVER = float("inf")


@dataclass
class Observation:
    state: ClusterState
    now: float
    sizes: Mapping[str, GroupSize]
    # The pods that the scheduler has tried and found no node for.
    unschedulable: Sequence[LivePod] = ()
    # The nodes that the autoscaler is removing, and those of them that it has to drain.
    deleting: Collection[str] = ()
    draining: Collection[str] = ()
    disruptions_allowed: Callable[[PodDisruptionBudget], int] = stored_allowance
    # Stays the same for as long as no pod or node changes.
    revision: int = 0
    # Equal for two observations, of any runs, whose nodes hold the same DaemonSet and mirror pods.
    residents: Hashable = field(default_factory=object)


@dataclass
class Scan:
    # False if too many nodes are unready, in which case nothing is scaled.
    healthy: bool = True
    failures: list[Backoff] = field(default_factory=list)
    # By group, how many instances to give up because they never registered.
    abandoned: dict[str, int] = field(default_factory=dict)
    scale_up: ScaleUp | None = None
    refusals: list[Refusal] = field(default_factory=list)
    # No group can grow for such pods, wherever the others go. That holds until a node or a stored object changes, or a
    # daemon on one of the nodes that the templates are copied from.
    hopeless: frozenset[Template] = frozenset()
    copied_nodes: frozenset[str] = frozenset()
    removals: list[Removal] = field(default_factory=list)
    # None if scale-down was not looked at.
    unneeded: list[str] | None = None
    # If the cluster stays as it is, no scan decides anything until after these times.
    scale_up_due: float = NEVER
    scale_down_due: float = NEVER
