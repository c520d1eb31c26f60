"""Why a NodePool launches no node for a pod, as names and numbers."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from podplan.karpenter.requirements import Values
from podplan.objects.node import Taint


class Refusal(Struct, frozen=True, kw_only=True):
    # The pool's name.
    pool: str


class Unusable(Refusal, frozen=True):
    why: Literal["not-ready", "deleting", "fixed-replicas", "no-catalogue", "no-types", "out-of-stock"]


class Untolerated(Refusal, frozen=True):
    taint: Taint


class LabelConflict(Refusal, frozen=True):
    key: str
    wanted: Values
    # None if the pool does not define the label.
    offered: Values | None
    # Whether it is a volume that asks, and not the pod.
    for_volume: bool = False


class TooLarge(Refusal, frozen=True):
    resource: str
    needed: int
    # The most that one of the types in question has beside its DaemonSets. If that is enough, it lacks something else.
    most: int


class PortTaken(Refusal, frozen=True):
    """A DaemonSet has the host port on every type."""


class TopologyUnmet(Refusal, frozen=True):
    kind: Literal["spread", "affinity", "anti-affinity"]
    key: str
    # The domains in which the rule would let the pod run.
    open_domains: tuple[str, ...] = ()


class TooFewValues(Refusal, frozen=True):
    key: str
    wanted: int
    found: int


class AtLimit(Refusal, frozen=True):
    resource: str
    limit: int
    used: int
    # What the smallest type that holds the pod would add.
    needed: int


# The less stands between the pod and a node, the earlier.
_NEAREST_FIRST = (AtLimit, TooFewValues, TopologyUnmet, TooLarge, PortTaken, LabelConflict, Unusable, Untolerated)


def nearest_first(refusals: Iterable[Refusal]) -> list[Refusal]:
    return sorted(refusals, key=lambda each: _NEAREST_FIRST.index(type(each)))
