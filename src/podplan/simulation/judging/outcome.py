"""What one run came to, small enough to send between processes."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Literal

from podplan.objects.caveats import Assumption, Unknown
from podplan.objects.meta import Kinds
from podplan.objects.refs import parse_ref
from podplan.objects.times import format_duration
from podplan.simulation.engine.provisioner import ScalingSummary
from podplan.simulation.engine.start import ReplicaCounts
from podplan.simulation.judging.judge import Judge
from podplan.simulation.judging.new_node_marks import note_new_node_marks
from podplan.simulation.judging.unknowns import RunUnknowns
from podplan.simulation.operations.drain import Draining
from podplan.simulation.operations.upgrade.record import UpgradeRecord, UpgradeSummary
from podplan.simulation.symptoms import DrainBlocked, Symptom
from podplan.simulation.world import World

GroupBy = Literal["consequence", "placement"]


@dataclass
class Outcome:
    token: str
    symptoms: list[Symptom]
    # Only the workloads that end elsewhere than they began.
    placement: dict[str, dict[str, int]]
    pending: dict[str, int]
    min_ready: dict[str, int]
    drained: bool | None
    stopped_by: Literal["refusal", "blocked"] | None
    seconds: float
    # A measure of the effort that the run took, the same on every machine.
    work: int
    kinds_read: Kinds = field(default_factory=set)
    unknowns: list[Unknown] = field(default_factory=list)
    assumptions: list[Assumption] = field(default_factory=list)
    scaled: ScalingSummary = field(default_factory=ScalingSummary)
    # Of the last upgrade among the steps.
    upgrade: UpgradeSummary | None = None

    @property
    def harm(self) -> tuple[int, ...]:
        """Greater is worse."""
        errors = [each for each in self.symptoms if each.severity == "error"]
        warnings = sum(each.severity == "warning" for each in self.symptoms)
        sure = sum(not each.doubtful for each in errors)
        return sure, len(errors), sum(self.pending.values()), warnings, -sum(self.min_ready.values())

    def key(self, group_by: GroupBy) -> Hashable:
        shared = (self.drained, self.stopped_by, frozenset(self.pending.items()), self.scaled.key(group_by))
        if group_by == "placement":
            return shared, frozenset((workload, frozenset(nodes.items())) for workload, nodes in self.placement.items())
        return shared, frozenset(self.min_ready.items()), frozenset((each.key, each.severity) for each in self.symptoms)


def outcome_of(world: World, token: str, *, whole_cluster: bool) -> Outcome:
    judge = Judge(world, whole_cluster=whole_cluster)
    symptoms = judge.symptoms()
    drains = [actor for actor in (*world.retired, *world.actors) if isinstance(actor, Draining)]
    if judge.cut_in_mid_operation():
        summary = f"The operation had not ended when the rehearsal stopped, after {format_duration(world.elapsed)}."
        world.note_unknown(Unknown(summary, remedy="Give it longer with --for.", id="rehearsal-cut-short"))
        symptoms = [each for each in symptoms if not isinstance(each, DrainBlocked) or each.timed_out]
    note_new_node_marks(world, symptoms)
    upgrade = next((each for each in reversed(world.actors) if isinstance(each, UpgradeRecord)), None)
    unknowns = RunUnknowns(world, symptoms, whole_cluster=whole_cluster)
    placement, pending = {}, {}
    for workload in judge.touched:
        counts = ReplicaCounts.of(judge.pods_of(workload))
        if counts.placement != world.start.replica_counts(workload).placement:
            placement[workload] = counts.placement
        if counts.pending:
            pending[workload] = counts.pending
    placement |= {ref: {} for ref in world.adopted}
    stops = [each.stopped_by for each in drains if each.stopped_by]
    return Outcome(
        token=token,
        symptoms=[unknowns.marked(each) for each in symptoms],
        placement=placement,
        pending=pending,
        min_ready={name: low for name, low in world.availability.lowest.items() if not parse_ref(name).is_pod},
        drained=not stops if drains else None,
        stopped_by=min(stops, default=None),
        seconds=world.timeline[-1].at if world.timeline else 0.0,
        work=work_of(world),
        kinds_read=unknowns.kinds,
        unknowns=unknowns.unknowns,
        assumptions=list(world.assumptions),
        scaled=ScalingSummary.of_all(each.summary() for each in world.provisioners),
        upgrade=upgrade.summary(symptoms) if upgrade else None,
    )


def work_of(world: World) -> int:
    state = world.state
    scans = sum(each.work for each in world.provisioners)
    return 10 + world.clock.tasks_done * (1 + len(state.nodes) // 1000) + len(state.pods) // 500 + scans
