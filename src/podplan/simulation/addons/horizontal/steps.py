"""The steps that suppose a load: one that a scenario names, and the highest that a scaler would follow."""

from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from podplan.cluster.live_pod import LivePod
from podplan.objects.errors import InputError
from podplan.objects.phrases import named
from podplan.objects.validation import MOST_REPLICAS
from podplan.scheduler.profile import passing_all
from podplan.simulation.addons.horizontal.loop import ScalingLoop
from podplan.simulation.addons.horizontal.scaler import scalers_of
from podplan.simulation.engine.actor import Bystander
from podplan.simulation.operations.base import WorkloadOperation
from podplan.simulation.operations.workloads import SupposeReplicas
from podplan.simulation.symptoms import PodsPending, PodsUncreated, PodsUnstarted, Symptom
from podplan.simulation.world import World


class Load(WorkloadOperation, kw_only=True):
    """From now on, the workload's metrics ask its HPA or ScaledObject for this many replicas."""

    replicas: Annotated[int, Meta(ge=0, le=MOST_REPLICAS)]

    def start(self, world: World) -> None:
        controller, loop = self.controller(world), world.find_actor(ScalingLoop)
        scaler = scalers_of(world.state).get(controller.ref)
        if not (loop and scaler and controller.scalable):
            raise InputError(f"load: no HPA or ScaledObject scales {controller.ref}; use `scale` to set its replicas")
        ignores = f"{named(scaler.ref)} does not follow the load of {named(controller.ref)}"
        if scaler.paused:
            world.note_assumption(f"{ignores} while it is paused.")
        elif scaler.is_off(controller.replicas):
            world.note_assumption(f"{ignores} while that has no replicas.")
        elif self.replicas > scaler.maximum:
            world.note_assumption(f"{ignores} beyond {scaler.maximum}, its maximum.")
        world.record("LoadChanged", controller.ref, replicas=self.replicas)
        loop.set_load(controller.ref, self.replicas)


class ScaleToPeak(SupposeReplicas, kw_only=True):
    """Scales straight to a count that the load may never ask for, so what goes wrong is a warning at most."""

    def start(self, world: World) -> None:
        world.add_actor(_Peak(world))
        super().start(world)


class _Peak(Bystander):
    def __init__(self, world: World) -> None:
        self._world = world

    def revised(self, symptom: Symptom) -> Symptom | None:
        """Only missing pods count. Crowding and preemption are what soft rules and priorities are there to allow."""
        if symptom.severity == "info" or not isinstance(symptom, PodsPending | PodsUncreated | PodsUnstarted):
            return None
        if isinstance(symptom, PodsPending) and self._is_excused(symptom):
            return None
        return replace(symptom, severity="warning")

    def _is_excused(self, pending: PodsPending) -> bool:
        world = self._world
        if not all(each.rehearsed for each in world.provisioners):
            world.note_assumption("The cluster gets the nodes that its workloads need at their HPAs' maximum.")
            return True
        described = any(each.option == "--nodes" for each in world.start.facts.inventory.assumptions)
        pods = filter(None, map(world.state.pods.__getitem__, pending.pod_ids))
        if described and not world.provisioners and all(map(self._lacks_only_room, pods)):
            world.note_assumption(f"At its maximum, {named(pending.subject)} gets more room than these nodes have.")
            return True
        return False

    def _lacks_only_room(self, pod: LivePod) -> bool:
        filters = self._world.start.setup.profile_for(pod.template).filters_for(pod.template)
        others = [each for each in filters if each.name != "NodeResourcesFit"]
        return bool(passing_all(others, pod.template, self._world.state).any())
