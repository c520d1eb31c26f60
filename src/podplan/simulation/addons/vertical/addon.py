"""The VPA as an add-on: it finds the VPA of each pod that is created."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Self

from msgspec.structs import replace

from podplan.cluster.template import Template
from podplan.objects.meta import KubeObject
from podplan.objects.phrases import named
from podplan.objects.scalers import VerticalPodAutoscaler
from podplan.simulation.addons.addon import Addon, RunOptions
from podplan.simulation.controllers.workload import WorkloadController
from podplan.simulation.engine.start import Start
from podplan.simulation.world import World


class VerticalScaling(Addon):
    @classmethod
    def find(cls, start: Start, applied: Sequence[KubeObject]) -> Self | None:
        """A VPA that is only in the manifests has no recommendation yet."""
        return cls() if start.state.inventory.objects.get(VerticalPodAutoscaler.kind_key) else None

    def start(self, world: World, options: RunOptions) -> None:
        world.mutators.append(partial(_with_recommended_requests, world))


def _with_recommended_requests(world: World, pod: Template, name: str) -> Template:
    state = world.state
    acting = state.store.memo(VerticalPodAutoscaler).once("by target", lambda: _acting(world))
    autoscaler = next((acting[ref] for ref in _owners(pod, world) if ref in acting), None)
    if autoscaler is None:
        return pod
    from podplan.simulation.addons.vertical.resizing import resized

    containers = tuple(resized(each, autoscaler) for each in pod.spec.containers)
    if containers == pod.spec.containers:
        return pod
    world.note_assumption(f"New pods of {named(autoscaler.target)} get the requests that its VPA recommends now.")
    return state.catalog.template(pod.namespace, pod.labels, replace(pod.spec, containers=containers), pod.owner, name)


def _acting(world: World) -> dict[str, VerticalPodAutoscaler]:
    """Return the VPAs that are not off, by target. The oldest wins, and an apply leaves a status as it was."""
    acting: dict[str, VerticalPodAutoscaler] = {}
    live = world.start.facts.inventory.all(VerticalPodAutoscaler)
    for found in sorted(live, key=lambda each: each.metadata.creation_timestamp or ""):
        current = world.state.inventory.get(VerticalPodAutoscaler, found.name, found.namespace)
        if current and current.spec.update_policy.update_mode != "Off":
            acting.setdefault(current.target, replace(current, status=found.status))
    return acting


def _owners(pod: Template, world: World) -> Iterator[str]:
    """Yield the pod's controller, its workload, and the custom resource above that."""
    yield pod.owner.ref
    yield (workload := world.owners.parents.get(pod.owner.ref, pod.owner.ref))
    if isinstance(controller := world.owners.controllers.get(workload), WorkloadController):
        yield controller.workload.controller_ref
