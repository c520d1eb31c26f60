"""Tests pods on a group's template, and packs them on copies of it to estimate how many nodes they need.

Upstream: estimator/binpacking_estimator.go.
"""

from collections.abc import Sequence

from podplan.autoscaler.placing import Walk, in_any_order, shape
from podplan.autoscaler.scale_up.pending import PodClass
from podplan.autoscaler.setup import AutoscalerSetup
from podplan.autoscaler.templates.template import NodeTemplate, add_copies
from podplan.cluster.arrays import Mask
from podplan.cluster.choices import Choices
from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.objects import labels
from podplan.objects.quantity import Amounts, amounts
from podplan.objects.requests import add_up, container_requests
from podplan.scheduler.evidence import Rejection, TooSkewed


def weighed_requests(pod: Template, setup: AutoscalerSetup) -> Amounts:
    """The requests by which pods are ordered and waste is measured."""
    if setup.release.whole_pod_requests:
        return pod.demand.real
    return add_up(map(container_requests, pod.spec.containers))


class Estimator:
    """A fork of the snapshot with one new node of a group. It serves for one estimate."""

    def __init__(self, snapshot: ClusterState, template: NodeTemplate, setup: AutoscalerSetup) -> None:
        self._state = snapshot.fork()
        self._template = template
        self._setup = setup
        self._first_row = len(snapshot.nodes)
        self._walk = Walk([])
        self._opened = 0
        self._used: set[int] = set()
        self._placed: list[LivePod] = []
        self._limit = 0
        self._one_by_one = False
        self._add_nodes(1)

    def rejections(self, pod: Template, row: int | None = None) -> list[Rejection]:
        row = self._first_row if row is None else row
        return self._setup.filters.profile.rejections_at(pod, self._state, row)

    def first_rejections(self, pod: Template, filters: int) -> list[Rejection]:
        return self._setup.filters.profile.first_rejections_at(pod, self._state, self._first_row, filters)

    def estimate(self, classes: Sequence[PodClass], limit: int, choices: Choices) -> tuple[int, list[LivePod]]:
        """The number of nodes, at most `limit`, and the pods that they hold."""
        self._limit = limit
        # Nodes are added in batches for speed, unless an empty one would count in a spread constraint.
        self._one_by_one = any(_spreads_by_host(pods[0].template) for pods in classes)
        for pods in self._largest_first(classes, choices):
            if self._setup.release.packs_by_class:
                self._pack_class(pods)
            elif not all(map(self._pack_pod, pods)):
                break
        return len(self._used), self._placed

    def _largest_first(self, classes: Sequence[PodClass], choices: Choices) -> list[PodClass]:
        room = amounts(self._template.node.allocatable)
        by_size: dict[float, list[PodClass]] = {}
        for pods in classes:
            asked = weighed_requests(pods[0].template, self._setup)
            size = sum(asked.get(name, 0) / room[name] for name in ("cpu", "memory") if room.get(name))
            by_size.setdefault(size, []).append(pods)
        ordered = []
        for size in sorted(by_size, reverse=True):
            tied = by_size[size]
            ordered += in_any_order(tied, choices) if len({shape(pods[0].template) for pods in tied}) > 1 else tied
        return ordered

    def _pack_class(self, pods: PodClass) -> None:
        done = 0
        while done < len(pods) and self._put_on_any_opened(pods[done]):
            done += 1
        for pod in pods[done:]:
            if not (self._put_on_last(pod) or self._put_elsewhere(pod) or (self._open() and self._put_on_last(pod))):
                return

    def _pack_pod(self, pod: LivePod) -> bool:
        """False once no more nodes may be opened."""
        if not self._setup.release.scheduler_framework:
            self._walk.rewind()
        if self._put_on_any_opened(pod):
            return True
        if self._open():
            self._put_on_last(pod)
            return True
        return self._last_row not in self._used

    @property
    def _last_row(self) -> int:
        return self._first_row + self._opened - 1

    def _feasible(self, pod: LivePod) -> Mask:
        return self._setup.filters.profile.feasible(pod.template, self._state)

    def _put_on_any_opened(self, pod: LivePod) -> bool:
        return self._opened > 0 and self._put(pod, self._walk.next_fit(self._feasible(pod)))

    def _put_on_last(self, pod: LivePod) -> bool:
        return self._opened > 0 and bool(self._feasible(pod)[self._last_row]) and self._put(pod, self._last_row)

    def _put_elsewhere(self, pod: LivePod) -> bool:
        if not (self._opened and self._setup.release.spread_tries_other_nodes and _spreads_by_host(pod.template)):
            return False
        evidence = self.rejections(pod.template, self._last_row)[0].evidence
        rows = self._feasible(pod).nonzero()[0]
        return isinstance(evidence, TooSkewed) and len(rows) > 0 and self._put(pod, int(rows[0]))

    def _put(self, pod: LivePod, row: int | None) -> bool:
        if row is None:
            return False
        self._setup.filters.profile.assume(pod, row, self._state)
        self._placed.append(pod)
        if row >= self._first_row:
            self._used.add(row)
        return True

    def _open(self) -> bool:
        if self._opened >= self._limit or (self._opened and self._last_row not in self._used):
            return False
        self._opened += 1
        if self._last_row == len(self._state.nodes):
            self._add_nodes(1 if self._one_by_one else min(2 * self._opened, self._limit - self._opened + 1))
        self._walk.append(self._last_row)
        return True

    def _add_nodes(self, count: int) -> None:
        first = len(self._state.nodes) - self._first_row
        names = (f"new node {number}" for number in range(first, first + count))
        add_copies(self._state, dict.fromkeys(names, self._template))


def _spreads_by_host(pod: Template) -> bool:
    hard = (each for each in pod.spec.topology_spread_constraints if each.when_unsatisfiable == "DoNotSchedule")
    return any(each.topology_key == labels.HOSTNAME for each in hard)
