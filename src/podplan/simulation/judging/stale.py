"""Changes that a run makes to Namespaces and LimitRanges, where they do not reach the pods that they bear on."""

from podplan.cluster.template import Template
from podplan.objects.caveats import Unknown
from podplan.objects.pod import Container
from podplan.objects.policies import LimitRange, Namespace
from podplan.objects.requests import container_requests
from podplan.objects.selectors import matches
from podplan.simulation.controllers.workload import WorkloadController
from podplan.simulation.world import World


def stale_unknowns(world: World) -> list[Unknown]:
    if world.state.inventory is world.start.facts.inventory or not world.queue.tried:
        return []
    found = {
        "A Namespace gets labels that a namespaceSelector reads; its old labels were used.": _misread(world),
        "A LimitRange changes, but replacements were given the requests of the pods before them.": _defaulted(world),
    }
    return [Unknown(summary, tuple(dict.fromkeys(subjects))) for summary, subjects in found.items() if subjects]


def _misread(world: World) -> list[str]:
    """The workloads whose affinity terms select other namespaces than the catalog, which all runs share, says."""
    state, before = world.state, world.start.facts.inventory
    changes = [
        (state.catalog.namespace_labels(each.name), {"kubernetes.io/metadata.name": each.name} | each.metadata.labels)
        for each in state.inventory.all(Namespace)
        if each is not before.get(Namespace, each.name)
    ]
    if all(old == new for old, new in changes):
        return []

    def differs(pod: Template) -> bool:
        selectors = (scope.selector for term in pod.terms for scope in term.query.scopes if scope.selector)
        return any(matches(each, old) != matches(each, new) for each in selectors for old, new in changes)

    pods = {pod.template: pod for pod in state.all_pods() if pod.template.terms}
    return [world.owners.workload_of(pod) for template, pod in pods.items() if differs(template)]


def _defaulted(world: World) -> list[str]:
    """The workloads whose new pods copy requests that a LimitRange, changed since, may have given a live sibling."""
    changed = {
        old.namespace
        for old in world.start.facts.inventory.all(LimitRange)
        if (new := world.state.inventory.get(LimitRange, old.name, old.namespace)) is None or new.spec != old.spec
    }
    found = []
    for pod in world.queue.tried.values():
        controller = world.owners.controllers.get(pod.owner)
        if pod.namespace in changed and not pod.found and isinstance(controller, WorkloadController):
            blueprint = controller.blueprint
            if blueprint.sibling and any(map(_takes_defaults, blueprint.written.spec.containers)):
                found.append(world.owners.workload_of(pod))
    return found


def _takes_defaults(container: Container) -> bool:
    return not {"cpu", "memory"} <= container_requests(container).keys()
