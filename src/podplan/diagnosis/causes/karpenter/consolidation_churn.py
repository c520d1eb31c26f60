"""Karpenter takes a node away, has to launch another for the same pods, and takes that away too."""

from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.remedies.node_pools import declare_what_settles_late, pool_location
from podplan.diagnosis.scene import Scene
from podplan.karpenter.pools import Pool
from podplan.objects.edits import Edit
from podplan.objects.phrases import listed, named
from podplan.simulation.addons.karpenter.concerns import Churn

_POLICY = ("spec", "disruption", "consolidationPolicy")


class ConsolidationChurn(Cause, frozen=True):
    id = "consolidation-churn"
    title = "Karpenter replaces the same nodes again and again"

    workloads: tuple[str, ...]
    rounds: int

    def describe(self) -> str:
        return (
            f"Karpenter has launched and consolidated a node of {named(self.subject)} for "
            f"{listed(map(named, self.workloads))} {self.rounds} times, and saved nothing: the pods do not end up "
            "where it plans them."
        )


def detect_churn(symptom: Churn, pool: Pool, scene: Scene) -> Link:
    remedies = declare_what_settles_late(pool, scene)
    if pool.written.spec.disruption.consolidation_policy != "WhenEmpty":
        summary, cost = f"Let {named(symptom.subject)} consolidate only empty nodes", "Little-used nodes then stay."
        remedies.append(Remedy(summary, Harm.MINOR, (cost,), edits=(Edit(symptom.subject, _POLICY, "WhenEmpty"),)))
    cause = ConsolidationChurn(symptom.workloads, symptom.rounds, subject=symptom.subject)
    return Link(cause, pool_location(pool, *_POLICY), remedies)
