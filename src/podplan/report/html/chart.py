"""The map of the cluster: pods on nodes in zones, before and after, and what each step changes."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from podplan.objects.phrases import named
from podplan.objects.refs import make_ref, parse_ref
from podplan.report.html.places import Heap, Place, Places
from podplan.report.html.playback import POD_STATES, Playback, Spot, cut_into_steps, describe_step
from podplan.report.html.tables import workload_rows
from podplan.report.model import Event, Explanation, Simulation
from podplan.report.picture import Picture, picture_of

# The legend's entries: one for each letter, then the other workloads that change, then all other pods.
_LETTERS = "ABCDEF"
_UNLETTERED, _BYSTANDER = len(_LETTERS), len(_LETTERS) + 1
_MOST_NAMED_NODES = 6


@dataclass
class Frame:
    first: float
    last: float
    lines: list[tuple[str, str]]
    # Place, entry, state, and how many pods come or go.
    changes: list[tuple[int, int, str, int]]
    statuses: dict[int, str]


@dataclass
class Chart:
    places: Places
    # The letter and the meaning of each entry that is in use.
    legend: dict[int, tuple[str, str]]
    steps: list[Frame] = field(default_factory=list)
    states = POD_STATES
    # More like pods than this are drawn as one, with their number.
    most_dots = 8

    def for_script(self) -> dict[str, Any]:
        return {
            "legend": self.legend,
            "states": self.states,
            "mostDots": self.most_dots,
            "places": [[place.status_before, place.before] for place in self.places.all],
            "steps": [[step.changes, step.statuses] for step in self.steps],
        }


def chart_of_simulation(result: Simulation) -> Chart:
    picture = picture_of(result)
    workloads = [row.workload for row in workload_rows(result)]
    legend = {entry: (_LETTERS[entry], named(name)) for entry, name in enumerate(workloads[: len(_LETTERS)])}
    if len(workloads) > len(_LETTERS):
        legend[_UNLETTERED] = ("+", "other workloads that change")
    playback = Playback(picture.before, _entries(picture, workloads))
    chart = _chart(Places(picture, _busiest_nodes(result.timeline)), legend, playback, playback.spots_in(picture.after))
    chart.steps = [_frame(events, playback, chart.places) for events in cut_into_steps(result.timeline)]
    for place in chart.places.all:
        place.status_after = place.node and playback.status_of(place.node)
    return chart


def chart_of_explanation(result: Explanation) -> Chart:
    picture = picture_of(result)
    keys = {pod.pod for pod in result.pods}
    refs = {pod.ref for pod in picture.before.all_pods() if pod.key in keys}
    wanted = [picture.asked_node or "", *(pod.node or "" for pod in result.pods)]
    wanted += [node.name for pod in result.pods[:1] for node in pod.nodes[:_MOST_NAMED_NODES]]
    legend = {0: ("A", result.pods[0].pod if len(refs) == 1 else "the pods explained")} if refs else {}
    playback = Playback(picture.before, lambda ref: 0 if ref in refs else _BYSTANDER)
    chart = _chart(Places(picture, wanted), legend, playback, playback.spots)
    for place in chart.places.all:
        place.status_after = place.status_before
    return chart


def _chart(places: Places, legend: dict[int, tuple[str, str]], start: Playback, end: dict[str, Spot]) -> Chart:
    for (index, entry, state), count in _by_place(Counter(start.spots.values()), places).items():
        places.all[index].before.append((entry, state, count))
    for (index, entry, state), count in _by_place(Counter(end.values()), places).items():
        places.all[index].after.append((entry, state, count))
    for place in places.all:
        place.before.sort(key=_drawing_order)
        place.after.sort(key=_drawing_order)
        place.status_before = place.node and start.status_of(place.node)
    _name_pods({place.node: place for place in places.all if place.node} | {"": places.all[0]}, start.spots, end)
    return Chart(places, legend | {_BYSTANDER: ("", "other pods")})


def _name_pods(places: dict[str, Place], start: dict[str, Spot], end: dict[str, Spot]) -> None:
    before, after = ({(spot[0], ref) for ref, spot in spots.items() if spot[0] in places} for spots in (start, end))
    for pods, fate in ((after - before, "arrives"), (before - after, "leaves"), (before & after, "")):
        for node, ref in sorted(pods):
            pod = parse_ref(ref)
            places[node].pods.append((f"{pod.namespace}/{pod.name}", fate))


def _frame(events: list[Event], playback: Playback, places: Places) -> Frame:
    changes = _by_place(playback.play(events), places)
    touched = (places.all[places.index_of(e.node)] for e in events if e.node and parse_ref(e.subject).is_node)
    return Frame(
        first=events[0].at,
        last=events[-1].at,
        lines=describe_step(events),
        changes=[(*spot, count) for spot, count in changes.items() if count],
        statuses={place.index: playback.status_of(place.node) for place in touched if place.node},
    )


def _by_place(counts: Mapping[Spot, int], places: Places) -> Counter[tuple[int, int, str]]:
    total: Counter[tuple[int, int, str]] = Counter()
    for (node, entry, state), count in counts.items():
        total[places.index_of(node), entry, state] += count
    return total


def _drawing_order(heap: Heap) -> tuple[int, int]:
    return heap[0], list(POD_STATES).index(heap[1])


def _busiest_nodes(timeline: list[Event]) -> list[str]:
    """Rank nodes by their events. Those that are acted on take turns with those that get their pods."""
    targets = {event.node for event in timeline if parse_ref(event.subject).is_node}
    counts = Counter(event.node for event in timeline if event.node)
    ranked = [node for node, _ in counts.most_common()]
    turns = zip_longest([node for node in ranked if node in targets], [node for node in ranked if node not in targets])
    return [node for turn in turns for node in turn if node]


def _entries(picture: Picture, workloads: list[str]) -> Callable[[str], int]:
    entries = {workload: min(index, _UNLETTERED) for index, workload in enumerate(workloads)}
    known = {
        pod.ref: entries.get(picture.owners.workload_of(pod), _BYSTANDER)
        for state in (picture.before, picture.after)
        for pod in state.all_pods()
    }
    stems = {make_ref("Pod", parse_ref(ref).namespace, parse_ref(ref).name): entry for ref, entry in entries.items()}

    def entry_of(ref: str) -> int:
        if ref in known:
            return known[ref]
        # A pod that came and went is in neither state, but its name starts with its workload's.
        while ref and ref not in stems:
            ref = ref.rpartition("-")[0]
        return stems.get(ref, _BYSTANDER)

    return entry_of
