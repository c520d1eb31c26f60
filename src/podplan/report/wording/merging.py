"""A fix that grew by adding nodes again and again is told as one purchase."""

from collections.abc import Sequence

from podplan.diagnosis.remedies.base import Remedy
from podplan.diagnosis.remedies.nodes import AddNodesLike, AddSpareNodes


def with_nodes_added_once(remedies: Sequence[Remedy]) -> list[Remedy]:
    """For wording only: a merged remedy holds no objects. Nodes of different sizes stay apart."""
    merged: list[Remedy] = []
    places: dict[int, int] = {}
    for remedy in remedies:
        adding = _as_nodes(remedy)
        earlier = _as_nodes(merged[places[adding.factor]]) if adding and adding.factor in places else None
        if adding and earlier:
            zones = tuple(dict.fromkeys(earlier.zones + adding.zones))
            merged[places[adding.factor]] = AddNodesLike(earlier.models + adding.models, zones, adding.factor)
            continue
        if adding:
            places[adding.factor] = len(merged)
        merged.append(remedy)
    return merged


def _as_nodes(remedy: Remedy) -> AddNodesLike | None:
    if isinstance(remedy, AddSpareNodes):
        return AddNodesLike(tuple(remedy.like), tuple(remedy.zones), 1)
    return remedy if isinstance(remedy, AddNodesLike) else None
