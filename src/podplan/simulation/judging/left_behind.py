"""What a run leaves empty that should not be, or occupied that should be empty."""

from collections.abc import Iterator

from podplan.cluster.live_pod import LivePod
from podplan.cluster.object_store import pod_selector
from podplan.cluster.state import ClusterState
from podplan.objects.policies import Service
from podplan.objects.selectors import matches
from podplan.simulation.controllers.workload import WorkloadController
from podplan.simulation.symptoms import DaemonsDown, EndpointsLost, ReturnedToNode, Symptom
from podplan.simulation.world import World


def left_behind(world: World, known: list[Symptom]) -> list[Symptom]:
    """`known` are the run's other symptoms. A Service is not reported beside an error of its own pods."""
    failing = {each.subject for each in known if each.severity == "error"}
    lost = _lost_endpoints(world, failing) if world.clock.still else []
    return [*lost, *_daemons_down(world), *_returned(world)]


def _lost_endpoints(world: World, failing: set[str]) -> list[Symptom]:
    before, found = world.start.state, []
    for service in _services_touched(world):
        old = before.inventory.get(Service, service.name, service.namespace)
        if old is None or not service.spec.selector or next(_endpoints(service, world.state), None):
            continue
        served = sorted(_endpoints(old, before), key=lambda pod: pod.id)
        workloads = tuple(dict.fromkeys(map(world.start.owners.workload_of, served)))
        same_selector = old.spec.selector == service.spec.selector
        if served and not (same_selector and all(_is_accounted_for(each, old, failing, world) for each in workloads)):
            found.append(EndpointsLost(len(served), workloads, subject=service.ref))
    return list(found)


def _services_touched(world: World) -> list[Service]:
    """Return those that have lost a pod, or have been applied."""
    before, now = world.start.state, world.state
    templates = dict.fromkeys(
        pod.template for each in world.changed_pods for pod in before.pods[each : each + 1] if pod
    )
    names = {(each.name, each.namespace): None for pod in templates for each in before.store.selecting(Service, pod)}
    old, new = (state.inventory.objects.get(Service.kind_key, {}) for state in (before, now))
    if new is not old:
        names |= {(each.name, each.namespace): None for key, each in new.items() if old.get(key) is not each}
    return [service for name in names if (service := now.inventory.get(Service, *name))]


def _endpoints(service: Service, state: ClusterState) -> Iterator[LivePod]:
    pods = state.pods_in(state.catalog.selected_by(service))
    return (pod for pod in pods if pod.ready and not pod.terminating)


def _is_accounted_for(workload: str, service: Service, failing: set[str], world: World) -> bool:
    """Whether the loss of this workload's endpoints was asked for, is reported already, or may be made good unseen."""
    if workload in failing or (workload in world.availability.excused and not world.availability.ready.get(workload)):
        return True
    if workload in world.start.owners.bare:
        return False
    controller = world.start.owners.controllers.get(workload)
    # A label that is not in the template, such as a database's role, is given to the next pod by whatever gave it.
    if not isinstance(controller, WorkloadController) or controller.runs_to_completion:
        return True
    return not matches(pod_selector(service), controller.workload.spec.template.metadata.labels)


def _daemons_down(world: World) -> list[Symptom]:
    """A daemon that goes with its last node has nothing left to serve."""
    found: list[Symptom] = []
    for ref, down in world.availability.downtimes.items():
        node_is_up = down.node in world.state.nodes.row_of and down.node not in world.dead
        if ref in world.owners.daemon_sets and node_is_up and down.last_event == "Deleted":
            found.append(DaemonsDown(down.ready_before, down.seconds, subject=ref, severity="warning"))
    return found


def _returned(world: World) -> list[Symptom]:
    nodes, cordoned = world.state.nodes, {}
    back: dict[tuple[str, str], list[int]] = {}
    for event in world.timeline:
        if event.event == "Cordoned":
            cordoned[event.node] = world.start.now + event.at
        elif event.event == "Drained" and event.node in nodes.row_of and nodes[event.node].spec.unschedulable:
            since = cordoned.get(event.node, world.start.now) - 0.001
            for pod in world.state.pods_on(event.node):
                if not (pod.found or pod.is_daemon or pod.is_mirror or pod.terminating) and (pod.started or 0) >= since:
                    back.setdefault((world.owners.workload_of(pod), event.node), []).append(pod.id)
    return [
        ReturnedToNode(node, tuple(dict.fromkeys(ids)), subject=workload, severity="warning")
        for (workload, node), ids in back.items()
    ]
