"""Why a node stays, as objects and numbers."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from podplan.cluster.live_pod import LivePod
from podplan.scheduler.evidence import Rejection


class Reason(StrEnum):
    """The values appear in results."""

    UNMANAGED = "unmanaged"
    OPTED_OUT = "opted-out"
    GROUP_AT_MINIMUM = "group-at-minimum"
    CLUSTER_AT_MINIMUM = "cluster-at-minimum"
    ABOVE_THRESHOLD = "above-threshold"
    NO_DESTINATION = "no-destination"
    NOT_SAFE_TO_EVICT = "not-safe-to-evict"
    NO_CONTROLLER = "no-controller"
    CONTROLLER_GONE = "controller-gone"
    TOO_FEW_REPLICAS = "too-few-replicas"
    SYSTEM_POD = "system-pod"
    LOCAL_STORAGE = "local-storage"
    BUDGET_SPENT = "budget-spent"


class Utilisation(NamedTuple):
    """Of the resource that decides."""

    resource: str
    requested: int
    allocatable: int
    threshold: float

    @property
    def ratio(self) -> float:
        return self.requested / self.allocatable if self.allocatable > 0 else 0.0


@dataclass(frozen=True)
class Unremovable:
    reason: Reason
    pod: LivePod | None = None
    # The volumes, budget, controller or resources that the reason is about.
    subjects: tuple[str, ...] = ()
    utilisation: Utilisation | None = None
    # For `no-destination`: why each other node refuses the pod. Filled in only on request.
    rejections: dict[str, list[Rejection]] | None = None
    # When the reason ends by itself.
    until: float | None = None


class Removal(NamedTuple):
    node: str
    group: str
    # The pods that must move. With none, the node counts as empty.
    pods: tuple[LivePod, ...]
    utilisation: Utilisation
    unneeded_since: float
