"""A local volume ties the pod to a node that is drained, gone, full or barred to it."""

from podplan.diagnosis.causes.placement.volume_tie import VolumeTie
from podplan.diagnosis.remedies.base import Remedy
from podplan.diagnosis.wording.rejections import refuses
from podplan.objects.phrases import listed


class VolumePinnedToNode(VolumeTie, frozen=True):
    id = "volume-pinned-to-node"
    title = "A volume ties a pod to one node"

    def describe(self) -> str:
        fate = refuses(self.refusal) if self.refusal else "is gone"
        node = self.node or listed(self.domains)
        return f"The data of {self.pod} (claim {self.claim}) is only on {node}, which {fate}. It cannot run elsewhere."


def restore_or_migrate(claim: str, domains: tuple[str, ...]) -> Remedy:
    summary = f"Make {listed(domains)} able to take the pod again, or copy claim {claim} to another volume"
    return Remedy(summary, costs=("Deleting the claim would free the pod too, but loses its data.",))
