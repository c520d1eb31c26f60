"""What a scenario says must hold. One that fails makes the verdict `unsafe`."""

from collections import Counter
from typing import Annotated

from msgspec import Meta, Struct

from podplan.cluster.live_pod import LivePod
from podplan.objects import labels
from podplan.simulation.engine.actor import Actor, Bystander
from podplan.simulation.operations.base import find_ref
from podplan.simulation.symptoms import ExpectationFailed, Symptom
from podplan.simulation.world import World

Count = Annotated[int, Meta(ge=0)]


class Expectation(Struct, rename="camel", forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    def watch(self, world: World, position: int) -> Actor:
        return _Watcher(self, world, position)

    def failure(self, world: World) -> tuple[str, int, int] | None:
        """At the end: the subject, the bound, and what was seen instead."""
        raise NotImplementedError


class _OfWorkload(Expectation, kw_only=True):
    workload: str
    namespace: str = ""

    def ref(self, world: World) -> str:
        return find_ref(self.workload, self.namespace, world.owners.workloads())


class MinReady(_OfWorkload, kw_only=True):
    """The workload never falls below this many ready pods, and ends with at least as many."""

    count: Count

    def failure(self, world: World) -> tuple[str, int, int] | None:
        ref = self.ref(world)
        world.availability.touch(ref)
        seen = world.availability.lowest.get(ref, world.availability.ready[ref])
        return (ref, self.count, seen) if seen < self.count else None


class Apart(_OfWorkload, kw_only=True):
    """At the end, no node or other domain holds more than `atMost` of the workload's pods."""

    by: str = labels.HOSTNAME
    at_most: Annotated[int, Meta(ge=1)] = 1

    def failure(self, world: World) -> tuple[str, int, int] | None:
        ref, nodes = self.ref(world), world.state.nodes

        def domain(pod: LivePod) -> str | None:
            return pod.node if self.by == labels.HOSTNAME else nodes[pod.node].metadata.labels.get(self.by)

        pods = [pod for pod in world.owners.pods_of(ref, world.state) if not pod.terminating]
        seen = max(Counter(domain(pod) for pod in pods if pod.node in nodes.row_of).values(), default=0)
        return (ref, self.at_most, seen) if seen > self.at_most else None


class MaxPending(Expectation, kw_only=True):
    """At the end, at most this many pods are Pending, whether or not they were before."""

    count: Count = 0

    def failure(self, world: World) -> tuple[str, int, int] | None:
        pending = world.state.pods_on("")
        return (world.owners.workload_of(pending[0]), self.count, len(pending)) if len(pending) > self.count else None


class _Watcher(Bystander):
    def __init__(self, expectation: Expectation, world: World, position: int) -> None:
        self._expectation = expectation
        self._world = world
        self._position = position

    def symptoms(self) -> list[Symptom]:
        failure = self._expectation.failure(self._world)
        if failure is None:
            return []
        subject, wanted, seen = failure
        return [ExpectationFailed(self._position, type(self._expectation).__name__, wanted, seen, subject=subject)]
