"""A Service that had ready pods is left with none."""

from podplan.cluster.object_store import pod_selector
from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.location import location_in
from podplan.diagnosis.remedies.base import Remedy
from podplan.diagnosis.scene import Scene
from podplan.objects.phrases import listed, named
from podplan.objects.selectors import format_selector, matches
from podplan.simulation.symptoms import EndpointsLost


class ServiceLosesEndpoints(Cause, frozen=True):
    id = "service-loses-endpoints"
    title = "A Service is left without a ready pod"

    selector: str
    workloads: tuple[str, ...]
    # Whether those workloads still have pods, which the selector misses.
    missed: bool

    def describe(self) -> str:
        fate = "no longer match it" if self.missed else "are gone or not ready"
        owners = listed(map(named, self.workloads))
        return f"{named(self.subject)} selects {self.selector}. Its pods, of {owners}, {fate}."


def detect_lost_endpoints(symptom: EndpointsLost, scene: Scene) -> list[Link]:
    service = scene.state.inventory.find(symptom.subject)
    assert service is not None
    selector = pod_selector(service)
    pods = [pod for workload in symptom.workloads for pod in scene.live_pods(workload)]
    missed = bool(pods) and not any(matches(selector, pod.template.labels) for pod in pods)
    cause = ServiceLosesEndpoints(format_selector(selector), symptom.workloads, missed, subject=service.ref)
    remedy = Remedy(f"Keep the selector of {named(service.ref)} to labels that both the old and the new pods have")
    return [Link(cause, location_in(service, "spec", "selector"), [remedy] if missed else [])]
