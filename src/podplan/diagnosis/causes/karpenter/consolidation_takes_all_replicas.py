"""Karpenter takes away, of its own accord, the nodes of all of a workload's ready pods."""

from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.causes.operations.disruption_takes_all_replicas import TakesAllReplicas
from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.remedies.edit_target import EditTarget
from podplan.diagnosis.scene import Scene
from podplan.objects.karpenter import DO_NOT_DISRUPT
from podplan.objects.phrases import listed, named


class ConsolidationTakesAllReplicas(Cause, frozen=True):
    id = "consolidation-takes-all-replicas"
    title = "Karpenter's consolidation or drift leaves a workload without a ready pod"

    outage: TakesAllReplicas
    drifted: bool

    def describe(self) -> str:
        verb = "replaces the drifted" if self.drifted else "consolidates"
        waits = "It waits for new nodes, but never for new pods."
        return f"Karpenter {verb} {listed(self.outage.nodes)}. {self.outage.describe()} {waits}"


def consolidation_outage(general: Link, outage: TakesAllReplicas, scene: Scene, *, drifted: bool) -> Link:
    """`general` is the finding as it would be for any drain."""
    target, remedies = EditTarget.of_workload(outage.subject, scene), list(general.remedies)
    if not drifted and (edits := target.annotate_pods(DO_NOT_DISRUPT, "true")):
        cost = "Its nodes are then never consolidated, and their drift and expiry wait for it."
        remedies.append(
            Remedy(f"Mark the pods of {named(target.ref)} do-not-disrupt", Harm.DOWNTIME, (cost,), edits=edits)
        )
    return Link(ConsolidationTakesAllReplicas(outage, drifted, subject=outage.subject), general.location, remedies)
