"""Remedies that keep a workload up through a disruption: a controller, more replicas, a budget, a hard spread."""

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


class GiveController(Remedy, frozen=True):
    pods: tuple[str, ...]

    def describe(self) -> str:
        return f"Run {listed(map(named, self.pods))} under a Deployment, StatefulSet or Job"


class Protect(Remedy, frozen=True):
    """Any mix of more replicas, a budget and a hard spread."""

    workload: str
    replicas: int = 0
    # The HPA whose minimum sets the replicas.
    hpa: str = ""
    budget: bool = False
    spread_key: str = ""

    def describe(self) -> str:
        parts = []
        if self.replicas:
            parts.append(f"{self.replicas} replicas" + (f" (the minimum of {named(self.hpa)})" if self.hpa else ""))
        if self.budget:
            parts.append("a budget with maxUnavailable 1")
        if self.spread_key:
            parts.append(f"a hard spread by {domain_noun(self.spread_key)}")
        return f"Give {named(self.workload)} {listed(parts)}"

    def costs(self) -> list[str]:
        return ["The program must be able to run as two copies."] if self.replicas == 2 else []


class Replicate(Protect, frozen=True):
    harm = Harm.MINOR


class ReplicateWithLocalData(Replicate, frozen=True):
    needs_judgement = True

    def costs(self) -> list[str]:
        return ["Each copy gets its own local volume: if the program keeps state there, the copies will disagree."]


class ReplicateWithData(Protect, frozen=True):
    harm = Harm.DATA_LOSS

    def costs(self) -> list[str]:
        return ["It keeps data on a volume: a second copy is safe only if the program is made for that."]


def protect(ref: str, scene: Scene, *, replicas: int = 0, budget: bool = False, spread_key: str = "") -> list[Remedy]:
    """Give the workload what is asked for, unless it cannot be changed or has it all already."""
    target = EditTarget.of_workload(ref, scene)
    workload = target.workload
    if not (workload and target.editable and controller_class(ref).has_scale):
        return []
    edits = list(hard_spread_edits(target, spread_key)) if spread_key else []
    spread_key = spread_key if edits else ""
    created = (budget_for(workload, scene),) if budget else ()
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


def hpa_of(ref: str, scene: Scene) -> HorizontalPodAutoscaler | None:
    return next((hpa for hpa in scene.state.inventory.all(HorizontalPodAutoscaler) if hpa.target == ref), None)


def _way_to_replicate(workload: Workload) -> type[Protect]:
    """Pick the remedy by the workload's volumes: a lone replica may count on being the only one with its data."""
    volumes = workload.spec.template.spec.volumes if workload.replicas == 1 else ()
    if workload.replicas == 1 and workload.spec.volume_claim_templates:
        return ReplicateWithData
    if any(each.persistent_volume_claim for each in volumes):
        return ReplicateWithData
    local = (source for each in volumes for source in (each.empty_dir, each.host_path, each.ephemeral))
    return ReplicateWithLocalData if any(source is not None for source in local) else Replicate
