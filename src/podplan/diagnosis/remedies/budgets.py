"""Remedies that add or loosen a PodDisruptionBudget."""

from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.remedies.edit_target import operator_of
from podplan.diagnosis.scene import Scene
from podplan.objects.edits import Edit
from podplan.objects.meta import IntOrPercent, ObjectMeta
from podplan.objects.phrases import named
from podplan.objects.policies import BudgetSpec, PodDisruptionBudget
from podplan.objects.workloads import Workload


class ChangeCustomResource(Remedy, frozen=True):
    operator: str

    def describe(self) -> str:
        return f"Change the replicas or the budget in {named(self.operator)}, which would undo an edit to the budget"


class SetMaxUnavailable(Remedy, frozen=True):
    harm = Harm.MINOR

    budget: str

    def describe(self) -> str:
        return f"Give {named(self.budget)} maxUnavailable 1"


class AllowDowntime(SetMaxUnavailable, frozen=True):
    harm = Harm.DOWNTIME

    def costs(self) -> list[str]:
        return ["Each eviction takes the only pod down until its replacement is ready."]


def limit_of(budget: PodDisruptionBudget) -> tuple[str, IntOrPercent | None]:
    if budget.spec.max_unavailable is not None:
        return "maxUnavailable", budget.spec.max_unavailable
    return "minAvailable", budget.spec.min_available


def allow_one_down(budget: PodDisruptionBudget, *, only_pod: bool = False) -> Remedy:
    """Let the budget allow one eviction. If an operator manages it, advise changing the custom resource."""
    if operator := operator_of(budget):
        return ChangeCustomResource(operator)
    edits = [Edit(budget.ref, ("spec", "minAvailable"))] if budget.spec.min_available is not None else []
    edits.append(Edit(budget.ref, ("spec", "maxUnavailable"), 1))
    return (AllowDowntime if only_pod else SetMaxUnavailable)(budget.ref, edits=tuple(edits))


def budget_for(workload: Workload, scene: Scene) -> PodDisruptionBudget:
    name = workload.name
    while scene.state.inventory.get(PodDisruptionBudget, name, workload.namespace):
        name += "-pdb"
    return PodDisruptionBudget(
        api_version=scene.state.release.budget_api,
        metadata=ObjectMeta(name=name, namespace=workload.namespace),
        spec=BudgetSpec(selector=workload.selector, max_unavailable=1),
    )
