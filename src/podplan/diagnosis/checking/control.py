"""The control for a change: the same rollouts, of the workloads as they were.

Any rollout places a workload's pods anew, by chance. Run with the same seeds, the control ends in the same places, so
what shows only after the change is the change's doing.
"""

from msgspec.structs import replace

from podplan.diagnosis.checking.reach import differs_from_live
from podplan.objects import labels
from podplan.objects.meta import KubeObject, Labels
from podplan.objects.pod import Container
from podplan.objects.workloads import Workload
from podplan.simulation.controllers.revisions import template_differs
from podplan.simulation.controllers.workload import WorkloadController
from podplan.simulation.engine.start import Start
from podplan.simulation.operations.apply import Apply
from podplan.simulation.operations.base import Operation
from podplan.simulation.world import World
from podplan.sources.snapshot.allow_list import ANNOTATIONS, TEMPLATE_CHANGED

_READ_ANNOTATIONS = ANNOTATIONS - {labels.RESTARTED_AT, TEMPLATE_CHANGED}


class RollAsBefore(Operation, kw_only=True):
    workloads: tuple[Workload, ...]

    def start(self, world: World) -> None:
        for workload in self.workloads:
            controller = world.owners.get(workload.ref)
            assert isinstance(controller, WorkloadController)
            controller.update(world, workload, new_template=True)


def control_for(before: Start, after: Start, apply: Apply) -> RollAsBefore:
    """Roll each workload that the apply rolled. It gets the new images, since a node that has an image is preferred."""
    rolled = []
    for obj in apply.objects:
        old, new = before.owners.controllers.get(obj.ref), after.owners.controllers.get(obj.ref)
        if (
            isinstance(old, WorkloadController)
            and isinstance(new, WorkloadController)
            and new.generation > old.generation
        ):
            rolled.append(_with_images(old.workload, new.workload))
    return RollAsBefore(workloads=tuple(rolled))


def differs_from_control(obj: KubeObject, control: RollAsBefore, before: Start, after: Start) -> bool:
    """Whether an applied object says anything that podplan reads, beyond what the control has."""
    controller = after.owners.controllers.get(obj.ref)
    same = next((each for each in control.workloads if each.ref == obj.ref), None)
    if same is None or not isinstance(controller, WorkloadController):
        return differs_from_live(obj, before)
    new = controller.workload
    if replace(new.spec, template=same.spec.template) != same.spec:
        return True
    return template_differs(_as_read(new), _as_read(same)) is not False or _annotations(new) != _annotations(same)


def _with_images(old: Workload, new: Workload) -> Workload:
    spec, wanted = old.spec.template.spec, new.spec.template.spec
    images = {each.name: each.image for each in (*wanted.containers, *wanted.init_containers)}

    def updated(containers: tuple[Container, ...]) -> tuple[Container, ...]:
        return tuple(replace(each, image=images.get(each.name, each.image)) for each in containers)

    spec = replace(spec, containers=updated(spec.containers), init_containers=updated(spec.init_containers))
    return replace(old, spec=replace(old.spec, template=replace(old.spec.template, spec=spec)))


def _annotations(workload: Workload) -> Labels:
    return {
        key: value for key, value in workload.spec.template.metadata.annotations.items() if key in _READ_ANNOTATIONS
    }


def _as_read(workload: Workload) -> Workload:
    """Drop what only starts a rollout: the file with its unread fields, and annotations such as checksums."""
    template = replace(workload.spec.template, metadata=replace(workload.spec.template.metadata, annotations={}))
    return replace(workload, spec=replace(workload.spec, template=template), source=None)
