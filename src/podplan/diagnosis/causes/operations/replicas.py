"""Remedies that keep a workload up through a disruption: more replicas, a budget, a hard spread."""

from typing import Any, ClassVar

from podplan.diagnosis.causes.operations.owners import POD_SPEC, editable, hpa_of, in_manifests
from podplan.diagnosis.model import Remedy
from podplan.diagnosis.scene import Scene
from podplan.objects import labels
from podplan.objects.edits import Edit
from podplan.objects.meta import IntOrPercent, ObjectMeta
from podplan.objects.policies import BudgetSpec, PodDisruptionBudget
from podplan.objects.workloads import Deployment, Workload
from podplan.simulation.operations.workloads import Scale


class Protect(Remedy, frozen=True):
    """One or more of the three."""

    workload: str
    replicas: int = 0
    # The HPA whose minimum sets the replicas.
    hpa: str = ""
    budget: bool = False
    spread_key: str = ""


class Replicate(Protect, frozen=True):
    harm: ClassVar[int] = 1


class ReplicateWithLocalData(Replicate, frozen=True):
    needs_judgement: ClassVar[bool] = True


class ReplicateWithData(Protect, frozen=True):
    harm: ClassVar[int] = 3


class SetMaxUnavailable(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    budget: str
    max_unavailable: IntOrPercent


class AllowDowntime(SetMaxUnavailable, frozen=True):
    harm: ClassVar[int] = 2


def protect(ref: str, scene: Scene, *, replicas: int = 0, budget: bool = False, spread_key: str = "") -> list[Remedy]:
    """Empty if the workload cannot be changed, or has all that is asked for."""
    workload = editable(ref, scene)
    if workload is None or not workload.scalable:
        return []
    edits = _hard_spread(workload, spread_key, scene) if spread_key else []
    spread_key = spread_key if edits else ""
    created = (_budget_for(workload, scene),) if budget else ()
    if not replicas:
        remedy = Protect(ref, 0, "", budget, spread_key, edits=tuple(edits), created=created)
        return [remedy] if edits or created else []
    hpa = hpa_of(ref, scene)
    written = hpa is None or in_manifests(ref, scene)
    if written and workload.replicas < replicas:
        edits.append(Edit(ref, ("spec", "replicas"), replicas))
    if hpa:
        edits.append(Edit(hpa.ref, ("spec", "minReplicas"), replicas))
        edits += [Edit(hpa.ref, ("spec", "maxReplicas"), replicas)] if hpa.spec.max_replicas < replicas else []
    # The HPA is not simulated, so its doing is.
    scaling = (Scale(workload=ref, replicas=replicas),) if not written and workload.replicas < replicas else ()
    kind = _way_to_replicate(workload)
    named = hpa.ref if hpa else ""
    return [kind(ref, replicas, named, budget, spread_key, edits=tuple(edits), created=created, operations=scaling)]


def _way_to_replicate(workload: Workload) -> type[Protect]:
    """A program that runs alone may count on being the only one with its data."""
    volumes = workload.spec.template.spec.volumes if workload.replicas == 1 else ()
    if workload.replicas == 1 and workload.spec.volume_claim_templates:
        return ReplicateWithData
    if any(each.persistent_volume_claim for each in volumes):
        return ReplicateWithData
    local = (source for each in volumes for source in (each.empty_dir, each.host_path, each.ephemeral))
    return ReplicateWithLocalData if any(source is not None for source in local) else Replicate


def allow_one_down(budget: PodDisruptionBudget, pods: int) -> SetMaxUnavailable:
    edits = [Edit(budget.ref, ("spec", "minAvailable"))] if budget.spec.min_available is not None else []
    edits.append(Edit(budget.ref, ("spec", "maxUnavailable"), 1))
    return (SetMaxUnavailable if pods > 1 else AllowDowntime)(budget.ref, 1, edits=tuple(edits))


def selector_value(workload: Workload) -> dict[str, Any]:
    """Its selector, as a budget or a spread rule would be written with it."""
    selector = workload.selector
    expressions = [
        {"key": each.key, "operator": each.operator} | ({"values": list(each.values)} if each.values else {})
        for each in selector.match_expressions
    ]
    parts = {"matchLabels": selector.match_labels, "matchExpressions": expressions}
    return {key: value for key, value in parts.items() if value}


def _budget_for(workload: Workload, scene: Scene) -> PodDisruptionBudget:
    name = workload.name
    while scene.state.inventory.get(PodDisruptionBudget, name, workload.namespace):
        name += "-pdb"
    return PodDisruptionBudget(
        api_version=scene.state.release.budget_api,
        metadata=ObjectMeta(name=name, namespace=workload.namespace),
        spec=BudgetSpec(selector=workload.selector, max_unavailable=1),
    )


def _hard_spread(workload: Workload, key: str, scene: Scene) -> list[Edit]:
    constraints, release = workload.spec.template.spec.topology_spread_constraints, scene.state.release
    path = (*POD_SPEC, "topologySpreadConstraints")
    same_key = {each.when_unsatisfiable: index for index, each in enumerate(constraints) if each.topology_key == key}
    if "DoNotSchedule" in same_key:
        return []
    rule: dict[str, Any] = {"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": "DoNotSchedule"}
    rule["labelSelector"] = selector_value(workload)
    # Without these two, a hard rule strands pods in a drain and lets a rollout end skewed.
    if release.spread_node_policies:
        rule["nodeTaintsPolicy"] = "Honor"
    if release.spread_match_label_keys and isinstance(workload, Deployment):
        rule["matchLabelKeys"] = [labels.POD_TEMPLATE_HASH]
    return [Edit(workload.ref, (*path, same_key.get("ScheduleAnyway", len(constraints))), rule)]
