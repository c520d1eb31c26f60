"""A decision to take nodes away, and why a node stays, as objects and numbers."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from podplan.cluster.live_pod import LivePod
from podplan.karpenter.disruption.budgets import Reason
from podplan.karpenter.disruption.residents import Residents
from podplan.karpenter.nodes import ManagedNode
from podplan.karpenter.pools import Pool
from podplan.karpenter.refusals import Refusal
from podplan.karpenter.scheduling.claim import Claim


class Why(StrEnum):
    """The values appear in results."""

    DRAINING = "draining"
    NOT_INITIALIZED = "not-initialized"
    OPTED_OUT = "opted-out"
    NOMINATED = "nominated"
    NOT_SAFE_TO_EVICT = "not-safe-to-evict"
    BUDGET_SPENT = "budget-spent"
    SEVERAL_BUDGETS = "several-budgets"
    POOL_BUDGET = "pool-budget"
    CONSOLIDATION_OFF = "consolidation-off"
    NOT_EMPTY = "not-empty"
    TOO_RECENT = "too-recent"
    UNKNOWN_TYPE = "unknown-type"
    NO_DESTINATION = "no-destination"
    NEEDS_SEVERAL_NODES = "needs-several-nodes"
    NO_CHEAPER_NODE = "no-cheaper-node"
    SPOT_TO_SPOT_OFF = "spot-to-spot-off"
    TOO_FEW_SPOT_TYPES = "too-few-spot-types"
    MIN_VALUES = "min-values"
    SAVING_TOO_SMALL = "saving-too-small"
    POOL_OVER_LIMIT = "pool-over-limit"
    # Nothing holds it: the run ended first.
    NOT_YET = "not-yet"


@dataclass(frozen=True)
class Stay:
    why: Why
    pod: LivePod | None = None
    # The PodDisruptionBudgets that it is about.
    budgets: tuple[str, ...] = ()
    # For `no-destination`: why each pool refuses the pod.
    refusals: list[Refusal] = field(default_factory=list)
    # When it ends by itself.
    until: float | None = None


class Candidate(NamedTuple):
    node: ManagedNode
    pool: Pool
    residents: Residents
    # For one hour. 0 if its offering is not in the catalogue.
    price: float


@dataclass(frozen=True)
class Command:
    reason: Reason
    candidates: list[Candidate]
    replacements: list[Claim] = field(default_factory=list)
    # The nodes that are meant to take its pods.
    destinations: tuple[str, ...] = ()

    @property
    def nodes(self) -> list[str]:
        return [each.node.name for each in self.candidates]

    @property
    def saving(self) -> float:
        return sum(each.price for each in self.candidates) - sum(each.lowest_price for each in self.replacements)
