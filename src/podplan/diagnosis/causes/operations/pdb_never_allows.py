"""A budget allows no eviction even when every pod that it selects is ready."""

from collections import Counter

from podplan.cluster.live_pod import LivePod
from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.location import location_in
from podplan.diagnosis.remedies.base import Remedy
from podplan.diagnosis.remedies.budgets import allow_one_down, limit_of
from podplan.diagnosis.remedies.edit_target import operator_of
from podplan.diagnosis.remedies.replicas import protect
from podplan.diagnosis.scene import Scene
from podplan.objects.meta import IntOrPercent
from podplan.objects.operators import Operator, operator_of_pod
from podplan.objects.phrases import agreeing, counted, listed, named
from podplan.objects.policies import PodDisruptionBudget
from podplan.simulation.addons.horizontal.scaler import scalers_of
from podplan.simulation.kubernetes.eviction import PdbStatus, desired_healthy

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
    # The custom resource that owns it, and the operator of its pods if podplan knows that one.
    owner: str = ""
    operator: Operator | None = None
    # Whether those workloads have more pods, which it does not select.
    selects_some: bool = False

    def describe(self) -> str:
        budget, workloads = named(self.subject), listed(map(named, self.workloads))
        why = f"{self.field} {self.value} needs {self.needed} ready, and {workloads} "
        why += f"{agreeing(len(self.workloads), 'has', 'have')} {counted(self.pods, 'pod')}"
        if self.selects_some:
            why = f"{self.field} {self.value} needs {self.needed} ready, and it selects only {self.pods} of {workloads}"
        if self.value is None:
            why = "it sets neither minAvailable nor maxUnavailable"
        if self.hpa:
            text = f"{budget} allows no eviction once {named(self.hpa)} is at its minimum: {why} then."
        else:
            text = f"{budget} can never allow an eviction: {why}."
            text += f" It blocks the drain of {listed(self.nodes)}." if self.nodes else ""
        if self.operator and self.operator.lets_go:
            text += f" {self.operator.name} lets the pod go only while it runs itself, and {self.operator.lets_go}."
        elif self.owner and not self.operator:
            text += f" {named(self.owner)} owns it, and may fail over by itself once the node is cordoned."
        return text


def evictable_pods(status: PdbStatus) -> list[LivePod]:
    return [pod for pod in status.pods if pod.node and not (pod.is_daemon or pod.is_mirror or pod.terminating)]


def detect_never_allows(
    budget: PodDisruptionBudget, status: PdbStatus, scene: Scene, *, at_minimum: bool = False
) -> list[Link]:
    """Find a budget that needs all of its pods, at today's replicas or with each HPA `at_minimum`."""
    field, value = limit_of(budget)
    sizes = _full_strength(status, scene)
    fewer, hpa = _scale_in(sizes, scene) if at_minimum else (0, "")
    pods, expected = sum(sizes.values()) - fewer, status.expected - fewer
    needed = desired_healthy(budget, expected)
    if not pods or (value is not None and needed < pods):
        return []
    owner, operator = operator_of(budget), operator_of_pod(status.pods[0].template.labels)
    selects_some = any(size < scene.world.owners.replicas_of(ref) for ref, size in sizes.items())
    nodes = tuple(sorted({pod.node for pod in evictable_pods(status)}))
    cause = BudgetNeverAllows(
        field, value, needed, pods, tuple(sizes), nodes, hpa, owner, operator, selects_some, subject=budget.ref
    )
    if operator and operator.lets_go and not owner:
        return [Link(cause, location_in(budget, "spec", field), [Remedy(operator.fix)])]
    remedies = [allow_one_down(budget, only_pod=pods <= 1)]
    enough = (more for more in range(1, _MOST_ADDED) if desired_healthy(budget, expected + more) < pods + more)
    if len(sizes) == 1 and value is not None and not (owner or selects_some) and (more := next(enough, 0)):
        remedies = protect(next(iter(sizes)), scene, replicas=pods + more) + remedies
    return [Link(cause, location_in(budget, "spec", field), sorted(remedies, key=lambda each: each.harm))]


def _full_strength(status: PdbStatus, scene: Scene) -> dict[str, int]:
    """Return, by workload, how many pods the budget would select if all were there."""
    owners = scene.world.owners
    sizes = dict.fromkeys(map(scene.workload_of, status.pods), 0)
    selected = Counter(scene.workload_of(pod) for pod in status.pods if not pod.terminating)
    for ref in sizes:
        selects_all = ref not in owners.bare and selected[ref] == len(scene.live_pods(ref))
        sizes[ref] = owners.replicas_of(ref) if selects_all else selected[ref]
    return sizes


def _scale_in(sizes: dict[str, int], scene: Scene) -> tuple[int, str]:
    """Return how many pods the HPAs of these workloads may take away, and one of those HPAs."""
    fewer, last = 0, ""
    for ref, size in sizes.items():
        scaler = scalers_of(scene.state).get(ref)
        if scaler and not scaler.paused and scaler.minimum < size:
            fewer, last = fewer + size - scaler.minimum, scaler.ref
    return fewer, last
