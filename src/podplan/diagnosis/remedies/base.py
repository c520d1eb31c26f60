"""What every remedy is: a change that can be rehearsed, and the words that describe it."""

from abc import abstractmethod
from enum import IntEnum
from typing import Any, ClassVar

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


class Remedy(Struct, frozen=True, kw_only=True):
    """One change that might help. A subclass names the idea and holds the numbers that its wording needs.

    These fields say what to change, so that it can be tried. With all of them empty it is advice, and never verified.
    """

    harm: ClassVar[int] = Harm.NONE
    # Whether it is safe depends on the program, so it is never written to a file.
    needs_judgement: ClassVar[bool] = False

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
    # The custom resource in which the change must be made, since its operator manages the workload.
    managed_by: str = ""

    @abstractmethod
    def describe(self) -> str:
        """Return an instruction without a full stop: `Set maxUnavailable to 1 and maxSurge to 0`."""

    def instruction(self) -> str:
        """Return the description, with the place to make the change if that is not the workload itself."""
        if self.managed_by:
            return f"{self.describe()}, through {named(self.managed_by)}, whose operator would undo a direct edit"
        return self.describe()

    def costs(self) -> list[str]:
        """Return, as sentences, the costs that no rehearsal shows."""
        return []

    def command(self) -> str | None:
        """Return a shell command, for a remedy whose fields do not imply one."""
        return None

    def merged_with(self, later: "Remedy") -> "Remedy | None":
        """Return one remedy that words both, where they add up to one decision."""
        return None
