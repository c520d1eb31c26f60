"""Which pods `explain` is asked about."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from podplan.api.cluster import Cluster
from podplan.cluster.choices import Choices
from podplan.cluster.live_pod import LivePod
from podplan.objects.errors import InputError, NotFound
from podplan.objects.kinds import kind_named
from podplan.objects.pod import Pod
from podplan.objects.refs import make_ref, parse_ref
from podplan.objects.selectors import matches, parse_selector
from podplan.simulation.engine.start import Start
from podplan.simulation.operations.base import Operation, find_ref
from podplan.simulation.operations.workloads import SupposeReplicas
from podplan.simulation.symptoms import ApplyRefused, PodsUncreated
from podplan.simulation.world import World


class Chosen(NamedTuple):
    # The cluster with the manifests applied and their first pods created, but not placed.
    world: World
    pods: list[LivePod]
    workload: str | None
    # The pods that could not even be created.
    refused: list[PodsUncreated]


def choose_pods(cluster: Cluster, target: str | None, selector: str | None) -> Chosen:
    operations: list[Operation] = [cluster._manifests] if cluster._manifests else []
    world = _before_scheduling(cluster._start, operations)
    for symptom in world.symptoms:
        if isinstance(symptom, ApplyRefused) and target and parse_ref(symptom.subject).name == parse_ref(target).name:
            raise InputError(f"the API server refuses {symptom.subject}: {symptom.problem}")
    wanted, workload = parse_selector(selector or ""), None
    if target is None:
        candidates = list(world.state.all_pods()) if selector else world.state.pods_on("")
        pods = [pod for pod in candidates if cluster._namespace in ("", pod.namespace) and not pod.terminating]
    elif named := _pod_name(target, world):
        pods = [_find_pod(named, cluster._namespace, world)]
    else:
        refs = dict.fromkeys([*world.owners.workloads(), *world.owners.controllers])
        workload = find_ref(target, cluster._namespace, refs)
        controller = world.owners.controllers.get(workload)
        if controller and controller.scalable and not world.owners.pods_of(workload, world.state):
            world = _before_scheduling(cluster._start, [*operations, SupposeReplicas(workload=workload, replicas=1)])
        pods = world.owners.pods_of(workload, world.state)
        pods = [pod for pod in pods if not pod.found] or pods
    pods = _one_of_each_new_workload([pod for pod in pods if matches(wanted, pod.template.labels)], world)
    refused = [each for each in _refusals(world) if target is None or each.subject == workload]
    if selector and not pods and not refused:
        where = f" in namespace {cluster._namespace}" if cluster._namespace else ""
        raise NotFound(f"no pod{f' of {target}' if target else where} matches the selector {selector!r}", "pod")
    return Chosen(world, pods, workload, refused)


def _pod_name(target: str, world: World) -> str | None:
    """Return the target as `pod/NAME` if it names a pod, as `web-1`, `pod/web-1` and `shop/web-1` all do."""
    as_pod = make_ref("pod", "", target)
    if "/" not in target:
        return as_pod
    parts = parse_ref(target)
    if kind := kind_named(parts.qualified_kind):
        return target if kind.type is Pod else None
    is_namespace = not parts.namespace and any(pod.namespace == parts.qualified_kind for pod in world.state.all_pods())
    return as_pod if is_namespace else None


def _find_pod(target: str, namespace: str, world: World) -> LivePod:
    name = parse_ref(target).name
    pods = {pod.ref: pod for pod in world.state.all_pods() if pod.name == name}
    if not pods:
        for found in world.state.inventory.all(Pod):
            if found.name == name and found.finished:
                raise InputError(f"{found.ref} has finished ({found.status.phase}) and holds no place")
        for refused in _refusals(world):
            if parse_ref(refused.subject).name == name and refused.refusal:
                raise InputError(f"{refused.subject} would not be created; `podplan apply` says why")
        pods = {pod.ref: pod for pod in world.state.all_pods()}
    return pods[find_ref(target, namespace, pods)]


def _one_of_each_new_workload(pods: list[LivePod], world: World) -> list[LivePod]:
    first = {world.owners.workload_of(pod): pod.id for pod in reversed(pods) if not pod.found}
    return [pod for pod in pods if pod.found or first[world.owners.workload_of(pod)] == pod.id]


def _refusals(world: World) -> list[PodsUncreated]:
    owners = world.owners
    by_controllers = (
        PodsUncreated(max(1, each.uncreated(world.state)), each.refusal, None, subject=owners.parents.get(ref, ref))
        for ref, each in owners.own.items()
        if each.refusal
    )
    return [*(each for each in world.symptoms if isinstance(each, PodsUncreated)), *by_controllers]


def _before_scheduling(start: Start, operations: Sequence[Operation]) -> World:
    """The controllers do all that they can while the scheduler stands still."""
    world = World(start, Choices())
    world.queue.paused = True
    for operation in operations:
        operation.start(world)
    while world.clock.advance(math.inf, world.timing_matters):
        pass
    return world
