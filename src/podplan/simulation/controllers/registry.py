"""Sets up a controller for each workload and pod owner in the state, as it was found."""

from podplan.cluster.attachments import attached_elsewhere
from podplan.cluster.building import owner_of
from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.objects import labels
from podplan.objects.meta import ObjectMeta, owner_ref
from podplan.objects.pod import PodTemplateSpec
from podplan.objects.refs import make_ref, parse_ref
from podplan.objects.workloads import (
    DaemonSet,
    Deployment,
    Job,
    ReplicaSet,
    ReplicationController,
    StatefulSet,
    Workload,
    WorkloadSpec,
)
from podplan.simulation.controllers.base import Controller, WorkloadController
from podplan.simulation.controllers.blueprint import Blueprint
from podplan.simulation.controllers.daemon_set import DaemonSetController
from podplan.simulation.controllers.deployment import DeploymentController
from podplan.simulation.controllers.job import JobController
from podplan.simulation.controllers.owners import Owners
from podplan.simulation.controllers.replica_set import ReplicaSetController
from podplan.simulation.controllers.revisions import differs_from_set
from podplan.simulation.controllers.stand_in import StandIn
from podplan.simulation.controllers.stateful_set import StatefulSetController


def discover_controllers(state: ClusterState, now: float) -> Owners:
    owners, inventory = Owners(), state.inventory
    sets = sorted([*inventory.all(ReplicaSet), *_implied_replica_sets(state)], key=_age)
    others = [each for kind in (ReplicationController, StatefulSet, DaemonSet, Job) for each in inventory.all(kind)]
    for workload in (*sets, *others):
        pods = state.pods_of(workload.ref)
        parent = _parent(workload)
        if pods or workload.replicas or not parent:
            owners.add(controller_for(workload, pods), parent)
            owners.controllers[workload.ref].never_ready = _long_unready(pods, state, now)
    for deployment in inventory.all(Deployment):
        owners.add(_found_deployment(deployment, owners))
    for owner in state.owner_refs():
        pods = state.pods_of(owner)
        if not owner or parse_ref(owner).is_node:
            owners.bare |= {pod.ref: pod.id for pod in pods}
        elif owner not in owners.controllers:
            owners.add(StandIn(owner, sum(not pod.terminating for pod in pods)))
            owners.controllers[owner].never_ready = _long_unready(pods, state, now)
    owners.unsettled = tuple(ref for ref, each in owners.controllers.items() if _has_work(each, owners, state))
    return owners.fork()


def controller_for(workload: Workload, pods: list[LivePod]) -> WorkloadController:
    newest = max(pods, key=lambda pod: (_generation(pod), pod.created), default=None)
    # In mid-update the pods may be older than the template, and then their differences are no webhook's doing.
    revision = newest.template.labels.get(labels.REVISION_HASH) if newest else None
    made_from = workload.spec.template if workload.status.update_revision in ("", revision) else None
    blueprint = Blueprint(workload.namespace, workload.spec.template, owner_of(workload), newest, made_from)
    if isinstance(workload, Deployment):
        return DeploymentController(workload, blueprint)
    if isinstance(workload, StatefulSet):
        return StatefulSetController(workload, blueprint)
    if isinstance(workload, DaemonSet):
        return DaemonSetController(workload, blueprint, pods)
    return (
        JobController(workload, blueprint) if isinstance(workload, Job) else ReplicaSetController(workload, blueprint)
    )


def _found_deployment(deployment: Deployment, owners: Owners) -> DeploymentController:
    children = (owners.controllers[ref] for ref in owners.children.get(deployment.ref, ()))
    sets = [each for each in children if isinstance(each, ReplicaSetController)]
    latest = max(reversed(sets), key=lambda each: _number(each.workload, labels.REVISION) or 0, default=None)
    donor = next((each.blueprint for each in (latest, *reversed(sets)) if each and each.blueprint.sibling), None)
    blueprint = Blueprint(deployment.namespace, deployment.spec.template, owner_of(deployment))
    controller = DeploymentController(
        deployment, donor.revised(blueprint.written, blueprint.owner) if donor else blueprint
    )
    if latest and latest.workload.source is None and latest.blueprint is donor:
        # An implied set's template is a live pod, so only the Deployment's can show what was injected.
        controller.blueprint.sibling_written = deployment.spec.template
    if latest:
        controller.never_ready = latest.never_ready
        revision = _number(latest.workload, labels.REVISION)
        # While it is paused, a new template gets no set and no revision.
        held_back = deployment.spec.paused and differs_from_set(deployment, latest.workload)
        if not held_back and (revision is None or revision >= (_number(deployment, labels.REVISION) or 0)):
            controller.newest = latest.ref
        desired, most = (_number(latest.workload, key) for key in (labels.DESIRED_REPLICAS, labels.MAX_REPLICAS))
        if desired is not None and most is not None:
            controller.sized_for = (desired, most)
    return controller


def _implied_replica_sets(state: ClusterState) -> list[ReplicaSet]:
    """Where the input has pods but no ReplicaSets at all, the pods show what those must be."""
    if state.inventory.knows(ReplicaSet):
        return []
    implied = []
    for owner in state.owner_refs():
        kind, group, namespace, name = parse_ref(owner)
        if kind == "ReplicaSet" and not group:
            pods = state.pods_of(owner)
            like = pods[-1].template
            spec = WorkloadSpec(
                replicas=sum(not pod.terminating for pod in pods),
                template=PodTemplateSpec(ObjectMeta(labels=like.labels, annotations=pods[-1].annotations), like.spec),
            )
            born = min(pod.found.metadata.creation_timestamp or "" for pod in pods if pod.found)
            metadata = ObjectMeta(name=name, namespace=namespace, creation_timestamp=born or None)
            implied.append(ReplicaSet(metadata=metadata, spec=spec))
    return implied


def _parent(workload: Workload) -> str:
    if workload.metadata.controller and isinstance(workload, ReplicaSet | ReplicationController | Job):
        return owner_ref(workload.metadata.controller, workload.namespace)
    digest = workload.spec.template.metadata.labels.get(labels.POD_TEMPLATE_HASH)
    if isinstance(workload, ReplicaSet) and workload.source is None and workload.name.endswith(f"-{digest}"):
        return make_ref("Deployment", workload.namespace, workload.name.removesuffix(f"-{digest}"))
    return ""


def _has_work(controller: Controller, owners: Owners, state: ClusterState) -> bool:
    if isinstance(controller, DeploymentController):
        sizes = {ref: owners.controllers[ref].replicas for ref in owners.children.get(controller.ref, ())}
        return sizes.pop(controller.newest, 0) != controller.replicas or any(sizes.values())
    if isinstance(controller, DaemonSetController):
        return controller.rolling
    pods = state.pods_of(controller.ref)
    if isinstance(controller, StatefulSetController):
        revisions = {pod.template.labels.get(labels.REVISION_HASH, controller.revision) for pod in pods}
        if revisions - {controller.revision}:
            return True
    return sum(not pod.terminating for pod in pods) != controller.replicas


def _long_unready(pods: list[LivePod], state: ClusterState, now: float) -> bool:
    nodes = state.nodes
    if any(pod.ready for pod in pods):
        return False
    running = [pod for pod in pods if not pod.terminating and pod.node in nodes.row_of and nodes[pod.node].ready]
    return any(pod.is_broken(now) and not attached_elsewhere(pod, state, (), now) for pod in running)


def _age(workload: Workload) -> str:
    return workload.metadata.creation_timestamp or ""


def _generation(pod: LivePod) -> int:
    text = pod.template.labels.get("pod-template-generation", "")
    return int(text) if text.isdecimal() else 0


def _number(workload: Workload, annotation: str) -> int | None:
    text = workload.metadata.annotations.get(annotation, "")
    return int(text) if text.isdecimal() and len(text) < 12 else None
