"""Finds why no NodePool launches a node for a pod."""

from podplan.cluster.live_pod import LivePod
from podplan.diagnosis.causes.base import Link
from podplan.diagnosis.causes.karpenter.no_nodepool_fits import no_pool_fits
from podplan.diagnosis.causes.karpenter.nodepool_at_limit import pool_at_limit
from podplan.diagnosis.causes.karpenter.spread_out_of_reach import domain_out_of_reach
from podplan.diagnosis.detection.new_nodes import chained, without_node_changes
from podplan.diagnosis.scene import Scene
from podplan.karpenter.outlook import Forecast
from podplan.karpenter.refusals import AtLimit, LabelConflict, Refusal, TopologyUnmet, nearest_first
from podplan.objects import labels
from podplan.simulation.addons.karpenter.controller import forecast_in


def with_node_pools(pod: LivePod, placement: list[Link], scene: Scene) -> list[Link]:
    """Put the pools' causes at the root of those that today's nodes give."""
    outlook = _forecast(scene).outlook(pod)
    if outlook.helps and not scene.world.provisioners:
        return []  # The cluster is only looked at, and the pod's node will come.
    if roots := why_pools_refuse(pod, outlook.refusals, scene, fallback=not scene.state.nodes.objects):
        return chained(without_node_changes(placement), roots) or roots
    return without_node_changes(placement) if outlook.refusals else placement


def why_pools_refuse(pod: LivePod, refusals: list[Refusal], scene: Scene, *, fallback: bool) -> list[Link]:
    """Without `fallback` there is no cause where the pod's own rules, or a lost zone, say more than the pools can."""
    if not refusals:
        return []
    forecast, refusals, down = _forecast(scene), nearest_first(refusals), scene.world.cloud.down_zones
    nearest = refusals[0]
    if isinstance(nearest, AtLimit):
        return [pool_at_limit(pod, nearest, forecast, scene)]
    if isinstance(nearest, TopologyUnmet) and nearest.kind == "spread" and nearest.open_domains:
        return [domain_out_of_reach(pod, nearest, forecast.snapshot.setup.pools[nearest.pool], scene)]
    in_lost_zone = isinstance(nearest, LabelConflict) and nearest.key == labels.ZONE and nearest.wanted.listed & down
    if (isinstance(nearest, TopologyUnmet) or in_lost_zone) and not fallback:
        return []
    return [no_pool_fits(pod, refusals, forecast.snapshot, scene)]


def _forecast(scene: Scene) -> Forecast:
    if scene.pools_forecast is None:
        scene.pools_forecast = forecast_in(scene.world)
    return scene.pools_forecast
