"""What a scale-up decision rests on, as objects and numbers."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from podplan.autoscaler.templates.template import NodeTemplate
from podplan.cluster.live_pod import LivePod
from podplan.objects.node_groups import Increase, NodeGroup
from podplan.scheduler.evidence import Rejection


class SkipReason(StrEnum):
    """Why a group cannot grow, whatever the pod."""

    UNHEALTHY = "unhealthy"
    NO_TEMPLATE = "no-template"
    BACKOFF = "backoff"
    AT_MAXIMUM = "at-maximum"
    CLUSTER_LIMIT = "cluster-limit"
    NODE_TOTAL = "node-total"


class Skip(NamedTuple):
    bar: SkipReason
    # The real autoscaler's words.
    reason: str
    # `cpu`, `memory` or both, for a cluster limit.
    resources: tuple[str, ...] = ()
    # The end of a backoff.
    until: float | None = None


@dataclass(frozen=True)
class GroupVerdict:
    """One pod against one group. A group that is skipped is tested all the same, although the real one is not."""

    group: NodeGroup
    size: int
    template: NodeTemplate | None
    skip: Skip | None
    # Of the filters that fail on the template. In a scan, only of the first, and without evidence.
    rejections: tuple[Rejection, ...]
    # What the NotTriggerScaleUp event counts for this group.
    reasons: tuple[str, ...]

    @property
    def fits(self) -> bool:
        return self.skip is None and not self.rejections


@dataclass(frozen=True)
class Refusal:
    """Like pods for which no group grows."""

    pods: list[LivePod]
    verdicts: list[GroupVerdict]
    # The NotTriggerScaleUp text; None where the real autoscaler sends no event.
    message: str | None


@dataclass(frozen=True)
class Option:
    """What growing one group would achieve."""

    template: NodeTemplate
    nodes: int
    pods: list[LivePod]
    similar: list[NodeGroup] = field(default_factory=list)

    @property
    def group(self) -> NodeGroup:
        return self.template.group


@dataclass(frozen=True)
class ScaleUp:
    increases: list[Increase]
    # None when groups are raised to their minimum size.
    chosen: Option | None = None
    options: list[Option] = field(default_factory=list)
