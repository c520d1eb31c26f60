"""A fix, what it is meant to cure, and what became of it when it was tried."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from podplan.diagnosis.model import Finding
from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.objects.meta import KubeObject
from podplan.simulation.judging.outcome import Outcome
from podplan.simulation.rehearsal import Rehearsal
from podplan.simulation.symptoms import Severity, Symptom

Mode = Literal["none", "suggest", "verify"]
StressKind = Literal["drain", "rollout", "zone loss"]
# Verification was not asked for; nothing in the fix can be run; the work ran out; the symptom passes by itself;
# the operation has nothing to do with it; a better fix works; the input does not show whether a node has room.
Untried = Literal["not-asked", "advice", "out-of-work", "passes", "already-so", "not-needed", "no-sizes"]
LOSES_DATA = Harm.DATA_LOSS


class Stage(NamedTuple):
    """A part of a verification: making the change, the scenario, the scenario on other nodes, or a stress.

    `besides` is the scenario too, for what goes wrong there with and without the fix.
    """

    kind: Literal["change", "scenario", "besides", "elsewhere", "node loss"] | StressKind
    # The nodes, the zone or the workload that it was aimed at.
    where: tuple[str, ...] = ()


class Setback(NamedTuple):
    stage: Stage
    # Text is the reason why the change was refused, or why its run cannot be judged.
    what: Symptom | str


@dataclass
class Proof:
    """What a verified fix has been through."""

    runs: int = 0
    exhaustive: bool = False
    # How the pods of a badly placed workload lie with the fix, fullest node first.
    spread: tuple[int, ...] = ()
    # The nodes or zones that the scenario was also aimed at, because the fix moves pods there.
    elsewhere: tuple[str, ...] = ()
    stresses: tuple[StressKind, ...] = ()
    # The cluster is so large that a lost zone was cordoned, and only the workload's own nodes in it failed.
    partial_zone_loss: bool = False


class Target(NamedTuple):
    """An object that a fix edits, as it is without the fix."""

    obj: KubeObject
    in_manifests: bool


@dataclass(eq=False)
class CandidateFix:
    # In order: each may build on the edits of those before it.
    remedies: tuple[Remedy, ...]
    # Exactly one of these three is set.
    proof: Proof | None = None
    failure: Setback | None = None
    untried: Untried | None = None
    # What goes wrong with it and not without it.
    trade_offs: list[Setback] = field(default_factory=list)
    # What still goes wrong with it: for another cause, or in another trial of a check.
    leaves: list[Setback] = field(default_factory=list)
    # The remedies of a larger fix that this one was cut from. It answers the findings that propose them.
    in_place_of: tuple[Remedy, ...] = ()
    # What it was made for. Set when it is attached to a finding.
    rehearsal: Rehearsal | None = None
    targets: dict[str, Target] = field(default_factory=dict)

    @property
    def verified(self) -> bool:
        return self.proof is not None

    @property
    def harm(self) -> int:
        return cost_of(self.remedies)[0]

    @property
    def rank(self) -> tuple[int, ...]:
        """Return the key that sorts the best fix first."""
        tier = 3 if self.failure else 2 if self.harm >= LOSES_DATA else 0 if self.verified else 1
        harm, size = cost_of(self.remedies)
        return tier, not self.verified, harm, bool(self.leaves), size, len(self.trade_offs)


@dataclass
class Problem:
    """Symptoms to be cured, and the rehearsal that shows them."""

    rehearsal: Rehearsal
    symptoms: Sequence[Symptom]
    replay: str | None
    # All that is known to go wrong in that rehearsal.
    known: Sequence[Symptom] = ()
    # Runs of it that have been made already.
    outcomes: Sequence[Outcome] = ()

    @property
    def work_of_a_run(self) -> int:
        """0 if no run is at hand."""
        return min((each.work for each in self.outcomes), default=0)


@dataclass(eq=False)
class Case:
    """A finding to be fixed, and the rehearsal in which its `replay` shows it."""

    finding: Finding
    rehearsal: Rehearsal
    # The rehearsed operation has nothing to do with the finding, so its fixes are listed but not tried.
    already_so: bool = False
    # Runs of the rehearsal that have been made already, so that it is seldom run again without a fix.
    outcomes: Sequence[Outcome] = ()
    # For a check: the other kinds of trial that show the finding.
    other_trials: Sequence[tuple[Stage, Problem]] = ()
    # What goes wrong anywhere in that check, and the part of it that is this finding's.
    all_troubles: Container[tuple[tuple[str, str], Severity]] = ()
    own_troubles: Container[tuple[tuple[str, str], Severity]] = ()
    # Best first. `engine.attach_fixes` makes them from the finding's remedies.
    fixes: list[CandidateFix] = field(default_factory=list)


def cases_in(rehearsal: Rehearsal, findings: Sequence[Finding], outcomes: Sequence[Outcome] = ()) -> list[Case]:
    return [
        Case(
            each,
            each.supposed_in or rehearsal,
            already_so=each.severity == "info" and not each.harmless,
            outcomes=() if each.supposed_in else outcomes,
        )
        for each in findings
    ]


def only_edits(remedy: Remedy) -> bool:
    return bool(remedy.edits) and _size(replace(remedy, edits=())) == 0


def cost_of(remedies: tuple[Remedy, ...]) -> tuple[int, int]:
    """Return the harm that the remedies do, then the size of their change."""
    return max(each.harm for each in remedies), sum(map(_size, remedies))


def can_be_tried(remedy: Remedy) -> bool:
    return _size(remedy) > 0


def untried(remedies: Sequence[Remedy], reason: Untried) -> list[CandidateFix]:
    return [CandidateFix((each,), untried=reason if can_be_tried(each) else "advice") for each in remedies]


def _size(remedy: Remedy) -> int:
    # One value set on many objects, such as a label on every node, is one decision.
    values = {edit.path: _leaves(edit.value) for edit in remedy.edits}
    others = (
        remedy.operations + remedy.afterwards,
        remedy.operation_fields,
        remedy.node_groups,
        remedy.autoscaler_flags,
    )
    settings = len(remedy.karpenter_flags) + bool(remedy.scheduler_config)
    return sum(values.values()) + 3 * len(remedy.created) + sum(map(len, others)) + settings


def _leaves(value: Any) -> int:
    if isinstance(value, dict):
        value = list(value.values())
    return max(1, sum(map(_leaves, value))) if isinstance(value, list | tuple) else 1


def remedies_of(fixes: Sequence[CandidateFix]) -> tuple[Remedy, ...]:
    """Return the remedies of all the fixes, each once."""
    remedies: list[Remedy] = []
    for fix in fixes:
        remedies += remedies_beyond(fix, remedies)
    return tuple(remedies)


def remedies_beyond(fix: CandidateFix, remedies: Sequence[Remedy]) -> list[Remedy]:
    return [each for each in fix.remedies if all(each.edits != other.edits for other in remedies)]
