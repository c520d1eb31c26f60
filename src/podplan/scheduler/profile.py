"""A profile is an ordered set of plugins. Only `assume` changes the state that it is given."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
from msgspec.structs import replace

from podplan.cluster.arrays import Ints, Mask, Memo
from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.objects.caveats import Unknown
from podplan.scheduler.assumed_pods import AssumedPods
from podplan.scheduler.evidence import Rejection
from podplan.scheduler.framework import Filter, Plugin, Reserver, Scorer
from podplan.scheduler.plugins.pod_topology_spread import PodTopologySpread
from podplan.scheduler.plugins.spread_rules import SpreadRule

DEFAULT_SCHEDULER = "default-scheduler"


@dataclass(eq=False)
class Profile:
    filters: list[Filter]
    scorers: list[tuple[Scorer, int]]
    reservers: list[Reserver] = field(default_factory=list)
    preempts: bool = True
    # 0 lets the scheduler choose by the size of the cluster.
    percentage_of_nodes: int = 0
    _active: Memo = field(default_factory=lambda: Memo(65536), repr=False)

    @cached_property
    def plugins(self) -> list[Plugin]:
        return list(dict.fromkeys([*self.filters, *(scorer for scorer, _ in self.scorers), *self.reservers]))

    def assume(self, pod: LivePod, row: int, state: ClusterState) -> LivePod:
        """Put a pod on a node, with all that it reserves there. A pod without an id is added to the state.

        This is the one way to place a pod: the scheduling queue, the autoscalers and the remedies all use it.
        """
        for plugin in self.reservers:
            pod = plugin.reserve(pod, row, state)
        placed = replace(pod, node=state.nodes.objects[row].metadata.name, nominated="")
        if pod.id < 0:
            return state.add_pod(placed)
        state.update_pod(placed)
        return placed

    def filters_for(self, pod: Template) -> list[Filter]:
        return self._active.get(pod) or self._active.once(pod, partial(self._applying_to, pod))

    def _applying_to(self, pod: Template) -> list[Filter]:
        return [each for each in self.filters if each.applies_to(pod)]

    def pod_rejection(self, pod: Template, state: ClusterState) -> Rejection | None:
        """A reason against the pod that no node can mend, or an error that ends the whole attempt."""
        filters = self.filters_for(pod)
        for plugin in filters:
            if plugin.has_pre_filter and (rejection := plugin.pre_filter(pod, state)):
                return rejection
            if plugin.can_fail and (failures := plugin.failures(pod, state)):
                reached = passing_all(filters[: filters.index(plugin)], pod, state)
                if rows := [row for row in failures if reached[row]]:
                    return failures[min(rows)]
        return None

    def feasible(self, pod: Template, state: ClusterState) -> Mask:
        """The nodes that pass every filter, with no regard for nominated pods."""
        if self.pod_rejection(pod, state):
            return np.zeros(len(state.nodes), np.bool_)
        return passing_all(self.filters_for(pod), pod, state)

    def feasible_with_nominated(self, pod: LivePod, state: ClusterState, only_node: str = "") -> Mask:
        """As the scheduler filters: a node must also pass with the pods that are waiting to take it."""
        mask = self.feasible(pod.template, state)
        for node, nominees in nominated_pods_by_node(pod, state).items():
            row = state.nodes.row_of[node]
            if mask[row] and only_node in ("", node):
                with AssumedPods(state) as crowded:
                    crowded.place(nominees)
                    mask = mask.copy()
                    mask[row] = self.feasible(pod.template, state)[row]
        return mask

    def rejections(self, pod: Template, state: ClusterState, rows: Ints | None = None) -> dict[int, list[Rejection]]:
        """Every complaint of every filter, in filter order, for each rejected node."""
        rows = state.nodes.all_rows if rows is None else rows
        whole = self.pod_rejection(pod, state)
        found: dict[int, list[Rejection]] = {row: [whole] for row in rows.tolist()} if whole else {}
        for plugin in self.filters_for(pod):
            mask = None if whole and whole.plugin == plugin.name else plugin.filter(pod, state)
            if mask is not None and (rejected := rows[~mask.take(rows)].tolist()):
                explain = plugin.explainer(pod, state)
                for row in rejected:
                    found.setdefault(row, []).extend(explain(row))
        return found

    def rejections_at(self, pod: Template, state: ClusterState, row: int) -> list[Rejection]:
        return self.rejections(pod, state, np.array([row])).get(row, [])

    def first_rejections_at(self, pod: Template, state: ClusterState, row: int, count: int) -> list[Rejection]:
        """The complaints of the first filter that rejects the node, if that is among the first `count`."""
        filters, whole = self.filters_for(pod)[:count], self.pod_rejection(pod, state)
        if whole and any(each.name == whole.plugin for each in filters):
            return [whole]
        for plugin in filters:
            if (mask := plugin.filter(pod, state)) is not None and not mask[row]:
                return plugin.explainer(pod, state)(row)
        return []

    def spread_rules(self, pod: Template, state: ClusterState) -> list[SpreadRule]:
        """The pod's own spread constraints, or the defaults that this profile gives it."""
        for plugin in self.plugins:
            if isinstance(plugin, PodTopologySpread):
                return plugin.rules(pod, state)
        return []

    def scores(self, pod: Template, state: ClusterState, rows: Ints) -> dict[str, Ints]:
        """Weighted, by plugin, for the feasible nodes in `rows`."""
        zeros = np.zeros(len(rows), np.int64)
        return {plugin.name: zeros + weight * plugin.score(pod, state, rows) for plugin, weight in self.scorers}


@dataclass(eq=False)
class SchedulerSetup:
    profiles: dict[str, Profile]
    initial_backoff: float = 1.0
    max_backoff: float = 10.0
    # What the configuration turns on that is not modelled.
    unknowns: list[Unknown] = field(default_factory=list)

    def profile_for(self, pod: Template) -> Profile:
        """A pod of another scheduler is judged as the first profile would judge it; callers report that as unknown."""
        return self.profiles.get(pod.spec.scheduler_name) or next(iter(self.profiles.values()))

    def handles(self, pod: Template) -> bool:
        return (pod.spec.scheduler_name or DEFAULT_SCHEDULER) in self.profiles


def passing_all(filters: Iterable[Filter], pod: Template, state: ClusterState) -> Mask:
    """The nodes that pass each of these filters. Callers do not write to the mask."""
    mask = None
    for plugin in filters:
        if (passing := plugin.filter(pod, state)) is not None:
            mask = passing if mask is None else mask & passing
            if not np.count_nonzero(mask):
                break
    return np.ones(len(state.nodes), np.bool_) if mask is None else mask


def weighted_sum(scorers: list[tuple[Scorer, int]], pod: Template, state: ClusterState, rows: Ints) -> Ints:
    """The totals of the rows, up to a constant."""
    totals = np.zeros(len(rows), np.int64)
    for plugin, weight in scorers:
        scores = plugin.score(pod, state, rows)
        if not isinstance(scores, int):
            totals += scores if weight == 1 else weight * scores
    return totals


def nominated_pods_by_node(pod: LivePod, state: ClusterState) -> dict[str, list[LivePod]]:
    """By node, the nominated pods that this one must leave room for."""
    nominees: dict[str, list[LivePod]] = {}
    for other in filter(None, map(state.pods.__getitem__, sorted(state.nominated))):
        takes_precedence = other.id != pod.id and other.template.priority >= pod.template.priority
        if takes_precedence and other.nominated in state.nodes.row_of:
            nominees.setdefault(other.nominated, []).append(other)
    return nominees
