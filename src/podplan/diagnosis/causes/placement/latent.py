"""Faults in a workload's own rules that are true whether or not they have done harm yet."""

from podplan.diagnosis.causes.placement.idle_selectors import idle_selectors
from podplan.diagnosis.causes.placement.owner import Owner, applied_objects
from podplan.diagnosis.causes.placement.topology_labels import label_gaps
from podplan.diagnosis.model import Link
from podplan.diagnosis.scene import Scene
from podplan.objects.workloads import Workload
from podplan.simulation.symptoms import Symptom


class RuleIneffective(Symptom, frozen=True):
    """No run shows this one. Each remedy of a latent cause removes the fault itself."""


def latent_causes(workload: str, scene: Scene) -> list[Link]:
    if not scene.world.owners.pods_of(workload, scene.state):
        return []
    owner = Owner.of_workload(workload, scene)
    unlabelled = [link for link, cause in label_gaps(owner, scene) if cause.rule != "default"]
    return idle_selectors(owner, scene) + unlabelled


def latent_in_manifests(scene: Scene) -> list[Link]:
    applied = dict.fromkeys(obj.ref for obj in applied_objects(scene) if isinstance(obj, Workload))
    return [link for workload in applied for link in latent_causes(workload, scene)]
