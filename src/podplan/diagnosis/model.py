"""The vocabulary of diagnosis: a cause with its evidence, what could be done about it, and a finding."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

from msgspec import Struct

from podplan.objects.edits import Edit
from podplan.objects.meta import KubeObject
from podplan.objects.node_groups import NodeGroup
from podplan.objects.origin import FieldPath, Origin
from podplan.simulation.operations.base import Operation
from podplan.simulation.symptoms import Severity, Symptom

if TYPE_CHECKING:
    from podplan.diagnosis.fixes.model import Fix

Certainty = Literal["happening", "certain", "possible"]


class Cause(Struct, frozen=True, kw_only=True):
    """A subclass holds the objects and numbers of one cause, as plain values. `report.wording` makes the sentence."""

    id: ClassVar[str]

    # The workload, or whatever else the user would change. There is one finding for each subject and id.
    subject: str


class Remedy(Struct, frozen=True, kw_only=True):
    """One change that might help. A subclass names the idea and holds the numbers that its wording needs.

    These fields say what to change, so that it can be tried. With all of them empty it is advice, and never verified.
    """

    # What it costs whatever the run shows: 0 nothing, 1 money or a looser rule, 2 downtime, 3 data.
    harm: ClassVar[int] = 0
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


class Place(NamedTuple):
    """The field that a finding points at."""

    origin: Origin | None
    path: FieldPath = ()


@dataclass
class Link:
    """A cause as a detector reports it, with the causes behind it."""

    cause: Cause
    place: Place | None = None
    remedies: list[Remedy] = field(default_factory=list)
    because: list["Link"] = field(default_factory=list)


@dataclass(eq=False)
class Finding:
    cause: Cause
    severity: Severity
    certainty: Certainty
    # What it leads to, gravest first. A fix must make these go away.
    symptoms: list[Symptom] = field(default_factory=list)
    caused_by: list["Finding"] = field(default_factory=list)
    place: Place | None = None
    replay: str | None = None
    remedies: list[Remedy] = field(default_factory=list)
    # It rests on something in `unknowns`, so it cannot make the verdict `unsafe`.
    doubtful: bool = False
    # Best first. `fixes.engine.attach_fixes` makes them from the remedies.
    fixes: list["Fix"] = field(default_factory=list)

    @property
    def harmless(self) -> bool:
        return any(each.harmless for each in self.symptoms)
