"""`podplan.simulate`."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from podplan.api.caller import PYTHON, Caller
from podplan.api.cluster import Cluster, absence_doubted, all_unknowns
from podplan.api.defaults import timing_assumptions
from podplan.api.fixing import Fixes, add_fixes
from podplan.api.loading import Paths, option, several
from podplan.api.ties import tie_assumptions
from podplan.diagnosis.findings import diagnose
from podplan.diagnosis.fixes.model import cases_in
from podplan.diagnosis.ignoring import Waiver, accept_unknowns, annotated_waivers, read_waivers, waived
from podplan.diagnosis.model import Finding
from podplan.diagnosis.triage import in_entries
from podplan.objects.caveats import Unknown
from podplan.objects.errors import InputError
from podplan.objects.meta import KubeObject
from podplan.objects.served import unserved
from podplan.objects.times import parse_duration
from podplan.report.building.findings import reported_ignored
from podplan.report.building.self_check import reported_self_check
from podplan.report.building.simulation import simulation_result
from podplan.report.model import Simulation
from podplan.simulation.engine.start import Start
from podplan.simulation.exploring.explorer import Effort, Exploration, Progress, explore
from podplan.simulation.rehearsal import Rehearsal, Step, settled
from podplan.simulation.scenario import Scenario, read_scenario
from podplan.simulation.self_check import unknowns_for
from podplan.sources.documents import Document, read_documents
from podplan.sources.syntax.origins import ValueOrigin

if TYPE_CHECKING:
    from concurrent.futures import Executor

# A scenario file, such a file's content, or just its list of steps.
ScenarioSource = str | os.PathLike[str] | Mapping[str, Any] | Sequence[Mapping[str, Any]]


class Rehearsed(NamedTuple):
    """A result, with the evidence behind it."""

    result: Simulation
    exploration: Exploration
    findings: list[Finding]


def simulate(
    cluster: Cluster,
    scenario: ScenarioSource = (),
    *,
    runs: int | None = None,
    seed: int = 0,
    search: int | None = None,
    replay: str | None = None,
    group_by: Literal["consequence", "placement"] = "consequence",
    duration: str | None = None,
    ignore_files: Paths = (),
    fixes: Fixes = "verify",
    jobs: int = 1,
    executor: Executor | None = None,
    _caller: Caller = PYTHON,
) -> Simulation:
    """Rehearse the cluster's manifests and then the scenario. With neither, let the cluster run until it is still.

    `simulate(cluster, [{"drain": {"nodes": ["node-a"], "ignoreDaemonsets": True}}])`. `duration` is `--for`.
    """
    effort = Effort(runs, search, seed, replay, group_by, executor or jobs)
    with _caller.progress() as progress, absence_doubted(cluster):
        result, exploration, findings = rehearse(cluster, scenario, effort, duration, progress, ignore_files)
    cases = partial(cases_in, exploration.rehearsal, outcomes=exploration.outcomes)
    add_fixes(result, findings, cases, fixes, seed, _caller)
    return result


def rehearse(
    cluster: Cluster,
    source: ScenarioSource,
    effort: Effort,
    duration: str | None,
    progress: Progress | None = None,
    ignore_files: Paths = (),
) -> Rehearsed:
    scenario = _scenario(source, cluster)
    cluster.notes += [note for each in scenario.manifests for note in each.notes if note not in cluster.notes]
    waivers = waivers_for(cluster, ignore_files, [obj for each in scenario.manifests for obj in each])
    first = (Step(cluster._manifests),) if cluster._manifests else ()
    until = option("for", parse_duration, duration) if duration else scenario.until
    one_verb = isinstance(source, Sequence) and not isinstance(source, str) and len(source) <= 1
    scale_down = None if one_verb else True
    rehearsal = Rehearsal(cluster._start, first + scenario.steps, scenario.expectations, until, scale_down)
    release = cluster._start.facts.release
    from_steps = [unknown for each in scenario.manifests for unknown in (*each.unknowns, *unserved(each, release))]
    exploration = explore(rehearsal, replace(effort, every_error_counts=not waivers), progress)
    return rehearsed_from(cluster, exploration, waivers, from_steps)


def rehearsed_from(
    cluster: Cluster, exploration: Exploration, waivers: Sequence[Waiver], from_steps: Sequence[Unknown] = ()
) -> Rehearsed:
    found = diagnose(exploration)
    ignored = waived(found, waivers)
    findings = in_entries([finding for finding in found if finding not in ignored], exploration.rehearsal.start)
    touched = {ref for group in exploration.groups for ref in (*group.outcome.min_ready, *group.outcome.placement)}
    disputed = unknowns_for(cluster._comparisons, touched)
    unknowns = all_unknowns(cluster, exploration.kinds_read, [*exploration.unknowns, *from_steps, *disputed])
    unknowns, accepted = accept_unknowns(unknowns, waivers)
    world = exploration.world(exploration.worst.token)
    timeline, moved = world.timeline, filter(None, map(world.state.pods.__getitem__, world.changed_pods))
    nodes_added = any(each.event in ("NodeAdded", "ScaleUp") for each in timeline)
    timing = timing_assumptions(cluster._start.facts.timing, exploration.assumptions, nodes_added=nodes_added)
    assumptions = [
        *dict.fromkeys(accepted),
        *tie_assumptions(moved, world.start.setup, world.state),
        *cluster._assumptions,
        *exploration.assumptions,
        *(timing if timeline else ()),
    ]
    result = simulation_result(exploration, findings, assumptions, unknowns)
    result.ignored = reported_ignored(ignored)
    result.self_check = reported_self_check(cluster._comparisons)
    return Rehearsed(result, exploration, findings)


def with_manifests(cluster: Cluster) -> Start:
    """Return the cluster as its manifests leave it in one run, or as it was read if it has none."""
    return settled(cluster._start, (cluster._manifests,)) if cluster._manifests else cluster._start


def waivers_for(cluster: Cluster, files: Paths, applied_later: Sequence[KubeObject] = ()) -> list[Waiver]:
    manifests = [*(cluster._manifests.objects if cluster._manifests else ()), *applied_later]
    return annotated_waivers(cluster._start.facts.inventory, manifests) + read_waivers(several(files))


def _scenario(source: ScenarioSource, cluster: Cluster) -> Scenario:
    if isinstance(source, str | os.PathLike):
        documents, folder = read_documents(source), Path(source).parent
        if len(documents) != 1:
            raise InputError(f"{os.fspath(source)}: expected one Scenario, found {len(documents)} documents")
        document = documents[0]
    else:
        content = source if isinstance(source, Mapping) else {"steps": list(source)}
        value = {"apiVersion": "podplan/v1", "kind": "Scenario", **content}
        document, folder = Document(value, ValueOrigin(value)), Path()
    return read_scenario(document, folder, cluster._namespace, cluster._start.facts.release)
