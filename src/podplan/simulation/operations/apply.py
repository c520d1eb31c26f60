"""kubectl apply. An existing workload is updated, and rolls out if its pod template has changed."""

from msgspec.structs import replace

from podplan.cluster.arrays import Memo
from podplan.cluster.building import PodReader
from podplan.objects.admission import Refused, admit_claim
from podplan.objects.caveats import Unknown
from podplan.objects.config_references import newly_required
from podplan.objects.custom import CustomResource
from podplan.objects.devices import DeviceTaintRule
from podplan.objects.inventory import Inventory
from podplan.objects.kinds import COMPLETE_KINDS
from podplan.objects.meta import KubeObject
from podplan.objects.node import Node
from podplan.objects.origin import dotted
from podplan.objects.phrases import listed
from podplan.objects.pod import Pod
from podplan.objects.refs import parse_ref
from podplan.objects.releases import Release
from podplan.objects.storage import PersistentVolumeClaim
from podplan.objects.validation import validate
from podplan.objects.workloads import Workload
from podplan.simulation.controllers.registry import new_controller
from podplan.simulation.controllers.workload import WorkloadController
from podplan.simulation.kubernetes.field_validation import check_types, field_refusal
from podplan.simulation.kubernetes.requests import (
    configuration_refusals,
    creation_refusal,
    quota_refusal,
    replica_set_excess,
    version_refusal,
)
from podplan.simulation.operations.base import Operation
from podplan.simulation.operations.helm_hooks import apply_with_hooks, without_idle_hooks
from podplan.simulation.operations.merging import Merged, created, merge
from podplan.simulation.symptoms import ApplyRefused, PodsUncreated
from podplan.simulation.world import World


class Apply(Operation, kw_only=True):
    # Validated already.
    objects: tuple[KubeObject, ...]
    # The ConfigMaps and Secrets among the manifests.
    configuration: tuple[CustomResource, ...] = ()

    def start(self, world: World) -> None:
        world.configuration |= {each.ref: each for each in self.configuration}
        for found in configuration_refusals(list(world.configuration.values()), world.state.inventory):
            if isinstance(found, Unknown):
                world.note_unknown(found)
            elif found not in world.symptoms:
                world.refuse(found)
        _assume_configuration(self.objects, world)
        apply_with_hooks(self.objects, world, lambda batch: Apply(objects=batch).send(world))

    def send(self, world: World) -> None:
        """Objects are admitted in the order of the files, and the controllers see them all at once."""
        objects = [obj for obj in self.objects if _decodes(obj, world)]
        nodes = [obj for obj in objects if isinstance(obj, Node)]
        live = world.state.nodes
        if changed := [_merged(node, live[node.name]) for node in nodes if node.name in live.row_of]:
            world.update_nodes(changed)
        if added := [node for node in nodes if node.name not in live.row_of]:
            world.add_nodes(added)
        for obj in sorted(objects, key=lambda obj: _turn(obj, world)):
            if not isinstance(obj, Node) and (refusal := _apply(obj, world)):
                world.refuse(refusal)


def applying(manifests: list[Inventory], release: Release) -> Apply:
    objects = tuple(obj for inventory in manifests for obj in without_idle_hooks(inventory.in_order(), inventory.notes))
    for obj in objects:
        validate(obj, release)
        check_types(obj)
    configuration = tuple(each for inventory in manifests for each in inventory.configuration.values())
    return Apply(objects=objects, configuration=configuration)


def _assume_configuration(objects: tuple[KubeObject, ...], world: World) -> None:
    """Name the ConfigMaps and Secrets that pods newly need, and that neither the manifests nor the input hold."""
    known = world.start.memo.once("required", Memo)
    held, missing = world.state.inventory.configuration, []
    for obj in objects:
        live = _live(obj, world)
        if (key := (id(obj), id(live))) not in known:
            known[key] = obj, live, newly_required(obj, live)
        missing += [each for each in known[key][2] if each not in held and each not in world.configuration]
    if missing:
        names = (f"{ref.kind} {ref.name}" for ref in map(parse_ref, missing))
        world.note_assumption(
            f"What new pods need to start exists, or is made in time: {listed(dict.fromkeys(names))}."
        )


def _decodes(written: KubeObject, world: World) -> bool:
    """Whether the API server knows the manifest's version and fields. A fix's edit of a live object has those."""
    refusal = None if isinstance(written, Node) else version_refusal(written, world)
    if refusal is None:
        live = world.start.facts.inventory.find(written.ref)
        known = world.start.memo.once("decoded", Memo)
        _, found = known.once(id(written), lambda: (written, field_refusal(written, world.state.release)))
        if live and written.source is live.source:
            return True
        if isinstance(found, Unknown):
            world.note_unknown(found)
        else:
            refusal = found
    if refusal:
        world.refuse(refusal)
    return refusal is None


def _apply(written: KubeObject, world: World) -> ApplyRefused | None:
    live, release = _live(written, world), world.state.release
    # Every run comes to the same, and the cache holds on to the objects whose ids are its keys.
    known = world.start.memo.once("applied", Memo)
    _, _, merged = known.once(
        (id(written), id(live)),
        lambda: (
            written,
            live,
            merge(written, live, release) if live else Merged(created(written)),
        ),
    )
    if merged.refusal:
        problem = f"{dotted(merged.refusal.path)} {merged.refusal.problem}"
        return ApplyRefused("change", problem, merged.refusal.path, subject=written.ref)
    if world.has_admission_policies and not isinstance(written, Pod) and not merged.unchanged:
        from podplan.simulation.kubernetes.admission_policies import object_refusal

        if refusal := object_refusal(merged.obj, live, world):
            return refusal
    if live and (refusal := quota_refusal(merged.obj, live, world)):
        return refusal
    if isinstance(written, DeviceTaintRule) and written.spec.taint.effect == "NoExecute" and not merged.unchanged:
        summary = "A NoExecute taint evicts the pods that hold the devices; that is not rehearsed."
        world.note_unknown(Unknown(summary, (written.ref,), id="change-not-followed"))
    if live is None:
        return creation_refusal(written, world) or _create(merged.obj, world)
    if merged.assumption:
        world.note_assumption(merged.assumption)
    if isinstance(merged.obj, Workload):
        _update_workload(merged.obj, merged, world)
    elif isinstance(live, Pod):
        world.note_assumption(f"{live.ref} exists already and stays as it is: a pod's spec cannot be changed.")
    elif not isinstance(live, PersistentVolumeClaim):
        world.change_objects([merged.obj])
    return None


def _turn(obj: KubeObject, world: World) -> int:
    """Claims and then pods wait for the rest, as their binding would, unless that would hide a refusal."""
    if not isinstance(obj, PersistentVolumeClaim | Pod) or creation_refusal(obj, world):
        return 0
    return 2 if isinstance(obj, Pod) else 1


def _live(obj: KubeObject, world: World) -> KubeObject | None:
    if isinstance(obj, Workload):
        controller = world.owners.controllers.get(obj.ref)
        return controller.workload if isinstance(controller, WorkloadController) else None
    if isinstance(obj, Pod):
        pods = world.owners.pods_of(obj.ref, world.state) if obj.ref in world.owners.bare else []
        return (pods[0].found or obj) if pods else None
    return world.state.inventory.find(obj.ref)


def _create(obj: KubeObject, world: World) -> ApplyRefused | None:
    if isinstance(obj, Workload):
        _create_workload(obj, world)
    elif isinstance(obj, Pod):
        _create_pod(obj, world)
    elif isinstance(obj, PersistentVolumeClaim):
        claim = replace(obj, metadata=replace(obj.metadata, uid=""))
        try:
            world.change_objects([admit_claim(claim, world.state.inventory, world.state.release)])
        except Refused as refused:
            problem = refused.problem.removeprefix(f"claim {obj.name}: ")
            return ApplyRefused("admission", problem, ("spec", *refused.path), subject=obj.ref)
    else:
        world.change_objects([obj])
    return None


def _create_workload(workload: Workload, world: World) -> None:
    # Pods that are there already belong to an earlier version that the input lacks.
    pods = world.owners.pods_of(workload.ref, world.state)
    controller = new_controller(workload, world.owners.unpullable)
    # For the other kinds, the owners of the pods and of their sets show whether it exists.
    if workload.kind_key in COMPLETE_KINDS or (pods and controller.has_scale):
        world.kinds_read.add(type(workload))
    if controller.owns_replica_sets and workload.replicas and not pods:
        _note_full_quota(workload, "A new Deployment needs a ReplicaSet unless it adopts one", world)
    world.owners.add(controller)
    world.record("Applied", workload.ref, change="created")
    orphans = [pod for pod in world.state.pods_of("") if pod.node and not pod.terminating and controller.adopts(pod)]
    for pod in orphans:
        world.adopt_pod(pod, controller.blueprint.owner)
    if controller.never_ready:
        world.note_assumption(f"{workload.ref} cannot pull an image that other pods fail to pull now.")
    if orphans:
        controller.take_pods(world, world.state.pods_of(workload.ref))
    controller.update(world, workload, new_template=bool(pods or orphans))
    if controller.interchangeable_pods:
        _adopt_sets(workload.namespace, world)


def _adopt_sets(namespace: str, world: World) -> None:
    """Give each ReplicaSet without a controller to a Deployment that selects it."""
    owners = world.owners
    tops = [each for ref, each in owners.controllers.items() if each.interchangeable_pods and ref not in owners.parents]
    nearby = [each for each in tops if isinstance(each, WorkloadController) and each.workload.namespace == namespace]
    orphans = [each for each in nearby if not each.owns_replica_sets]
    for owner in (each for each in nearby if each.owns_replica_sets):
        taken = [each for each in orphans if each.ref not in owners.parents and owner.adopts_set(each)]
        for replica_set in taken:
            owners.attach(replica_set.ref, owner.ref)
            world.adopted.append(replica_set.ref)
            for pod in world.state.pods_of(replica_set.ref):
                world.availability.pod_adopted(pod)
        if taken and isinstance(own := owners.get(owner.ref), WorkloadController):
            own.take_sets(world)


def _update_workload(workload: Workload, merged: Merged, world: World) -> None:
    controller = world.owners.get(workload.ref)
    assert isinstance(controller, WorkloadController)
    if merged.new_template is None:
        world.note_assumption(f"{workload.ref} rolls out: the input cannot show whether its pod template changed.")
    changed = merged.new_template is not False
    if not merged.certain and (field := controller.immutable_change(workload, new_template=changed)):
        summary = f"The API server may refuse the change to {field}; it was rehearsed as if accepted."
        world.note_unknown(
            Unknown(summary, (workload.ref,), "Try it with kubectl apply --dry-run=server.", id="api-server-may-refuse")
        )
    if changed and controller.owns_replica_sets:
        _note_full_quota(workload, "The rollout needs a new ReplicaSet unless it is a rollback", world)
    world.record("Applied", workload.ref, change="new pod template" if changed else "same pod template")
    controller.update(world, workload, new_template=changed)


def _note_full_quota(workload: Workload, need: str, world: World) -> None:
    if excess := replica_set_excess(workload.namespace, world):
        subjects = (workload.ref, excess.quota.ref)
        world.note_unknown(Unknown(f"{need}, and {excess}.", subjects, id="api-server-may-refuse"))


def _merged(written: Node, live: Node) -> Node:
    """Most of a node is its kubelet's, and stays unless the manifest states it."""
    metadata = replace(live.metadata, labels=live.metadata.labels | written.metadata.labels)
    cordoned = written.spec.unschedulable or live.spec.unschedulable
    spec = replace(live.spec, taints=written.spec.taints or live.spec.taints, unschedulable=cordoned)
    return replace(live, metadata=metadata, spec=spec, status=written.status if written.allocatable else live.status)


def _create_pod(pod: Pod, world: World) -> None:
    state = world.state
    pod = replace(pod, metadata=replace(pod.metadata, uid="", owner_references=()))
    template = PodReader(state.catalog, state.inventory, world.clock.now).read(pod).template
    world.pod_manifests[template] = pod
    if refusal := world.admit(template, first_of_its_kind=True):
        world.record("FailedCreate", pod.ref, by=refusal.by, what=refusal.what)
        world.symptoms.append(PodsUncreated(1, refusal, None, subject=pod.ref))
    else:
        world.create_pod(pod.name, template, pod.metadata.annotations, pod.spec.node_name)
