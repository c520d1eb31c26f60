"""kubectl apply. An existing workload is updated, and rolls out if its pod template has changed."""

from msgspec.structs import replace

from podplan.cluster.building import PodReader
from podplan.objects.admission import Refused, with_default_class
from podplan.objects.caveats import Unknown
from podplan.objects.errors import field_error
from podplan.objects.inventory import Inventory
from podplan.objects.kinds import COMPLETE_KINDS
from podplan.objects.meta import KubeObject
from podplan.objects.node import Node
from podplan.objects.pod import Pod
from podplan.objects.releases import Release
from podplan.objects.selectors import from_label_selector
from podplan.objects.storage import PersistentVolumeClaim
from podplan.objects.validation import validate
from podplan.objects.workloads import Workload
from podplan.simulation.controllers.registry import new_controller
from podplan.simulation.controllers.revisions import template_differs
from podplan.simulation.controllers.workload import WorkloadController
from podplan.simulation.operations.base import Operation
from podplan.simulation.operations.helm_hooks import apply_with_hooks, without_idle_hooks
from podplan.simulation.symptoms import PodsUncreated
from podplan.simulation.world import World


class Apply(Operation, kw_only=True):
    # Validated already.
    objects: tuple[KubeObject, ...]

    def start(self, world: World) -> None:
        apply_with_hooks(self.objects, world, lambda batch: Apply(objects=batch)._send(world))

    def _send(self, world: World) -> None:
        others = [obj for obj in self.objects if not isinstance(obj, Pod | Node | Workload | PersistentVolumeClaim)]
        if others:
            world.change_objects(others)
        inventory = world.state.inventory
        claims = [obj for obj in self.objects if isinstance(obj, PersistentVolumeClaim) and not inventory.find(obj.ref)]
        if claims:
            _create_claims(claims, world)
        nodes = [obj for obj in self.objects if isinstance(obj, Node)]
        live = world.state.nodes
        if changed := [_merged(node, live[node.name]) for node in nodes if node.name in live.row_of]:
            world.update_nodes(changed)
        if added := [node for node in nodes if node.name not in live.row_of]:
            world.add_nodes(added)
        for obj in self.objects:
            if isinstance(obj, Workload):
                apply_workload(obj, world)
            elif isinstance(obj, Pod):
                _create_pod(obj, world)


def applying(manifests: list[Inventory], release: Release) -> Apply:
    objects = tuple(obj for inventory in manifests for obj in without_idle_hooks(list(inventory), inventory.notes))
    for obj in objects:
        validate(obj, release)
    return Apply(objects=objects)


def apply_workload(workload: Workload, world: World) -> WorkloadController:
    controller = world.owners.get(workload.ref)
    if not isinstance(controller, WorkloadController):
        # Pods that are there already belong to an earlier version that the input lacks.
        pods = world.owners.pods_of(workload.ref, world.state)
        controller = new_controller(workload)
        # For the other kinds, the owners of the pods and of their sets show whether it exists.
        if workload.kind_key in COMPLETE_KINDS or (pods and controller.has_scale):
            world.kinds_read.add(type(workload))
        world.owners.add(controller)
        world.record("Applied", workload.ref, change="created")
        controller.update(world, workload, new_template=bool(pods))
        return controller
    live = controller.workload
    if workload.spec.selector and from_label_selector(workload.selector) != from_label_selector(live.selector):
        raise field_error(workload, ("spec", "selector"), "differs from the live object's, and the field is immutable")
    if workload.spec.replicas is None:
        workload = replace(workload, spec=replace(workload.spec, replicas=live.spec.replicas))
    differs = template_differs(workload, live)
    if differs is None:
        world.note_assumption(f"{workload.ref} rolls out: the input cannot show whether its pod template changed.")
    changed = differs is not False
    if field := controller.immutable_change(workload, new_template=changed):
        summary = f"The API server may refuse the change to {field}; it was rehearsed as if accepted."
        world.note_unknown(
            Unknown(summary, (workload.ref,), "Try it with kubectl apply --dry-run=server.", id="api-server-may-refuse")
        )
    world.record("Applied", workload.ref, change="new pod template" if changed else "same pod template")
    controller.update(world, replace(workload, status=live.status), new_template=changed)
    return controller


def _merged(written: Node, live: Node) -> Node:
    """Most of a node is its kubelet's, and stays unless the manifest states it."""
    metadata = replace(live.metadata, labels=live.metadata.labels | written.metadata.labels)
    cordoned = written.spec.unschedulable or live.spec.unschedulable
    spec = replace(live.spec, taints=written.spec.taints or live.spec.taints, unschedulable=cordoned)
    return replace(live, metadata=metadata, spec=spec, status=written.status if written.allocatable else live.status)


def _create_claims(claims: list[PersistentVolumeClaim], world: World) -> None:
    created = []
    for claim in claims:
        new = replace(claim, metadata=replace(claim.metadata, uid=""))
        try:
            created.append(with_default_class(new, world.state.inventory, world.state.release))
        except Refused as refused:
            summary = f"The API server refuses {refused.problem}; the rest was rehearsed."
            world.note_unknown(Unknown(summary, (claim.ref,), id="api-server-may-refuse"))
    world.change_objects(created)


def _create_pod(pod: Pod, world: World) -> None:
    state = world.state
    if pod.ref in world.owners.bare and world.owners.pods_of(pod.ref, state):
        world.note_assumption(f"{pod.ref} exists already and stays as it is: a pod's spec cannot be changed.")
        return
    pod = replace(pod, metadata=replace(pod.metadata, uid="", owner_references=()))
    template = PodReader(state.catalog, state.inventory, world.clock.now).read(pod).template
    if refusal := world.admit(template, first_of_its_kind=True):
        world.record("FailedCreate", pod.ref, by=refusal.by, what=refusal.what)
        world.symptoms.append(PodsUncreated(1, refusal, None, subject=pod.ref))
    else:
        world.create_pod(pod.name, template, pod.metadata.annotations, pod.spec.node_name)
