"""Chooses the runs of an apply that trials start from, so that no answer hinges on one lucky tie."""

from collections import Counter
from collections.abc import Hashable

from podplan.diagnosis.checking.running import Base
from podplan.simulation.engine.start import Start
from podplan.simulation.exploring.explorer import Exploration
from podplan.simulation.judging.outcome import Outcome
from podplan.simulation.rehearsal import settled

_MOST_BASES = 8
# All bases together hold at most about this many pods, but there may always be two.
_MOST_PODS = 4000


def bases_after(apply: Exploration, likeliest: Base) -> tuple[list[Base], bool]:
    """Choose the likeliest placement and those that differ most from it.

    Also return whether they cover every shape of every workload.
    """
    start = apply.rehearsal.start
    outcomes = [group.outcome for group in apply.groups]
    shapes = [_shapes(outcome, start) for outcome in outcomes]
    places = [{(name, node) for name, nodes in each.placement.items() for node in nodes} for each in outcomes]
    pods = len(start.state.pods) + sum(sum(nodes.values()) for nodes in outcomes[0].placement.values())
    most = max(2, min(_MOST_BASES, _MOST_PODS // max(pods, 1)))

    chosen, shapes_had, places_had = [0], set(shapes[0]), set(places[0])

    def news(index: int) -> tuple[int, int]:
        return len(shapes[index] - shapes_had), len(places[index] - places_had)

    while len(chosen) < most:
        best = max(range(len(outcomes)), key=news)
        new_shapes, new_places = news(best)
        # On a large cluster, other nodes of the same shape are not worth a whole round of trials.
        if not new_shapes and (not new_places or most < _MOST_BASES):
            break
        chosen.append(best)
        shapes_had |= shapes[best]
        places_had |= places[best]
    operations = [step.operation for step in apply.rehearsal.steps]
    tokens = [outcomes[index].token for index in chosen[1:]]
    bases = [likeliest, *(Base(settled(start, operations, token), token) for token in tokens)]
    return bases, all(each <= shapes_had for each in shapes)


def _shapes(outcome: Outcome, start: Start) -> set[Hashable]:
    """Return, for each workload, the most pods that one node and one zone hold, and over how many it spreads."""
    nodes = start.state.nodes
    shapes: set[Hashable] = set()
    for workload, placement in outcome.placement.items():
        zones: Counter[str] = Counter()
        for node, count in placement.items():
            zones[nodes[node].zone if node in nodes.row_of else ""] += count
        shapes.add((workload, "node", max(placement.values(), default=0), min(len(placement), 3)))
        shapes.add((workload, "zone", max(zones.values(), default=0), len(zones)))
    return shapes | {("pending", *each) for each in outcome.pending.items()}
