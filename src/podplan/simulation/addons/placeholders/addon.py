"""Placeholders as an add-on: that they are preempted, wait or pile up is their purpose, and no harm."""

from collections.abc import Sequence
from typing import Self

from podplan.cluster.template import Template
from podplan.objects.meta import KubeObject
from podplan.objects.phrases import named
from podplan.objects.pod import PAUSE_IMAGE, PLACEHOLDER_CLASSES, image_name
from podplan.objects.policies import PriorityClass
from podplan.simulation.addons.addon import Addon, RunOptions
from podplan.simulation.engine.actor import Bystander
from podplan.simulation.engine.start import Start
from podplan.simulation.symptoms import (
    LostForGood,
    Outage,
    PiledUp,
    PodsPending,
    Preempted,
    PreferenceBroken,
    Skewed,
    Symptom,
)
from podplan.simulation.world import World

_NO_HARM = (Preempted, PodsPending, Outage, PiledUp, Skewed, PreferenceBroken, LostForGood)


def is_placeholder(pod: Template) -> bool:
    """Whether the pod has a negative priority and does no work. A batch job with such a priority is no placeholder."""
    if pod.priority >= 0:
        return False
    only_pauses = all(image_name(each.image).startswith(PAUSE_IMAGE) for each in pod.spec.containers)
    return only_pauses or any(word in pod.spec.priority_class_name for word in PLACEHOLDER_CLASSES)


class Placeholders(Addon):
    @classmethod
    def find(cls, start: Start, applied: Sequence[KubeObject]) -> Self | None:
        classes = (*start.state.inventory.all(PriorityClass), *applied)
        negative = start.state.lowest_priority < 0 or any(isinstance(c, PriorityClass) and c.value < 0 for c in classes)
        return cls() if negative else None

    def start(self, world: World, options: RunOptions) -> None:
        world.add_actor(_Excuses(world))


class _Excuses(Bystander):
    def __init__(self, world: World) -> None:
        self._world = world

    def revised(self, symptom: Symptom) -> Symptom | None:
        if not isinstance(symptom, _NO_HARM):
            return symptom
        world, workload = self._world, symptom.subject
        pods = world.owners.pods_of(workload, world.state) or world.start.owners.pods_of(workload, world.start.state)
        if not pods or not all(is_placeholder(pod.template) for pod in pods):
            return symptom
        if symptom.severity != "info":
            world.note_assumption(f"{named(workload)} only holds spare room, so its pods may be preempted or wait.")
        return None
