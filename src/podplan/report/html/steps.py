"""Cuts a timeline of any length into few enough steps to walk through."""

from collections.abc import Sequence
from itertools import chain, groupby
from math import ceil

from podplan.report.model import Event
from podplan.report.timeline import describe_events

MOST_STEPS = 200


def cut_into_steps(events: Sequence[Event]) -> list[list[Event]]:
    """Group similar events in a row. If that gives too many steps, group by moment, then by runs of moments."""
    steps = [list(alike) for _, alike in groupby(events, _equivalence_key)]
    if len(steps) <= MOST_STEPS:
        return steps
    moments = [list(together) for _, together in groupby(events, lambda event: event.at)]
    size = ceil(len(moments) / MOST_STEPS)
    return [list(chain(*moments[start : start + size])) for start in range(0, len(moments), size)]


def describe_step(events: Sequence[Event]) -> list[tuple[str, str]]:
    """List each kind of event in the step, with the objects that it happens to."""
    kinds: dict[str, list[Event]] = {}
    for event in events:
        kinds.setdefault(event.event, []).append(event)
    return [(kind, describe_events(alike, most_pods=3)) for kind, alike in kinds.items()]


def _equivalence_key(event: Event) -> tuple[object, ...]:
    # Where each pod lands is the point of the map, so each node gets a step.
    return event.at, event.event, event.detail, event.node if event.event == "Scheduled" else None
