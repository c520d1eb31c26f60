"""Prefers the node whose resources would be used in equal shares.

The score is 100 * (1 - d), where d is the standard deviation of the shares of each resource that would be requested.
For two resources d is half their difference. Before 1.22 it is the whole difference, and from 1.36 the score is
50 + (50 + that score with the pod - that score without it) / 2.

Upstream: noderesources/balanced_allocation.go.
"""

import numpy as np

from podplan.cluster.arrays import Floats, Ints
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.objects.node import Node
from podplan.objects.quantity import Amounts
from podplan.scheduler.framework import MAX_SCORE, Scorer
from podplan.scheduler.plugins.node_resources_fit import CORE_RESOURCES


class BalancedAllocation(Scorer):
    name = "NodeResourcesBalancedAllocation"
    local = True

    def __init__(self, resources: tuple[str, ...] = ("cpu", "memory")) -> None:
        self._resources = resources

    def node_key(self, node: Node, state: ClusterState) -> object:
        return node.allocatable

    def score(self, pod: Template, state: ClusterState, rows: Ints) -> Ints | int:
        release, requests = state.release, pod.demand.balance_scored
        scored = [name for name in self._resources if name in CORE_RESOURCES or requests.get(name)]
        asked = {name: requests.get(name, 0) for name in scored}
        if release.balanced_skips_best_effort and not any(asked.values()):
            return 0
        if not release.balanced_by_deviation:
            cpu = np.nan_to_num(_share("cpu", requests["cpu"], state, rows), nan=1)
            memory = np.nan_to_num(_share("memory", requests["memory"], state, rows), nan=1)
            return np.where((cpu >= 1) | (memory >= 1), 0, (1 - np.abs(cpu - memory)) * MAX_SCORE).astype(np.int64)
        with_pod = _balance(asked, state, rows)
        if release.balanced_scores_change:
            half = MAX_SCORE // 2
            return half + (half + with_pod - _balance(dict.fromkeys(asked, 0), state, rows)) // 2
        return with_pod


def _share(resource: str, asked: int, state: ClusterState, rows: Ints) -> Floats:
    """How much of the resource would be requested, up to 1. NaN where the node has none."""
    free = state.free(resource) if state.release.balanced_uses_real_requests else state.non_zero_free(resource)
    allocatable = state.nodes.allocatable_or_nan(resource).take(rows)
    share = free.take(rows).astype(np.float64)
    share -= float(asked)
    np.subtract(allocatable, share, out=share)
    share /= allocatable
    return np.minimum(share, 1.0, out=share)


def _balance(asked: Amounts, state: ClusterState, rows: Ints) -> Ints:
    shares = [_share(resource, amount, state, rows) for resource, amount in asked.items()]
    if len(shares) == 2 and state.nodes.everywhere.issuperset(asked):
        deviation = np.abs(shares[0] - shares[1]) * 0.5
    else:
        deviation = _deviation(np.array(shares).reshape(len(shares), len(rows)))
    balance: Ints = ((1.0 - deviation) * float(MAX_SCORE)).astype(np.int64)
    return balance


def _deviation(shares: Floats) -> Floats:
    """Over the resources that each node has. Two take a formula of their own, which rounds differently."""
    count = np.count_nonzero(~np.isnan(shares), axis=0)
    divisor = np.maximum(count, 1)
    spread = np.sqrt(np.nansum((shares - np.nansum(shares, axis=0) / divisor) ** 2, axis=0) / divisor)
    half_gap = (np.fmax.reduce(shares, axis=0, initial=0) - np.fmin.reduce(shares, axis=0, initial=1)) / 2
    deviation: Floats = np.where(count == 2, half_gap, spread)
    return deviation
