"""The unknown for a pod that uses a field which podplan cannot answer for.

Decoding skips such fields, so the documents are read again, but only those behind the pods that a run tries to place.
"""

from collections.abc import Iterator

from podplan.cluster.devices.needs import claim_sources
from podplan.cluster.live_pod import LivePod
from podplan.objects.caveats import Unknown
from podplan.objects.fields.walk import unaccounted_fields
from podplan.objects.meta import KubeObject
from podplan.objects.phrases import named
from podplan.objects.policies import PodDisruptionBudget, ResourceQuota
from podplan.objects.selectors import from_label_selector, matches
from podplan.simulation.controllers.workload import WorkloadController
from podplan.simulation.engine.start import Facts
from podplan.simulation.world import World

# These are behind a feature gate. Pods that share one are placed together or not at all.
_GANGS = ("spec.workloadRef", "spec.schedulingGroup", "spec.scheduling")
_REMEDY = "If the field does not bear on where or whether pods run, accept this unknown in an ignore list."


def field_unknowns(pod: LivePod, world: World) -> list[Unknown]:
    workload = world.owners.workload_of(pod)
    controller = world.owners.controllers.get(workload)
    written = controller.workload if isinstance(controller, WorkloadController) else None
    if pod.found or not pod.owner or pod.template.spec.resource_claims:
        found = _summaries(pod, workload, world)
    else:
        # The entry holds the workload, so that no other object can get its id.
        key = ("fields behind", pod.template, workload, id(written))
        found, _ = world.start.memo.once(key, lambda: (_summaries(pod, workload, world), written))
    # A manifest's unknown field has been named already.
    if found and any(each.id == "api-server-may-refuse" and workload in each.subjects for each in world.unknowns):
        return []
    return [Unknown(summary, (workload,), _REMEDY, id="unclassified-field") for summary in found]


def _summaries(pod: LivePod, workload: str, world: World) -> list[str]:
    found = []
    for obj in _behind(pod, workload, world):
        for place in _unaccounted(obj, world.start.facts):
            is_rule = isinstance(obj, PodDisruptionBudget | ResourceQuota)
            field = f"{place} of {named(obj.ref)}" if is_rule else place.rpartition("template.")[2]
            instead = "places a gang's pods one by one" if place.endswith(_GANGS) else "answers as if it were not set"
            found.append(f"podplan does not model the field {field}, and {instead}.")
    return list(dict.fromkeys(found))


def _unaccounted(obj: KubeObject, facts: Facts) -> list[str]:
    # The object is kept with the answer, so that the id of its origin is not used again.
    _, places = facts.memo.once(
        ("unaccounted fields", id(obj.source), obj.ref),
        lambda: (obj, unaccounted_fields(obj)),
    )
    return places


def _behind(pod: LivePod, workload: str, world: World) -> Iterator[KubeObject]:
    """Return the pod or one like it, its workload, its resource claims, and the budgets and quotas that cover it."""
    start = world.start
    before, now = (owners.controllers.get(workload) for owners in (start.owners, world.owners))
    source = now.workload.source if isinstance(now, WorkloadController) else None
    if isinstance(now, WorkloadController):
        yield now.workload
    if pod.found:
        yield pod.found
    elif not pod.owner:
        yield from filter(None, [world.pod_manifests.get(pod.template)])
    elif not isinstance(before, WorkloadController) or before.workload.source is source:
        # A live pod shows what is injected.
        yield from filter(None, (each.found for each in start.owners.pods_of(workload, start.state)[:1]))
    yield from filter(None, (source for _, source in claim_sources(pod.template, world.state)))
    rules = start.memo.once("rules by namespace", lambda: _rules_by_namespace(start.facts)).get(pod.namespace, ())
    yield from start.memo.once(("rules on", pod.template), lambda: [each for each in rules if _covers(each, pod)])


def _rules_by_namespace(facts: Facts) -> dict[str, list[KubeObject]]:
    """Return the budgets and quotas, as they were read."""
    rules: dict[str, list[KubeObject]] = {}
    for rule in (*facts.inventory.all(PodDisruptionBudget), *facts.inventory.all(ResourceQuota)):
        rules.setdefault(rule.namespace, []).append(rule)
    return rules


def _covers(rule: KubeObject, pod: LivePod) -> bool:
    if not isinstance(rule, PodDisruptionBudget):
        return True
    return rule.spec.selector is not None and matches(from_label_selector(rule.spec.selector), pod.template.labels)
