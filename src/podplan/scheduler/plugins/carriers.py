"""Where the pods are that hold something exclusive: a host port, a disk, a claim."""

from collections.abc import Hashable

from podplan.cluster.arrays import Ints, Mask
from podplan.cluster.state import ClusterState


def count_per_node(tag: Hashable, state: ClusterState) -> Ints:
    return state.counts(state.catalog.carrying(tag), state.nodes.labels.each_node)[1:]


def nodes_without(tag: Hashable, state: ClusterState) -> Mask:
    unused: Mask = count_per_node(tag, state) == 0
    return unused


def holders(tag: Hashable, state: ClusterState) -> dict[int, str]:
    """One holder's `namespace/name` for each row that has any."""
    row_of = state.nodes.row_of
    pods = sorted(state.pods_in(state.catalog.carrying(tag)), key=lambda pod: -pod.id)
    return {row_of[pod.node]: pod.key for pod in pods if pod.node in row_of}
