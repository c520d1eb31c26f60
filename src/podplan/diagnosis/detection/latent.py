"""Finds the faults that are true whether or not they have done harm yet."""

from podplan.diagnosis.causes.base import Link
from podplan.diagnosis.causes.operations.pdb_invalid_coverage import (
    detect_overlap,
    detect_pods_to_come,
    detect_uncountable_pods,
)
from podplan.diagnosis.causes.operations.pdb_never_allows import detect_never_allows, evictable_pods
from podplan.diagnosis.causes.placement.selector_matches_nothing import detect_idle_selectors
from podplan.diagnosis.causes.placement.topology_label_missing import detect_unlabelled
from podplan.diagnosis.detection.operators import respecting_operators
from podplan.diagnosis.remedies.edit_target import PodTarget
from podplan.diagnosis.scene import Scene
from podplan.objects.policies import PodDisruptionBudget
from podplan.objects.workloads import Workload
from podplan.simulation.addons.operators.addon import will_let_go
from podplan.simulation.kubernetes.eviction import pdb_status


def latent_in_manifests(scene: Scene) -> list[Link]:
    """Find the faults in the rules of the workloads that are applied."""
    applied = dict.fromkeys(obj.ref for obj in scene.rehearsal.applied if isinstance(obj, Workload))
    return respecting_operators([link for workload in applied for link in _rule_faults(workload, scene)], scene)


def latent_in_cluster(scene: Scene) -> list[Link]:
    """Find the faults in every workload's rules and in every budget."""
    rules = [link for workload in scene.world.owners.workloads() for link in _rule_faults(workload, scene)]
    return respecting_operators(rules + latent_budget_faults(scene), scene)


def latent_budget_faults(scene: Scene) -> list[Link]:
    """Find what would stop some drain, also with each HPA at its minimum."""
    links: dict[tuple[str, str], Link] = {}
    for budget in scene.state.inventory.all(PodDisruptionBudget):
        for link in _budget_faults(budget, scene):
            links.setdefault((link.cause.id, link.cause.subject), link)
    return list(links.values())


def _rule_faults(workload: str, scene: Scene) -> list[Link]:
    if not scene.world.owners.pods_of(workload, scene.state):
        return []
    target = PodTarget.of_newest(workload, scene)
    unlabelled = detect_unlabelled(target, scene, lambda gap: gap.rule != "default")
    return detect_idle_selectors(target, scene) + unlabelled


def _budget_faults(budget: PodDisruptionBudget, scene: Scene) -> list[Link]:
    status = pdb_status(budget, scene.state, scene.world.owners)
    pods = evictable_pods(status)
    if all(will_let_go(pod, scene.world) for pod in pods):
        return []
    links = (
        detect_uncountable_pods(budget, status, scene)
        or detect_never_allows(budget, status, scene)
        or detect_never_allows(budget, status, scene, at_minimum=True)
        or detect_pods_to_come(budget, status, scene)
    )
    for pod in {pod.template: pod for pod in pods}.values():
        covering = scene.world.evictions.covering(pod)
        if len(covering) > 1 and covering[0] is budget:
            links.append(detect_overlap(pod, covering, scene))
    return links
