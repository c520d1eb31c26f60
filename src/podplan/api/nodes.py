"""`podplan.nodes`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, get_args

from msgspec import structs

from podplan.api.caller import PYTHON, Caller
from podplan.api.cluster import Cluster, absence_doubted, all_unknowns
from podplan.api.fixing import Fixes, add_fixes
from podplan.api.loading import Paths, several
from podplan.api.simulating import rehearsed_from, waivers_for, with_manifests
from podplan.cluster.choices import Choices
from podplan.diagnosis.capacity.freeing import free_for_drains, free_for_scale_down
from podplan.diagnosis.capacity.keeping import holds_by_node
from podplan.diagnosis.capacity.pools import pools_of
from podplan.diagnosis.capacity.trying import Caveats
from podplan.diagnosis.checking.folding import group_equivalent_nodes
from podplan.diagnosis.checking.running import Base, PlannedTrial, estimated_work
from podplan.diagnosis.checking.trials import Trial
from podplan.diagnosis.fixes.model import cases_in
from podplan.diagnosis.ignoring import Waiver, accept_unknowns
from podplan.objects.caveats import Assumption
from podplan.objects.errors import InputError
from podplan.objects.phrases import counted
from podplan.report.building.nodes import Drained, node_report, reported_change, residents
from podplan.report.building.self_check import reported_self_check
from podplan.report.capacity import Change, Nodes
from podplan.report.picture import Picture
from podplan.report.wording.capacity import are_scaled, nodes_headline
from podplan.simulation.addons.registry import group_names
from podplan.simulation.engine.start import Start
from podplan.simulation.exploring.explorer import Effort, Progress, explore
from podplan.simulation.exploring.parallel import fan_out
from podplan.simulation.operations.base import NodeOperation
from podplan.simulation.operations.drain import AS_PROVIDERS_DO
from podplan.simulation.rehearsal import Rehearsal, Step
from podplan.simulation.world import World

if TYPE_CHECKING:
    from concurrent.futures import Executor

# The work that all drains may take: about two seconds. Where that pays for this many runs of each, the cluster is so
# small that each gets all that `podplan drain` would give it.
_WORK, _FULL_EFFORT_FROM = 20_000, 60
# `podplan drain` samples no fewer where so many can be afforded here, so no run is made that it would not make.
_MOST_RUNS = 20
_FLAGS = Assumption("Each node is drained alone, with --ignore-daemonsets and --delete-emptydir-data.")


def nodes(
    cluster: Cluster,
    names: str | Sequence[str] = (),
    *,
    selector: str | None = None,
    ignore_files: Paths = (),
    runs: int | None = None,
    seed: int = 0,
    search: int | None = None,
    fixes: Fixes = "verify",
    jobs: int = 1,
    executor: Executor | None = None,
    _caller: Caller = PYTHON,
) -> Nodes:
    """Say of each node how full it is, whether it can be drained now, and why it is not scaled down.

    `names` and `selector` choose the nodes. One name alone gives that node in full, with its drain's findings.
    """
    if fixes not in get_args(Fixes):
        raise InputError("fixes must be none, suggest or verify")
    start, names = with_manifests(cluster), several(names)
    with absence_doubted(cluster):
        pools, chosen = pools_of(start), _chosen(start, names, selector or "")
    waivers = waivers_for(cluster, ignore_files)
    effort = Effort(runs, search, seed, workers=executor or jobs, every_error_counts=not waivers)
    caveats, alone = Caveats(), None
    with _caller.progress() as progress:
        if len(names) == 1:
            alone = rehearsed_from(cluster, explore(_drain_of(chosen[0], cluster, start), effort, progress), waivers)
            drains = {chosen[0]: Drained.of(alone.result)}
        else:
            drains = _drains(cluster, start, chosen, effort, waivers, progress, caveats)
    holds = holds_by_node(start, caveats)
    reports = [
        node_report(node, pool, drains[node.name], holds[node.name], start)
        for pool, members in pools.items()
        for node in members
        if node.name in drains
    ]
    of_drains = [unknown for each in drains.values() for unknown in each.unknowns]
    unknowns = all_unknowns(cluster, caveats.kinds_read, [*of_drains, *caveats.unknowns])
    unknowns, accepted = accept_unknowns(unknowns, waivers)
    assumed = [
        *accepted,
        _FLAGS,
        *caveats.assumptions,
        *(a for each in drains.values() for a in each.assumptions),
    ]
    result = Nodes(
        kubernetes_version=str(start.facts.release.version),
        summary=nodes_headline(reports),
        nodes=reports,
        assumptions=list(dict.fromkeys(assumed)),
        unknowns=unknowns,
        self_check=reported_self_check(cluster._comparisons),
        _picture=Picture(start.state, start.state, groups=group_names(start)),
    )
    if alone:
        reports[0].pods = residents(chosen[0], start)
        result.findings, result.ignored = alone.result.findings, alone.result.ignored
        add_fixes(result, alone.findings, partial(cases_in, alone.exploration.rehearsal), fixes, seed, _caller)
        return result
    _caller.answered(result)
    result.changes = _changes(result, start, seed) if fixes == "verify" else []
    _caller.finished(result, [])
    return result


def _chosen(start: Start, names: list[str], selector: str) -> list[str]:
    if names or selector:
        return NodeOperation(nodes=tuple(names), selector=selector).targets(World(start, Choices()))
    return list(start.state.nodes.row_of)


def _drains(
    cluster: Cluster,
    start: Start,
    chosen: list[str],
    asked: Effort,
    waivers: list[Waiver],
    progress: Progress | None,
    caveats: Caveats,
) -> dict[str, Drained]:
    """Drain one of each set of like nodes. Its findings speak of that one."""
    wanted = set(chosen)
    alike = [[name] for name in chosen] if cluster._manifests else group_equivalent_nodes(start)
    alike = [own for each in alike if (own := [name for name in each if name in wanted])]
    affordable = _WORK // sum(estimated_work(PlannedTrial(Base(start), Trial("drain", each[0]))) for each in alike)
    effort = replace(asked, workers=1)
    if affordable < _FULL_EFFORT_FROM and asked.runs is None:
        search = int(affordable > 1) if asked.search is None else asked.search
        effort = replace(effort, runs=max(1, min(_MOST_RUNS, affordable - 1)), search=search)
        runs = counted(effort.runs or 1, "run")
        summary = f"No drain has a rare outcome: each got {runs}, and `podplan drain` makes up to 200."
        caveats.assumptions.append(Assumption(summary, "--runs"))
    found: dict[str, Drained] = {}
    results = fan_out(_drain_briefly, (cluster, start, effort, waivers), [each[0] for each in alike], asked.workers)
    for members, drained in zip(alike, results, strict=True):
        found |= dict.fromkeys(members, drained._replace(summary=f"As for {members[0]}: {drained.summary}"))
        found[members[0]] = drained
        if progress:
            progress("Trying each drain", len(found), len(chosen))
    return found


def _drain_briefly(shared: tuple[Cluster, Start, Effort, list[Waiver]], node: str) -> Drained:
    cluster, start, effort, waivers = shared
    exploration = explore(_drain_of(node, cluster, start), effort)
    exploration.forget_info()
    return Drained.of(rehearsed_from(cluster, exploration, waivers).result)


def _drain_of(node: str, cluster: Cluster, start: Start) -> Rehearsal:
    """The rehearsal of `podplan drain`. A node that comes with the manifests is drained after their one run."""
    drain = Step(structs.replace(AS_PROVIDERS_DO, nodes=(node,)))
    if cluster._manifests and node in cluster._start.state.nodes.row_of:
        return Rehearsal(cluster._start, (Step(cluster._manifests), drain))
    return Rehearsal(start, (drain,))


def _changes(result: Nodes, start: Start, seed: int) -> list[Change]:
    blocked = [each.name for each in result.nodes if each.drain == "unsafe"]
    found = (
        free_for_drains(start, blocked, seed),
        free_for_scale_down(start, seed) if are_scaled(result.nodes) else None,
    )
    shown = {each.name for each in result.nodes}
    return [reported_change(each) for each in found if each and not shown.isdisjoint(each.nodes)]
