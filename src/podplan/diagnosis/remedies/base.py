"""What every remedy is: a change that can be rehearsed, and the words that describe it."""

from enum import IntEnum
from typing import Any

from msgspec import Struct

from podplan.objects.edits import Edit
from podplan.objects.meta import KubeObject
from podplan.objects.node_groups import NodeGroup
from podplan.objects.phrases import named
from podplan.simulation.operations.base import Operation


class Harm(IntEnum):
    """What a remedy costs, whatever the run shows."""

    NONE = 0
    # Money, or a looser rule.
    MINOR = 1
    DOWNTIME = 2
    DATA_LOSS = 3


class Remedy(Struct, frozen=True):
    """One change that might help, worded where it is proposed."""

    # An instruction without a full stop: `Set maxUnavailable to 1 and maxSurge to 0`.
    summary: str
    harm: Harm = Harm.NONE
    # As sentences, the costs that no rehearsal shows.
    costs: tuple[str, ...] = ()
    # A shell command, for a remedy whose changes do not imply one.
    command: str | None = None
    # Whether it is safe depends on the program, so it is never written to a file.
    needs_judgement: bool = False
    # Shared by remedies that differ only in degree. A fix with one of them answers a finding that proposes another.
    idea: str = ""

    # The fields from here on say what to change. With all of them empty it is advice, and never verified.

    # Against the owning object, never against a managed pod.
    edits: tuple[Edit, ...] = ()
    # Nodes too.
    created: tuple[KubeObject, ...] = ()
    # Done first, until the cluster is at rest: an uncordon, a restart, a deletion.
    operations: tuple[Operation, ...] = ()
    # New values for fields of the rehearsed `Drain` or `Upgrade`, by attribute name.
    operation_fields: dict[str, Any] = {}
    # Each replaces the group of its name, or is added.
    node_groups: tuple[NodeGroup, ...] = ()
    autoscaler_flags: tuple[str, ...] = ()
    karpenter_flags: tuple[str, ...] = ()
    # The custom resource in which the change must be made, since its operator manages the workload.
    managed_by: str = ""

    def instruction(self) -> str:
        """Return the summary, with the place to make the change if that is not the workload itself."""
        if self.managed_by:
            return f"{self.summary}, through {named(self.managed_by)}, whose operator would undo a direct edit"
        return self.summary

    def merged_with(self, later: "Remedy") -> "Remedy | None":
        """Return one remedy that words both, where they add up to one decision."""
        return None
