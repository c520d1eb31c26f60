"""`podplan.check`."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from podplan.api.caller import PYTHON, Caller
from podplan.api.cluster import Cluster, all_unknowns
from podplan.api.defaults import timing_assumptions
from podplan.api.fixing import Fixes, add_fixes
from podplan.api.loading import Paths
from podplan.api.simulating import Rehearsed, rehearsed_from, waivers_for
from podplan.api.ties import tie_assumptions
from podplan.diagnosis.checking.baseline import news_since, read_baseline
from podplan.diagnosis.checking.fix_cases import cases_of
from podplan.diagnosis.checking.relevance import leans_on_the_cloud
from podplan.diagnosis.checking.scope import ReportScope
from podplan.diagnosis.checking.survey import Survey, rehearsal_named, survey_change, survey_cluster
from podplan.diagnosis.checking.trials import kinds_needed
from podplan.diagnosis.ignoring import accept_unknowns, waived
from podplan.diagnosis.triage import in_entries
from podplan.objects.caveats import Assumption, Unknown
from podplan.objects.errors import InputError
from podplan.objects.pod import Pod
from podplan.objects.selectors import Selector, parse_selector
from podplan.report.building.check import check_result
from podplan.report.building.self_check import reported_self_check
from podplan.report.model import Check
from podplan.simulation.addons.registry import adds_nodes
from podplan.simulation.exploring.explorer import Effort, explore
from podplan.simulation.self_check import unknowns_for
from podplan.sources.disk.opening import PathLike

if TYPE_CHECKING:
    from concurrent.futures import Executor


def check(
    cluster: Cluster,
    *,
    selector: str | None = None,
    ignore_files: Paths = (),
    baseline: PathLike | None = None,
    runs: int | None = None,
    seed: int = 0,
    search: int | None = None,
    fixes: Fixes = "verify",
    jobs: int = 1,
    executor: Executor | None = None,
    _caller: Caller = PYTHON,
) -> Check:
    """Try each drain, loss, rollout, scale-out and scale-in. With manifests: only what they add or make worse.

    `selector` and the cluster's namespace narrow the report. `runs` and `search` are for each trial.
    `baseline` is the file of an earlier result, as JSON. Only what is new or worse than there is reported.
    """
    pods, waivers = parse_selector(selector or ""), waivers_for(cluster, ignore_files)
    earlier = None if baseline is None else read_baseline(baseline)
    start, apply = cluster._start, cluster._manifests
    if not apply:
        cluster = _with_something_to_report(cluster, pods, selector)
    is_narrowed = bool(waivers or earlier or apply or pods or cluster._namespace)
    effort = Effort(runs, search, seed, workers=executor or jobs, every_error_counts=not is_narrowed)
    with _caller.progress() as progress:
        survey = survey_change(start, apply, effort, progress) if apply else survey_cluster(start, effort, progress)
    scope = ReportScope(survey.bases[0].start, _namespaces(cluster), pods)
    in_scope = scope.findings(survey.gathered)
    ignored = waived(in_scope, waivers)
    findings, known = [finding for finding in in_scope if finding not in ignored], None
    if earlier:
        findings, known = news_since(earlier, findings, survey.gathered, scope.start)
    findings = in_entries(findings, scope.start, by_impact=True)
    unknowns, accepted = accept_unknowns(scope.unknowns(_unknowns(cluster, survey)), waivers)
    assumptions = list(dict.fromkeys([*accepted, *_ties(survey, scope), *_assumptions(cluster, survey)]))
    result = check_result(survey, scope, findings, ignored, known, assumptions, unknowns, _caller.command_line())
    result.self_check = reported_self_check(cluster._comparisons)
    if start.facts.inventory.observations and result.verdict == "unknown" and not findings:
        from podplan.api.evidence import evidence_headline

        if headline := evidence_headline(cluster):
            result.summary = f"{headline} `podplan explain` gives the fixes."
    add_fixes(result, findings, partial(cases_of, survey), fixes, seed, _caller)
    return result


def replay_trial(cluster: Cluster, replay: str, ignore_files: Paths) -> Rehearsed:
    waivers = waivers_for(cluster, ignore_files)
    rehearsal, token = rehearsal_named(replay, cluster._start, cluster._manifests)
    return rehearsed_from(cluster, explore(rehearsal, Effort(replay=token)), waivers)


def _with_something_to_report(cluster: Cluster, pods: Selector, selector: str | None) -> Cluster:
    """An empty report must not pass as `safe`. A namespace that the user did not ask for gives way to all."""
    start, namespace = cluster._start, cluster._namespace
    if not (namespace or pods) or not ReportScope(start, _namespaces(cluster), pods).is_empty():
        return cluster
    if Pod.kind_key in start.facts.inventory.refused:
        return cluster  # There may be some, and the verdict says that this is unknown.
    which = f" with the labels {selector}" if selector else ""
    if namespace and cluster._namespace_is_default:
        cluster.notes.append(f"namespace {namespace} has no workload{which}, so the report is on all namespaces")
        return _with_something_to_report(replace(cluster, _namespace=""), pods, selector)
    where = f" in namespace {namespace}" if namespace else ""
    raise InputError(f"there is no workload{which}{where} to report on; -A without -l reports on all")


def _namespaces(cluster: Cluster) -> frozenset[str]:
    """Return the namespaces to report on. Without the manifests' own, a context's default could hide the change."""
    if not cluster._namespace:
        return frozenset()
    written = (obj.namespace for obj in cluster._manifests.objects) if cluster._manifests else ()
    return frozenset(filter(None, (cluster._namespace, *written)))


def _unknowns(cluster: Cluster, survey: Survey) -> list[Unknown]:
    kinds = kinds_needed(cluster._start).union(*(tried.summary.kinds_read for tried in survey.tried))
    from_runs = [unknown for tried in survey.tried for unknown in tried.summary.unknowns]
    return all_unknowns(cluster, kinds, [*from_runs, *unknowns_for(cluster._comparisons, survey.touched)])


def _ties(survey: Survey, scope: ReportScope) -> list[Assumption]:
    start = scope.start
    workloads = start.owners.workloads() if survey.touched is None else sorted(survey.touched)
    pods = (pod for each in filter(scope.holds, workloads) for pod in start.owners.pods_of(each, start.state))
    return tie_assumptions(pods, start.setup, start.state)


def _assumptions(cluster: Cluster, survey: Survey) -> list[Assumption]:
    facts = cluster._start.facts
    from_runs = [assumption for tried in survey.tried for assumption in tried.summary.assumptions]
    if not survey.every_shape:
        summary = f"The {len(survey.bases)} placements that the trials start from stand for all that the apply gives."
        from_runs.append(Assumption(summary))
    if leans_on_the_cloud(survey.tried):
        from_runs.append(Assumption("The cloud deletes the Node of a lost instance, which frees its StatefulSet pods."))
    timing = timing_assumptions(facts.timing, from_runs, nodes_added=adds_nodes(cluster._start))
    return list(dict.fromkeys([*cluster._assumptions, *from_runs, *timing]))
