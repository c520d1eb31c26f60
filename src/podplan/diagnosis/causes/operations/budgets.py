"""Budgets that are at fault whatever state their pods are in."""

from typing import ClassVar

from podplan.cluster.live_pod import LivePod
from podplan.cluster.object_store import pod_selector
from podplan.diagnosis.causes.operations.owners import (
    hpa_of,
    in_manifests,
    live_pods,
    operator_of,
    place_in,
    replicas_of,
)
from podplan.diagnosis.causes.operations.replicas import allow_one_down, protect
from podplan.diagnosis.model import Cause, Link, Remedy
from podplan.diagnosis.scene import Scene
from podplan.objects.edits import Edit
from podplan.objects.meta import IntOrPercent
from podplan.objects.policies import PodDisruptionBudget
from podplan.objects.selectors import from_labels, matches
from podplan.objects.workloads import scaled
from podplan.simulation.kubernetes.eviction import PdbStatus, pdb_status
from podplan.simulation.operations.workloads import Delete
from podplan.simulation.symptoms import EvictionFailed

# Nobody wants to hear that this many more replicas would do.
_MOST_ADDED = 20


class BudgetNeverAllows(Cause, frozen=True):
    id: ClassVar[str] = "pdb-never-allows"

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


class BudgetsOverlap(Cause, frozen=True):
    id: ClassVar[str] = "pdb-invalid-coverage"

    pod: str
    budgets: tuple[str, ...]


class BudgetCannotCount(Cause, frozen=True):
    id: ClassVar[str] = "pdb-invalid-coverage"

    field: str
    value: IntOrPercent | None
    # Owners without a scale, or pods without an owner.
    strays: tuple[str, ...]


class ChangeCustomResource(Remedy, frozen=True):
    operator: str


class DeleteBudget(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    budget: str


class NarrowBudget(Remedy, frozen=True):
    budget: str
    # The selector's new clause, as kubectl writes it.
    clause: str


class CountByNumber(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    budget: str
    min_available: int


def latent_causes(scene: Scene) -> list[Link]:
    """What would stop some drain, with each HPA at its minimum."""
    links: dict[tuple[str, str], Link] = {}
    for budget in scene.state.inventory.all(PodDisruptionBudget):
        pods = _evictable(pdb_status(budget, scene.state, scene.world.owners))
        found = budget_faults(budget, scene) or budget_faults(budget, scene, at_minimum=True) if pods else []
        for pod in {pod.template: pod for pod in pods}.values():
            covering = scene.world.evictions.covering(pod)
            if len(covering) > 1 and covering[0] is budget:
                found = [*found, _overlap(pod, covering, scene)]
        for link in found:
            links.setdefault((link.cause.id, link.cause.subject), link)
    return list(links.values())


def why_eviction_fails(symptom: EvictionFailed, scene: Scene) -> list[Link]:
    pods = scene.state.pods_on(symptom.subject.removeprefix("Node/"))
    pod = next((each for each in pods if each.ref == symptom.pod), None)
    budgets = scene.world.evictions.covering(pod) if pod else []
    return [_overlap(pod, budgets, scene)] if pod and len(budgets) > 1 else []


def budget_faults(budget: PodDisruptionBudget, scene: Scene, *, at_minimum: bool = False) -> list[Link]:
    found = pdb_status(budget, scene.state, scene.world.owners)
    field, value = limit_of(budget)
    ownerless = [pod.ref for pod in found.pods if value is not None and not found.expected]
    if strays := found.unscalable or ownerless:
        cause = BudgetCannotCount(field, value, tuple(strays), subject=budget.ref)
        return [Link(cause, place_in(budget, "spec", "selector"), _mend_coverage(budget, found, strays, scene))]
    sizes = _full_strength(found, scene)
    fewer, hpa = 0, ""
    for ref, size in sizes.items() if at_minimum else ():
        autoscaler = hpa_of(ref, scene)
        if autoscaler and autoscaler.spec.min_replicas < size:
            fewer, hpa = fewer + size - autoscaler.spec.min_replicas, autoscaler.ref
    pods, expected = sum(sizes.values()) - fewer, found.expected - fewer
    needed = _needed(budget, expected)
    if not pods or (value is not None and needed < pods):
        return []
    operator = operator_of(budget)
    nodes = tuple(sorted({pod.node for pod in _evictable(found)}))
    never = BudgetNeverAllows(field, value, needed, pods, tuple(sizes), nodes, hpa, operator, subject=budget.ref)
    remedies: list[Remedy] = [ChangeCustomResource(operator)] if operator else [allow_one_down(budget, pods)]
    enough = (more for more in range(1, _MOST_ADDED) if _needed(budget, expected + more) < pods + more)
    if len(sizes) == 1 and value is not None and not operator and (more := next(enough, 0)):
        remedies = protect(next(iter(sizes)), scene, replicas=pods + more) + remedies
    return [Link(never, place_in(budget, "spec", field), sorted(remedies, key=lambda each: each.harm))]


def limit_of(budget: PodDisruptionBudget) -> tuple[str, IntOrPercent | None]:
    if budget.spec.max_unavailable is not None:
        return "maxUnavailable", budget.spec.max_unavailable
    return "minAvailable", budget.spec.min_available


def _needed(budget: PodDisruptionBudget, expected: int) -> int:
    if budget.spec.max_unavailable is not None:
        return max(0, expected - scaled(budget.spec.max_unavailable, expected, round_up=True))
    return scaled(budget.spec.min_available or 0, expected, round_up=True)


def _evictable(found: PdbStatus) -> list[LivePod]:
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


def _overlap(pod: LivePod, budgets: list[PodDisruptionBudget], scene: Scene) -> Link:
    workload = scene.workload_of(pod)
    covered = {each.ref: pdb_status(each, scene.state, scene.world.owners).pods for each in budgets}
    # The widest is the likeliest to have caught these pods by accident.
    ours = sorted((each for each in budgets if not operator_of(each)), key=lambda each: -len(covered[each.ref]))
    remedies: list[Remedy] = []
    for budget in ours:
        others = [each for each in covered[budget.ref] if scene.workload_of(each) != workload]
        remedies += _narrowed(budget, others, live_pods(workload, scene))
        if in_manifests(budget.ref, scene):
            remedies.append(DeleteBudget(budget.ref, edits=(Edit(budget.ref, ("spec", "selector")),)))
        else:
            remedies.append(DeleteBudget(budget.ref, operations=(Delete(object=budget.ref),)))
    remedies += [ChangeCustomResource(operator_of(each)) for each in budgets if operator_of(each)]
    cause = BudgetsOverlap(pod.ref, tuple(sorted(covered)), subject=workload)
    return Link(cause, place_in((ours or budgets)[0], "spec", "selector"), remedies)


def _mend_coverage(budget: PodDisruptionBudget, found: PdbStatus, strays: list[str], scene: Scene) -> list[Remedy]:
    if operator := operator_of(budget):
        return [ChangeCustomResource(operator)]
    wanted = [pod for pod in found.pods if scene.workload_of(pod) not in strays]
    unwanted = [pod for pod in found.pods if scene.workload_of(pod) in strays]
    least = max(0, sum(not pod.terminating for pod in found.pods) - 1)
    edits = (Edit(budget.ref, ("spec", "maxUnavailable")), Edit(budget.ref, ("spec", "minAvailable"), least))
    return [*_narrowed(budget, wanted, unwanted), CountByNumber(budget.ref, least, edits=edits)]


def _narrowed(budget: PodDisruptionBudget, wanted: list[LivePod], unwanted: list[LivePod]) -> list[Remedy]:
    """One more clause that keeps the first pods and drops the second, by a label that outlives a rollout."""
    if not (wanted and unwanted):
        return []
    selector = budget.spec.selector
    path = ("spec", "selector", "matchExpressions", len(selector.match_expressions) if selector else 0)
    for key, value in _lasting_labels(wanted):
        if not any(
            matches((*pod_selector(budget), *from_labels({key: value})), each.template.labels) for each in unwanted
        ):
            edit = Edit(budget.ref, ("spec", "selector", "matchLabels", key), value)
            return [NarrowBudget(budget.ref, f"{key}={value}", edits=(edit,))]
    for key, value in _lasting_labels(unwanted):
        if all(each.template.labels.get(key) != value for each in wanted):
            edit = Edit(budget.ref, path, {"key": key, "operator": "NotIn", "values": [value]})
            return [NarrowBudget(budget.ref, f"{key}!={value}", edits=(edit,))]
    if all(pod.owner.startswith("Job/") and "job-name" in pod.template.labels for pod in unwanted):
        edit = Edit(budget.ref, path, {"key": "job-name", "operator": "DoesNotExist"})
        return [NarrowBudget(budget.ref, "!job-name", edits=(edit,))]
    return []


def _lasting_labels(pods: list[LivePod]) -> list[tuple[str, str]]:
    """Those that all the pods have."""
    passing = ("hash", "job-name", "controller-uid", "pod-name", "pod-index", "generation", "version", "chart")
    return [
        (key, value)
        for key, value in pods[0].template.labels.items()
        if not key.endswith(passing) and all(pod.template.labels.get(key) == value for pod in pods)
    ]
