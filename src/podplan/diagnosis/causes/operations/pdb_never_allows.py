"""A budget allows no eviction even when every pod that it selects is ready."""

from podplan.cluster.live_pod import LivePod
from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.causes.operations.pdb_invalid_coverage import BudgetCannotCount, mend_coverage
from podplan.diagnosis.location import location_in
from podplan.diagnosis.remedies.base import Remedy
from podplan.diagnosis.remedies.budgets import ChangeCustomResource, allow_one_down, limit_of
from podplan.diagnosis.remedies.edit_target import hpa_of, live_pods, operator_of, replicas_of
from podplan.diagnosis.remedies.replicas import protect
from podplan.diagnosis.scene import Scene
from podplan.diagnosis.wording.phrases import agreeing, counted, named
from podplan.objects.meta import IntOrPercent
from podplan.objects.phrases import listed
from podplan.objects.policies import PodDisruptionBudget
from podplan.simulation.kubernetes.eviction import PdbStatus, desired_healthy, pdb_status

# Nobody wants to hear that this many more replicas would do.
_MOST_ADDED = 20


class BudgetNeverAllows(Cause, frozen=True):
    id = "pdb-never-allows"
    title = "A disruption budget can never allow an eviction"

    # `minAvailable` or `maxUnavailable`; the value is None if the budget sets neither.
    field: str
    value: IntOrPercent | None
    needed: int
    pods: int
    workloads: tuple[str, ...]
    nodes: tuple[str, ...]
    # Set if this holds only once that HPA has scaled down to its minimum.
    hpa: str = ""
    operator: str = ""

    def describe(self) -> str:
        budget, workloads = named(self.subject), listed(map(named, self.workloads))
        why = f"{self.field} {self.value} needs {self.needed} ready, and {workloads} "
        why += f"{agreeing(len(self.workloads), 'has', 'have')} {counted(self.pods, 'pod')}"
        if self.value is None:
            why = "it sets neither minAvailable nor maxUnavailable"
        if self.hpa:
            text = f"{budget} allows no eviction once {named(self.hpa)} is at its minimum: {why} then."
        else:
            text = f"{budget} can never allow an eviction: {why}."
            text += f" It blocks the drain of {listed(self.nodes)}." if self.nodes else ""
        if self.operator:
            text += f" {named(self.operator)} owns it, and may fail over by itself once the node is cordoned."
        return text


def detect_budget_faults(budget: PodDisruptionBudget, scene: Scene, *, at_minimum: bool = False) -> list[Link]:
    found = pdb_status(budget, scene.state, scene.world.owners)
    field, value = limit_of(budget)
    ownerless = [pod.ref for pod in found.pods if value is not None and not found.expected]
    if strays := found.unscalable or ownerless:
        cause = BudgetCannotCount(field, value, tuple(strays), subject=budget.ref)
        return [Link(cause, location_in(budget, "spec", "selector"), mend_coverage(budget, found, strays, scene))]
    sizes = _full_strength(found, scene)
    fewer, hpa = 0, ""
    for ref, size in sizes.items() if at_minimum else ():
        autoscaler = hpa_of(ref, scene)
        if autoscaler and autoscaler.spec.min_replicas < size:
            fewer, hpa = fewer + size - autoscaler.spec.min_replicas, autoscaler.ref
    pods, expected = sum(sizes.values()) - fewer, found.expected - fewer
    needed = desired_healthy(budget, expected)
    if not pods or (value is not None and needed < pods):
        return []
    operator = operator_of(budget)
    nodes = tuple(sorted({pod.node for pod in evictable_pods(found)}))
    never = BudgetNeverAllows(field, value, needed, pods, tuple(sizes), nodes, hpa, operator, subject=budget.ref)
    remedies: list[Remedy] = [ChangeCustomResource(operator)] if operator else [allow_one_down(budget, pods)]
    enough = (more for more in range(1, _MOST_ADDED) if desired_healthy(budget, expected + more) < pods + more)
    if len(sizes) == 1 and value is not None and not operator and (more := next(enough, 0)):
        remedies = protect(next(iter(sizes)), scene, replicas=pods + more) + remedies
    return [Link(never, location_in(budget, "spec", field), sorted(remedies, key=lambda each: each.harm))]


def evictable_pods(found: PdbStatus) -> list[LivePod]:
    return [pod for pod in found.pods if pod.node and not (pod.is_daemon or pod.is_mirror or pod.terminating)]


def _full_strength(found: PdbStatus, scene: Scene) -> dict[str, int]:
    """By workload, how many pods the budget would select if all were there."""
    selected: dict[str, int] = {}
    for pod in found.pods:
        ref = scene.workload_of(pod)
        selected[ref] = selected.get(ref, 0) + (not pod.terminating)
    return {
        ref: replicas_of(ref, scene) if count == len(live_pods(ref, scene)) else count
        for ref, count in selected.items()
    }
