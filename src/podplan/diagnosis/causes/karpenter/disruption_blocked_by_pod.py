"""A PodDisruptionBudget or do-not-disrupt keeps Karpenter from taking a node away."""

from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.remedies.edit_target import PodTarget
from podplan.diagnosis.scene import Scene
from podplan.objects.karpenter import DO_NOT_DISRUPT
from podplan.objects.phrases import listed, named
from podplan.simulation.addons.karpenter.concerns import NodesHeld, NodesUnconsolidated

_FATES = {
    "upgrade": "upgraded",
    "drift": "replaced after drifting",
    "expiry": "removed after expiring",
    "deletion": "deleted",
}


class DisruptionBlockedByPod(Cause, frozen=True):
    id = "disruption-blocked-by-pod"
    title = "A pod keeps Karpenter from taking its node away"

    nodes: tuple[str, ...]
    # What should become of them: `consolidated`.
    fate: str
    # None of them for a pod that is marked do-not-disrupt.
    budgets: tuple[str, ...]

    def describe(self) -> str:
        why = f"it is marked {DO_NOT_DISRUPT}"
        if self.budgets:
            budgets = listed(map(named, self.budgets))
            why = f"{budgets} allows no eviction" if len(self.budgets) == 1 else f"it is under both {budgets}"
        return f"{named(self.subject)} keeps {listed(self.nodes)} from being {self.fate}: {why}."


def blocked_by_pod(symptom: NodesHeld | NodesUnconsolidated, because: list[Link], scene: Scene) -> Link:
    """`because` says why its budgets allow nothing."""
    assert symptom.pod_id is not None
    target = PodTarget.of(scene.pod(symptom.pod_id), scene)
    fate = _FATES[symptom.purpose] if isinstance(symptom, NodesHeld) else "consolidated"
    cause = DisruptionBlockedByPod(symptom.nodes, fate, symptom.budgets, subject=symptom.subject)
    if symptom.budgets:
        return Link(cause, target.location(), [remedy for each in because for remedy in each.remedies], because)
    summary, cost = f"Remove {DO_NOT_DISRUPT} from {named(target.ref)}", "Someone opted out, perhaps for a reason."
    remedies = [Remedy(summary, Harm.MINOR, (cost,), edits=target.annotate_pods(DO_NOT_DISRUPT, None))]
    if isinstance(symptom, NodesHeld):
        remedies.append(Remedy("Set the pool's terminationGracePeriod, which ends such a wait on its future nodes"))
    return Link(cause, target.location(), remedies)
