"""`podplan.capacity`."""

from __future__ import annotations

from functools import partial

from podplan.api.caller import PYTHON, Caller
from podplan.api.cluster import Cluster, absence_doubted, all_unknowns
from podplan.api.defaults import timing_assumptions
from podplan.api.loading import Paths
from podplan.api.simulating import waivers_for, with_manifests
from podplan.diagnosis.capacity.cheapest import cheapest_for
from podplan.diagnosis.capacity.headroom import headroom_of
from podplan.diagnosis.capacity.offers import price_caveats, price_source
from podplan.diagnosis.capacity.pools import pools_of
from podplan.diagnosis.capacity.replicas import growth_of
from podplan.diagnosis.capacity.sizing import Survive
from podplan.diagnosis.capacity.trying import Caveats
from podplan.diagnosis.ignoring import Waiver, accept_unknowns
from podplan.objects.caveats import Assumption, Unknown
from podplan.objects.errors import InputError
from podplan.objects.workloads import Workload
from podplan.report.building.capacity import pool_room, pool_sizes, remark_on, workload_room
from podplan.report.building.self_check import reported_self_check
from podplan.report.capacity import Capacity
from podplan.report.picture import Picture
from podplan.report.wording.capacity import capacity_headline
from podplan.simulation.addons.registry import group_names
from podplan.simulation.controllers.registry import controller_class
from podplan.simulation.exploring.explorer import Effort, Progress
from podplan.simulation.self_check import unknowns_for

# Of the manifests' workloads, this many get an answer without being named.
_MOST_WORKLOADS = 10
_ESTIMATED = Assumption(
    "Each type is on sale in the pool's zones, with the provider's usual reserves. Burstable types are left out.",
    "--instance-types",
)


def capacity(
    cluster: Cluster,
    target: str | None = None,
    *,
    cheapest: bool = False,
    survive: Survive | None = None,
    ignore_files: Paths = (),
    runs: int | None = None,
    seed: int = 0,
    _caller: Caller = PYTHON,
) -> Capacity:
    """Count the further replicas of `KIND/NAME` that fit. Without a target, give each pool's headroom and cost.

    `cheapest` adds the types and counts that hold each pool's pods at the least cost, and `survive` what they must
    be able to lose.
    """
    if survive not in (None, "node", "zone"):
        raise InputError("survive must be node or zone")
    if survive and not cheapest:
        raise InputError("--survive goes with --cheapest; without it, capacity tries both losses")
    if target and cheapest:
        raise InputError(f"--cheapest sizes whole pools, so leave out {target}")
    start, effort, waivers = cluster._start, Effort(runs, seed=seed), waivers_for(cluster, ignore_files)
    result, caveats = (
        Capacity(kubernetes_version=str(start.facts.release.version), summary="", survive=survive),
        Caveats(),
    )
    with absence_doubted(cluster), _caller.progress() as progress:
        for each in [target] if target else [] if cheapest else _workloads_of_manifests(cluster, caveats):
            growth = growth_of(each, cluster._namespace, start, cluster._manifests, effort, caveats)
            result.workloads.append(workload_room(growth))
        caveats.unknowns += unknowns_for(cluster._comparisons, {each.workload for each in result.workloads})
        of_prices = [] if target else _add_pools(result, cluster, effort, waivers, caveats, progress, cheapest=cheapest)
    doubted = _is_in_doubt(cluster, waivers, caveats)
    result.unknowns, accepted = accept_unknowns(
        all_unknowns(cluster, caveats.kinds_read, [*caveats.unknowns, *of_prices]), waivers
    )
    waits = any(each.nodes_added for each in result.workloads)
    timing = timing_assumptions(start.facts.timing, caveats.assumptions, nodes_added=True) if waits else []
    result.assumptions = list(dict.fromkeys([*accepted, *caveats.assumptions, *timing, *cluster._assumptions]))
    result.self_check = reported_self_check(cluster._comparisons)
    result._picture = Picture(start.state, start.state, groups=group_names(start))
    result.summary = capacity_headline(result, doubted=doubted, cheapest=cheapest)
    _caller.answered(result)
    _caller.finished(result, [])
    return result


def _workloads_of_manifests(cluster: Cluster, caveats: Caveats) -> list[str]:
    objects = cluster._manifests.objects if cluster._manifests else ()
    refs = [obj.ref for obj in objects if isinstance(obj, Workload) and controller_class(obj.ref).has_scale]
    if len(refs) > _MOST_WORKLOADS:
        summary = f"The first {_MOST_WORKLOADS} of the manifests' {len(refs)} workloads are enough; name any other."
        caveats.assumptions.append(Assumption(summary))
    return refs[:_MOST_WORKLOADS]


def _add_pools(
    result: Capacity,
    cluster: Cluster,
    effort: Effort,
    waivers: list[Waiver],
    caveats: Caveats,
    progress: Progress | None,
    *,
    cheapest: bool,
) -> list[Unknown]:
    """Return the unknowns about prices, which cast no doubt on any room."""
    start = with_manifests(cluster)
    pools, inventory, of_prices = pools_of(start), start.state.inventory, list[Unknown]()
    for name, pool in headroom_of(pools, start, effort, progress).items():
        on_its_nodes = {start.owners.workload_of(pod) for node in pool.nodes for pod in start.state.pods_on(node.name)}
        for loss in filter(None, (pool.node_loss, pool.zone_loss)):
            loss.caveats.unknowns += unknowns_for(cluster._comparisons, on_its_nodes)
            caveats.add(loss.caveats)
        result.pools.append(pool_room(name, pool, start, partial(_is_in_doubt, cluster, waivers)))
        assumptions, unknowns = price_caveats(name, pool.nodes, inventory)
        caveats.add(Caveats(assumptions=assumptions))
        caveats.add(pool.caveats)
        of_prices += unknowns
        if cheapest:
            sized = cheapest_for(pool.nodes, start, result.survive, effort)
            caveats.add(sized.caveats)
            result.cheapest += pool_sizes(name, sized)
            result.pools[-1].remark = remark_on(sized)
            if progress:
                progress("Sizing the pools", len(result.pools), len(pools))
    if any(each.hourly_cost for each in result.pools) or any(each.hourly_cost for each in result.cheapest):
        result.prices = price_source(start.state.nodes.objects, inventory)
        caveats.assumptions[:0] = [_ESTIMATED] if result.cheapest and not inventory.instance_types else []
    return of_prices


def _is_in_doubt(cluster: Cluster, waivers: list[Waiver], caveats: Caveats) -> bool:
    return bool(accept_unknowns(all_unknowns(cluster, caveats.kinds_read, caveats.unknowns), waivers)[0])
