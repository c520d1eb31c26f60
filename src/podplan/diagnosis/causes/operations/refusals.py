"""Finds what keeps a workload's controllers from creating pods."""

from podplan.cluster.template import Template
from podplan.diagnosis.causes.operations.quotas import quota_causes
from podplan.diagnosis.causes.operations.webhooks import webhook_down
from podplan.diagnosis.model import Link
from podplan.diagnosis.scene import Scene
from podplan.objects.admission import Refused
from podplan.simulation.controllers.base import Controller
from podplan.simulation.controllers.workload import WorkloadController
from podplan.simulation.symptoms import CreationRefusal


def refusals_of(workload: str, scene: Scene) -> list[Link]:
    owners, links = scene.world.owners, []
    for controller in filter(None, map(owners.controllers.get, owners.family(workload))):
        missing = controller.uncreated(scene.state)
        if controller.refusal and missing:
            links += why_refused_by(controller.refusal, workload, _next_pod(controller, scene), missing, scene)
    return links


def why_refused_by(
    refusal: CreationRefusal, workload: str, pod: Template | None, count: int, scene: Scene
) -> list[Link]:
    """`count` pods like `pod` are wanted. A quota would refuse them even once a webhook lets them by."""
    links = webhook_down(refusal, scene) if refusal.service else []
    return links + quota_causes(refusal, workload, pod, count, scene)


def _next_pod(controller: Controller, scene: Scene) -> Template | None:
    if not isinstance(controller, WorkloadController):
        return None
    try:
        return controller.blueprint.template(scene.state)
    except Refused:
        return None
