"""Remedies that add or loosen a PodDisruptionBudget."""

from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.scene import Scene
from podplan.diagnosis.wording.phrases import named
from podplan.objects.edits import Edit
from podplan.objects.meta import IntOrPercent, ObjectMeta
from podplan.objects.policies import BudgetSpec, PodDisruptionBudget
from podplan.objects.workloads import Workload


class ChangeCustomResource(Remedy, frozen=True):
    operator: str

    def describe(self) -> str:
        return f"Change the replicas or the budget in {named(self.operator)}, which would undo an edit to the budget"


class SetMaxUnavailable(Remedy, frozen=True):
    harm = Harm.MINOR

    budget: str
    max_unavailable: IntOrPercent

    def describe(self) -> str:
        return f"Give {named(self.budget)} maxUnavailable {self.max_unavailable}"

    def costs(self) -> list[str]:
        return ["Each eviction takes the only pod down until its replacement is ready."] if self.harm > 1 else []


class AllowDowntime(SetMaxUnavailable, frozen=True):
    harm = Harm.DOWNTIME


def limit_of(budget: PodDisruptionBudget) -> tuple[str, IntOrPercent | None]:
    if budget.spec.max_unavailable is not None:
        return "maxUnavailable", budget.spec.max_unavailable
    return "minAvailable", budget.spec.min_available


def allow_one_down(budget: PodDisruptionBudget, pods: int) -> SetMaxUnavailable:
    edits = [Edit(budget.ref, ("spec", "minAvailable"))] if budget.spec.min_available is not None else []
    edits.append(Edit(budget.ref, ("spec", "maxUnavailable"), 1))
    return (SetMaxUnavailable if pods > 1 else AllowDowntime)(budget.ref, 1, edits=tuple(edits))


def budget_for(workload: Workload, scene: Scene) -> PodDisruptionBudget:
    name = workload.name
    while scene.state.inventory.get(PodDisruptionBudget, name, workload.namespace):
        name += "-pdb"
    return PodDisruptionBudget(
        api_version=scene.state.release.budget_api,
        metadata=ObjectMeta(name=name, namespace=workload.namespace),
        spec=BudgetSpec(selector=workload.selector, max_unavailable=1),
    )
