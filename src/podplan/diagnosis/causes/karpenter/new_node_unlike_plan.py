"""A new node is not what Karpenter planned, so its pod cannot use it and Karpenter launches another."""

from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.remedies.base import Remedy
from podplan.diagnosis.remedies.node_pools import TEMPLATE, declare_what_settles_late, pool_location
from podplan.diagnosis.scene import Scene
from podplan.karpenter.pools import Pool
from podplan.objects.phrases import listed, named
from podplan.simulation.addons.karpenter.concerns import LaunchedInVain


class NewNodeUnlikePlan(Cause, frozen=True):
    id = "new-node-unlike-plan"
    title = "A new node differs from Karpenter's plan, so it launches more"

    workload: str
    node: str
    # The taints that it starts with and the pool does not declare.
    taints: tuple[str, ...]

    def describe(self) -> str:
        why = "runs more than Karpenter counted on"
        if self.taints:
            why = f"starts with the taint {listed(self.taints)}, which is not among the pool's startupTaints"
        return (
            f"{named(self.subject)} launches {self.node} for {named(self.workload)}, but the node {why}. "
            "So Karpenter takes it to be of no use, and launches another."
        )


def detect_unplanned_node(symptom: LaunchedInVain, pool: Pool, scene: Scene) -> Link:
    declared = {each.key for each in pool.written.spec.template.spec.startup_taints}
    late = scene.world.cloud.late_in(pool.name)
    taints = tuple(str(each.taint) for each in late if each.kind == "taint" and each.key not in declared)
    advice = Remedy(f"Compare the DaemonSets on {symptom.nodes[0]} with the labels that {named(symptom.subject)} sets")
    cause = NewNodeUnlikePlan(symptom.workload, symptom.nodes[0], taints, subject=symptom.subject)
    return Link(cause, pool_location(pool, *TEMPLATE), declare_what_settles_late(pool, scene) or [advice])
