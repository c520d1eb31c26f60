"""A loaded cluster."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from podplan.objects.caveats import Assumption, Unknown, merged_unknowns
from podplan.objects.meta import Kinds
from podplan.scheduler.blind_spots import missing_kinds
from podplan.simulation.engine.start import Start
from podplan.simulation.operations.apply import Apply
from podplan.simulation.self_check import Comparison, compare_with_statuses


@dataclass(repr=False)
class Cluster:
    """What `load` returns, to be passed to `explain`, `simulate` and `check`. Only `notes` is public."""

    # Remarks on the input that do not bear on any answer: skipped files, fields that look misspelt.
    notes: list[str]
    _start: Start
    # The manifests that every command applies first.
    _manifests: Apply | None
    # Where names are looked up; "" for everywhere.
    _namespace: str
    _assumptions: list[Assumption]
    _unknowns: list[Unknown]

    @cached_property
    def _comparisons(self) -> list[Comparison]:
        return compare_with_statuses(self._start)

    def __repr__(self) -> str:
        state = self._start.state
        return f"<podplan.Cluster {state.release.version}: {len(state.nodes)} nodes, {len(state.pods)} pods>"


def all_unknowns(cluster: Cluster, kinds: Kinds, more: Iterable[Unknown]) -> list[Unknown]:
    """Return an unknown for each needed kind that the input lacks, followed by all other unknowns."""
    missing = missing_kinds(kinds, cluster._start.facts.inventory)
    return merged_unknowns([*missing, *more, *cluster._unknowns])
