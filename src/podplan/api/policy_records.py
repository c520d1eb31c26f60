"""Writes on a snapshot's objects what the admission policies make of them, since it keeps no expression."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from podplan.objects.admission import Refused
from podplan.objects.meta import KubeObject
from podplan.objects.refs import parse_ref
from podplan.simulation.controllers.workload import WorkloadController
from podplan.simulation.engine.chance import choices_for
from podplan.simulation.engine.start import Start
from podplan.simulation.kubernetes.admission_policies import pod_rulings
from podplan.simulation.kubernetes.webhooks import is_mutated, webhooks_for
from podplan.simulation.operations.apply import Apply
from podplan.simulation.operations.merging import annotated
from podplan.simulation.symptoms import ApplyRefused
from podplan.simulation.world import World
from podplan.sources.snapshot.allow_list import DENIED_BY, PODS_DENIED_BY


def with_rulings(objects: Iterable[KubeObject], start: Start, apply: Apply | None = None) -> Iterator[KubeObject]:
    """`objects` are those of the cluster, or else the manifests of `apply`. What is undecided gets no record."""
    world = World(start, choices_for("s0"))
    if apply:
        # All at once, without waiting for Helm's hooks.
        world.configuration |= {each.ref: each for each in apply.configuration}
        apply.send(world)
    on_pods = _on_pods(world)
    denied = {
        each.subject: each.by for each in world.symptoms if isinstance(each, ApplyRefused) and each.reason == "policy"
    }
    doubted = {ref for each in world.unknowns if each.id == "admission-policy" for ref in each.subjects}
    for obj in objects:
        if apply and (obj.ref in denied or obj.ref not in doubted):
            obj = annotated(obj, DENIED_BY, parse_ref(denied[obj.ref]).name if obj.ref in denied else "")
        yield annotated(obj, PODS_DENIED_BY, on_pods[obj.ref]) if obj.ref in on_pods else obj


def _on_pods(world: World) -> dict[str, str]:
    """By the ref of what a pod is made from, the policy that denies it."""
    pods = {pod.ref: template for template, pod in world.pod_manifests.items()}
    for ref in world.owners.workloads():
        controller = world.owners.controllers.get(ref)
        if isinstance(controller, WorkloadController):
            with suppress(Refused):
                pods[ref] = controller.blueprint.template(world.state)
        elif controller:
            pods |= {pod.ref: pod.template for pod in world.owners.pods_of(ref, world.state)}
    found = {}
    for ref, pod in pods.items():
        rulings = pod_rulings(pod, world, is_mutated=is_mutated(webhooks_for(pod, "pods", world.state)))
        if not rulings or rulings[0].denial:
            found[ref] = rulings[0].policy.name if rulings else ""
    return found
