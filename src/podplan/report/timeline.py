"""Says in one line what several events of one kind did, for the text and the HTML timelines."""

from collections.abc import Sequence

from podplan.objects.phrases import counted, listed, named
from podplan.objects.refs import parse_ref
from podplan.report.model import Event


def describe_events(alike: Sequence[Event], most_pods: int) -> str:
    """Name the subjects, their nodes and the details. More pods than `most_pods` are only counted."""
    subjects = list(dict.fromkeys(event.subject for event in alike))
    if len(subjects) > most_pods and all(parse_ref(subject).is_pod for subject in subjects):
        text = counted(len(subjects), "pod")
    else:
        text = listed(map(named, subjects), 2)
    if nodes := dict.fromkeys(event.node for event in alike if event.node and not parse_ref(event.subject).is_node):
        text += f" on {listed(nodes, 2)}"
    if details := dict.fromkeys(event.detail for event in alike if event.detail):
        text += f": {listed(details, 1)}"
    return text
