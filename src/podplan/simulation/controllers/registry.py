"""The table of controllers, and how those of a cluster are set up as they were found."""

from podplan.cluster.state import ClusterState
from podplan.objects.refs import parse_ref
from podplan.objects.workloads import Workload
from podplan.simulation.controllers.base import Controller
from podplan.simulation.controllers.cron_job import CronJobController
from podplan.simulation.controllers.daemon_set import DaemonSetController
from podplan.simulation.controllers.deployment import DeploymentController
from podplan.simulation.controllers.faults import all_broken, unpullable_images
from podplan.simulation.controllers.job import JobController
from podplan.simulation.controllers.owners import Owners
from podplan.simulation.controllers.replica_set import ReplicaSetController, ReplicationManager
from podplan.simulation.controllers.rollout import RolloutController
from podplan.simulation.controllers.stand_in import StandIn
from podplan.simulation.controllers.stateful_set import StatefulSetController
from podplan.simulation.controllers.workload import WorkloadController

# By kind, with its group if it is a custom one. An owner comes after the kinds that it owns.
CONTROLLERS: dict[str, type[Controller]] = {
    "ReplicaSet": ReplicaSetController,
    "ReplicationController": ReplicationManager,
    "StatefulSet": StatefulSetController,
    "DaemonSet": DaemonSetController,
    "Job": JobController,
    "CronJob": CronJobController,
    "Deployment": DeploymentController,
    "Rollout.argoproj.io": RolloutController,
}


def controller_class(ref: str) -> type[Controller]:
    """Return the class that describes this owner's kind, whether or not the input holds the owner."""
    return CONTROLLERS.get(parse_ref(ref).qualified_kind, StandIn)


def new_controller(workload: Workload, unpullable: frozenset[str] = frozenset()) -> WorkloadController:
    """Return the controller of a workload that has just been created."""
    controller = controller_class(workload.ref)
    assert issubclass(controller, WorkloadController)
    owners = Owners()
    owners.unpullable = unpullable
    return controller.restore(workload, [], owners)


def restore_controllers(state: ClusterState, now: float) -> Owners:
    """Set up a controller for each workload, and a stand-in for each other owner of a pod."""
    owners = Owners()
    owners.unpullable = unpullable_images(list(state.all_pods()))
    for kind, controller in CONTROLLERS.items():
        if issubclass(controller, WorkloadController):
            listed = [each for each in state.inventory.objects.get(kind, {}).values() if isinstance(each, Workload)]
            for workload in controller.in_restore_order(listed + controller.implied(state)):
                _restore(controller, workload, owners, state, now)
    for ref in state.owner_refs():
        pods = state.pods_of(ref)
        if not ref or parse_ref(ref).is_node:
            owners.bare |= {pod.ref: pod.id for pod in pods}
        elif ref not in owners.controllers:
            stand_in = StandIn(ref, sum(not pod.terminating for pod in pods))
            stand_in.never_ready = all_broken(pods, state, now)
            owners.add(stand_in)
    owners.unsettled = tuple(ref for ref, each in owners.controllers.items() if each.has_pending_work(state, owners))
    return owners.fork()


def _restore(
    kind: type[WorkloadController], workload: Workload, owners: Owners, state: ClusterState, now: float
) -> None:
    pods, parent = state.pods_of(workload.ref), kind.parent_of(workload)
    # An empty ReplicaSet of an old revision has nothing to do.
    if pods or workload.replicas or not parent:
        controller = kind.restore(workload, pods, owners)
        controller.learn(pods, state, now)
        owners.add(controller, parent)
