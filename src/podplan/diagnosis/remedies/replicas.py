"""Remedies that keep a workload up through a disruption: a controller, more replicas, a budget, a hard spread."""

from msgspec.structs import replace

from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.remedies.budgets import budget_for
from podplan.diagnosis.remedies.edit_target import EditTarget, in_manifests
from podplan.diagnosis.remedies.spreading import hard_spread_edits
from podplan.diagnosis.scene import Scene
from podplan.objects.edits import Edit
from podplan.objects.phrases import domain_noun, listed, named
from podplan.objects.workloads import HorizontalPodAutoscaler, Workload
from podplan.simulation.controllers.registry import controller_class
from podplan.simulation.operations.workloads import Scale


def give_controller(*pods: str) -> Remedy:
    return Remedy(f"Run {listed(map(named, pods))} under a Deployment, StatefulSet or Job")


def protect(ref: str, scene: Scene, *, replicas: int = 0, budget: bool = False, spread_key: str = "") -> list[Remedy]:
    """Give the workload what is asked for, unless it cannot be changed or has it all already."""
    target = EditTarget.of_workload(ref, scene)
    workload = target.workload
    if not (workload and target.editable and controller_class(ref).has_scale):
        return []
    edits = list(hard_spread_edits(target, spread_key)) if spread_key else []
    created = (budget_for(workload, scene),) if budget else ()
    gifts = ["a budget with maxUnavailable 1"] if budget else []
    if edits:
        gifts.append(f"a hard spread by {domain_noun(spread_key)}")
    if not replicas:
        return [Remedy(f"Give {named(ref)} {listed(gifts)}", edits=tuple(edits), created=created)] if gifts else []
    hpa = hpa_of(ref, scene)
    written = hpa is None or in_manifests(ref, scene)
    if written and workload.replicas < replicas:
        edits.append(Edit(ref, ("spec", "replicas"), replicas))
    if hpa:
        edits.append(Edit(hpa.ref, ("spec", "minReplicas"), replicas))
        edits += [Edit(hpa.ref, ("spec", "maxReplicas"), replicas)] if hpa.spec.max_replicas < replicas else []
    # The HPA is not simulated, so its doing is.
    scaling = (Scale(workload=ref, replicas=replicas),) if not written and workload.replicas < replicas else ()
    count = f"{replicas} replicas" + (f" (the minimum of {named(hpa.ref)})" if hpa else "")
    summary = f"Give {named(ref)} {listed([count, *gifts])}"
    remedy = Remedy(summary, harm=Harm.MINOR, edits=tuple(edits), created=created, operations=scaling)
    return [_with_risk_of_copies(remedy, workload, replicas)]


def hpa_of(ref: str, scene: Scene) -> HorizontalPodAutoscaler | None:
    return next((hpa for hpa in scene.state.inventory.all(HorizontalPodAutoscaler) if hpa.target == ref), None)


def _with_risk_of_copies(remedy: Remedy, workload: Workload, replicas: int) -> Remedy:
    """Judge by the workload's volumes: a lone replica may count on being the only one with its data."""
    if workload.replicas == 1:
        volumes = workload.spec.template.spec.volumes
        if workload.spec.volume_claim_templates or any(each.persistent_volume_claim for each in volumes):
            cost = "It keeps data on a volume: a second copy is safe only if the program is made for that."
            return replace(remedy, harm=Harm.DATA_LOSS, costs=(cost,))
        local = (source for each in volumes for source in (each.empty_dir, each.host_path, each.ephemeral))
        if any(source is not None for source in local):
            cost = "Each copy gets its own local volume: if the program keeps state there, the copies will disagree."
            return replace(remedy, needs_judgement=True, costs=(cost,))
    return replace(remedy, costs=("The program must be able to run as two copies.",)) if replicas == 2 else remedy
