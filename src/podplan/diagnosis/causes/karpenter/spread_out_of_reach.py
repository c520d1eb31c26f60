"""Karpenter counts a domain for a hard spread in which no pool that takes the pod can launch a node."""

from podplan.cluster.live_pod import LivePod
from podplan.diagnosis.causes.base import Link
from podplan.diagnosis.causes.placement.spread_counts_unusable_domain import CountsUnusableDomain
from podplan.diagnosis.remedies.base import Remedy
from podplan.diagnosis.remedies.edit_target import PodTarget
from podplan.diagnosis.remedies.node_pools import allow_values
from podplan.diagnosis.remedies.spreading import loosened
from podplan.diagnosis.scene import Scene
from podplan.karpenter.pools import Pool
from podplan.karpenter.refusals import TopologyUnmet
from podplan.objects.phrases import domain_noun, listed, named


class CountsDomainOutOfReach(CountsUnusableDomain, frozen=True):
    key: str
    # The domains in which the next pod must go.
    domains: tuple[str, ...]
    pool: str

    def describe(self) -> str:
        noun = domain_noun(self.key)
        return (
            f"For the hard {noun} spread of {named(self.subject)}, Karpenter counts every {noun} that any pool or node "
            f"has. The next pod must go to {listed(self.domains, joiner='or')}, where {named(self.pool)} cannot launch."
        )


def domain_out_of_reach(pod: LivePod, refusal: TopologyUnmet, pool: Pool, scene: Scene) -> Link:
    target, noun = PodTarget.of(pod, scene), domain_noun(refusal.key)
    path = target.constraint_path(refusal.key, hard=True)
    remedies = allow_values(pool, {refusal.key: refusal.open_domains[0]})
    if path and not target.value_at((*path, "nodeTaintsPolicy")):
        summary = f"Set nodeTaintsPolicy to Honor on the {noun} spread"
        remedies.append(Remedy(summary, edits=target.setting(path, nodeTaintsPolicy="Honor")))
    soft = target.setting(path, whenUnsatisfiable="ScheduleAnyway")
    remedies.append(loosened(f"Make the {noun} spread soft (ScheduleAnyway)", refusal.key, soft))
    cause = CountsDomainOutOfReach(refusal.key, refusal.open_domains, pool.written.ref, subject=target.ref)
    return Link(cause, target.location(path), remedies)
