"""A label, a taint or a size rules out every NodePool, so Karpenter launches nothing for the pod."""

from podplan.cluster.live_pod import LivePod
from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.causes.placement.no_node_matches import clause_path, stop_requiring, tolerate
from podplan.diagnosis.remedies.base import Remedy
from podplan.diagnosis.remedies.edit_target import PodTarget
from podplan.diagnosis.remedies.node_pools import add_label, allow_type, allow_values, drop_min_values
from podplan.diagnosis.remedies.requests import largest_request_path, lower_request
from podplan.diagnosis.scene import Scene
from podplan.diagnosis.wording.node_pools import describe_refusal
from podplan.karpenter import refusals as r
from podplan.karpenter.needs import ALL_EFFECTS, Needs
from podplan.karpenter.pools import Pool
from podplan.karpenter.requirements import ALIASES
from podplan.karpenter.snapshot import Snapshot
from podplan.objects import labels
from podplan.objects.affinity import untolerated
from podplan.objects.karpenter import CAPACITY_TYPE
from podplan.objects.phrases import counted, named
from podplan.scheduler.evidence import Shortfall

_MOST_POOLS = 2
# A pool is not asked to change these for a larger type.
_PLATFORM = (labels.ARCH, labels.OS, labels.ZONE, CAPACITY_TYPE)


class NoNodePoolFits(Cause, frozen=True):
    id = "no-nodepool-fits"
    title = "No NodePool can launch a node for the pod"

    # The nearest first.
    refusals: tuple[r.Refusal, ...]

    def describe(self) -> str:
        reasons = [f"nodepool/{each.pool} {describe_refusal(each)}" for each in self.refusals[:_MOST_POOLS]]
        others = len(self.refusals) - _MOST_POOLS
        rest = f" It is ruled out by {counted(others, 'more pool')} too." if others > 0 else ""
        return f"Karpenter launches no node for {named(self.subject)}: {'; '.join(reasons)}.{rest}"


def no_pool_fits(pod: LivePod, refusals: list[r.Refusal], snapshot: Snapshot, scene: Scene) -> Link:
    """`refusals` has the nearest first."""
    target, needs, nearest = PodTarget.of(pod, scene), snapshot.needs(pod.template).least, refusals[0]
    pool = snapshot.setup.pools[nearest.pool]
    link = Link(NoNodePoolFits(tuple(refusals), subject=target.ref), target.location())
    match nearest:
        case r.Untolerated():
            link.remedies = [tolerate(target, untolerated(pool.taints, needs.tolerations, ALL_EFFECTS))]
        case r.LabelConflict():
            _mend_label(link, nearest, target, pool, needs)
        case r.TooLarge(resource=resource, needed=needed, most=most):
            link.location = target.location(largest_request_path(target, resource))
            link.remedies = _allow_fitting_type(pool, needs)
            link.remedies += lower_request(target, Shortfall(resource, needed, most, most)) if needed > most else []
        case r.TooFewValues(key=key):
            link.remedies = drop_min_values(pool, key)
        case r.Unusable(why="not-ready"):
            link.remedies = [Remedy(f"Find why it is not Ready with kubectl describe nodepool {pool.name}")]
    link.remedies = link.remedies or [Remedy(f"Add a NodePool whose nodes suit {named(target.ref)}")]
    return link


def _mend_label(link: Link, conflict: r.LabelConflict, target: PodTarget, pool: Pool, needs: Needs) -> None:
    key, value = conflict.key, min(conflict.wanted.listed, default=None)
    if conflict.offered is None and value and "kubernetes.io/" not in key:
        link.remedies = [add_label(pool, key, value)]
    elif key in pool.table.well_known and key not in (labels.ZONE, CAPACITY_TYPE):
        link.remedies = _allow_fitting_type(pool, needs)
    elif value and conflict.offered is not None:
        link.remedies = allow_values(pool, {key: value})
    clauses = (each for term in needs.template.node_terms for each in term if ALIASES.get(each.key, each.key) == key)
    for clause in [] if conflict.for_volume else list(clauses)[:1]:
        link.location = target.location(clause_path(target, clause))
        link.remedies += stop_requiring(target, clause)


def _allow_fitting_type(pool: Pool, needs: Needs) -> list[Remedy]:
    """Widen the pool to the cheapest type that holds the pod, on the same platform unless the pod asks for another."""
    wanted = needs.requirements
    for key in _PLATFORM:
        wanted = wanted if key in needs.requirements.by_key else wanted.narrowed(key, pool.requirements[key])
    types = pool.holding(pool.table.matching(wanted), needs.requests)
    return [remedy for row in pool.table.cheapest_first(types, wanted)[:1].tolist() for remedy in allow_type(pool, row)]
