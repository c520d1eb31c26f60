"""kubectl scale, rollout restart and delete."""

from typing import Annotated

from msgspec import Meta

from podplan.objects.errors import InputError
from podplan.objects.kinds import kind_named
from podplan.objects.node import Node
from podplan.objects.pod import Pod
from podplan.objects.refs import parse_ref
from podplan.objects.validation import MOST_REPLICAS
from podplan.objects.workloads import Workload
from podplan.simulation.controllers.workload import WorkloadController
from podplan.simulation.operations.base import Operation, WorkloadOperation, find_ref
from podplan.simulation.symptoms import ApplyRefused
from podplan.simulation.world import World


class Scale(WorkloadOperation, kw_only=True):
    replicas: Annotated[int, Meta(ge=0, le=MOST_REPLICAS)]

    def start(self, world: World) -> None:
        controller = self.controller(world)
        if not controller.scalable:
            raise InputError(f"{controller.ref} has no replicas to scale")
        if refusal := self._refusal(controller, world):
            world.refuse(refusal)
            return
        world.record("Scaled", controller.ref, was=controller.replicas, now=self.replicas)
        controller.scale(world, self.replicas)

    def _refusal(self, controller: WorkloadController, world: World) -> ApplyRefused | None:
        if not world.has_admission_policies:
            return None
        from podplan.simulation.kubernetes.admission_policies import scale_refusal

        return scale_refusal(controller.workload, controller.replicas, self.replicas, world)


class SupposeReplicas(Scale, kw_only=True):
    """What the workload would do with that many, however it came by them. So no admission policy is asked."""

    def _refusal(self, controller: WorkloadController, world: World) -> None:
        return None


class Restart(WorkloadOperation, kw_only=True):
    def start(self, world: World) -> None:
        controller = self.controller(world)
        if not controller.restartable:
            raise InputError(
                f"{controller.ref}: only Deployments, StatefulSets, DaemonSets and Rollouts can be restarted"
            )
        if controller.workload.spec.paused:
            raise InputError(f"{controller.ref} is paused, and kubectl would refuse to restart it")
        if world.has_admission_policies:
            from podplan.simulation.kubernetes.admission_policies import restart_refusal

            if refusal := restart_refusal(controller.workload, controller.restart_field, world):
                world.refuse(refusal)
                return
        world.record("Restarted", controller.ref)
        controller.restart(world)


class NextRevision(Restart, kw_only=True):
    """What the next release of a workload will do, from start to end. For most kinds that is what a restart does."""

    def start(self, world: World) -> None:
        controller = self.controller(world)
        world.record("Restarted", controller.ref)
        controller.next_revision(world)


class Promote(Operation, kw_only=True):
    """Takes each rollout that this rehearsal has started past its pauses, as its owner would in the end."""

    def start(self, world: World) -> None:
        for ref, controller in list(world.owners.own.items()):
            before = world.start.owners.controllers.get(ref)
            if controller.generation > (before.generation if before else 0):
                controller.promote(world)


class Delete(Operation, kw_only=True):
    # KIND/NAME: a pod, a workload, a node, a budget and so on.
    object: str
    namespace: str = ""
    # For a pod: do not wait for its kubelet.
    force: bool = False

    def start(self, world: World) -> None:
        kind = kind_named(parse_ref(self.object).qualified_kind)
        if kind is None:
            raise InputError(f"delete: {self.object!r} is not of a kind that podplan reads")
        if kind.type is Pod:
            pods = {pod.ref: pod for pod in world.state.all_pods()}
            pod = pods[find_ref(self.object, self.namespace, pods)]
            world.availability.excused.add(pod.ref)
            if self.force:
                world.remove_pod(pod)
            else:
                world.delete_pod(pod)
        elif kind.type is Node:
            ref = find_ref(self.object, "", (node.ref for node in world.state.nodes.objects))
            world.remove_nodes([parse_ref(ref).name])
        elif issubclass(kind.type, Workload):
            controller = WorkloadOperation(workload=self.object, namespace=self.namespace).controller(world)
            world.record("Deleted", controller.ref)
            controller.delete(world)
        else:
            objects = {obj.ref: obj for obj in world.state.inventory.all(kind.type)}
            doomed = objects[find_ref(self.object, self.namespace, objects)]
            world.record("Deleted", doomed.ref)
            world.change_objects(removed=[doomed])
