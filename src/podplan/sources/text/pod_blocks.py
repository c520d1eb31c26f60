"""Reads what `kubectl describe pod` says about a pod."""

import re

from podplan.objects.affinity import Toleration
from podplan.sources.text import values
from podplan.sources.text.blocks import Block, nested
from podplan.sources.text.containers import read_containers, read_requirements, read_volumes
from podplan.sources.text.facts import PodFacts
from podplan.sources.text.sections import SectionReader
from podplan.sources.text.values import name_or_none

_FAILURE = re.compile(
    rf"\bFailedScheduling\s+(?:(?P<age>{values.AGE})(?: \(x[0-9]+ over \S+\))?\s+"
    r"(?:(?P<source>[a-z][-\w./]*)(?:, \S+)?\s{2,}|(?P<scheduler>[-\w./]*scheduler)\s)?)?(?P<message>\S.*)"
)
_PHASES = ("Pending", "Running", "Succeeded", "Failed", "Unknown")


def read_pod_block(block: Block) -> PodFacts:
    reader, status = SectionReader(block), block.value("Status")
    containers, restarts = read_containers(reader, "Containers")
    init_containers, init_restarts = read_containers(reader, "Init Containers")
    if not block.unbroken:
        reader.cut.add("containers")
    if "containers" in reader.cut:
        reader.cut.add("init_containers")
    resources = block.sections.get("Resources")
    conditions = _read_conditions(block)
    failure, scheduler = _read_failure(block)
    return PodFacts(
        name=block.name,
        namespace=name_or_none(block.value("Namespace")) or block.command.namespace,
        place=block.place,
        described=True,
        labels=reader.labels("Labels", "labels"),
        annotations=reader.annotations(),
        created=values.read_time(block.value("Start Time")),
        node=_read_node(block, conditions, failure),
        nominated_node=name_or_none(block.value("NominatedNodeName")),
        phase=status if status in _PHASES else None,
        ready=conditions["Ready"] == "True" if "Ready" in conditions else None,
        overdue=_read_overdue(status),
        termination_grace_period_seconds=values.read_integer(block.value("Termination Grace Period").removesuffix("s")),
        failure=failure,
        scheduler_name=scheduler,
        owner=_read_owner(block),
        priority=values.read_integer(block.value("Priority")),
        priority_class_name=name_or_none(block.value("Priority Class Name") or block.value("PriorityClassName")),
        runtime_class_name=name_or_none(block.value("Runtime Class Name")),
        containers=containers or None,
        init_containers=init_containers if containers or init_containers else None,
        restarts=restarts | init_restarts or None,
        resources=read_requirements(reader, dict(nested(resources.lines))) if resources else None,
        node_selector=reader.labels("Node-Selectors", "node_selector"),
        tolerations=_read_tolerations(reader),
        spread=reader.entries("Topology Spread Constraints", "spread", values.read_spread),
        volumes=read_volumes(reader),
        cut=frozenset(reader.cut),
    )


def _read_node(block: Block, conditions: dict[str, str], failure: str | None) -> str | None:
    if "Node" in block.sections:
        name = block.value("Node").partition("/")[0]
        return "" if name in ("<none>", "") else name_or_none(name)
    if "PodScheduled" in conditions:
        return "" if conditions["PodScheduled"] == "False" else None
    was_placed = any("Successfully assigned" in line for line in block.all_lines())
    return "" if failure and not was_placed else None


def _read_conditions(block: Block) -> dict[str, str]:
    rows = (entry.split() for entry in block.entries("Conditions"))
    return {row[0]: row[1] for row in rows if len(row) == 2 and row[1] in ("True", "False", "Unknown")}


def _read_overdue(status: str) -> float | None:
    if not status.startswith("Terminating"):
        return None
    lasts = re.search(r"lasts (\S+)\)", status)
    return (values.read_age(lasts[1]) if lasts else None) or 0.0


def _read_owner(block: Block) -> str | None:
    text = block.value("Controlled By") or block.value("Controllers")
    if re.fullmatch(rf"[A-Z][A-Za-z0-9]*/{values.NAME}", text):
        return text
    has_none = text == "<none>" or (not text and block.unbroken and "Containers" in block.sections)
    return "" if has_none else None


def _read_tolerations(reader: SectionReader) -> tuple[Toleration, ...] | None:
    section = reader.block.sections.get("Tolerations")
    if section is None:
        return None
    shows_operators = any("op=Exists" in entry for entry in section.entries)
    found = reader.entries("Tolerations", "tolerations", lambda text: values.read_toleration(text, shows_operators))
    # Without its operator, the toleration of everything is an empty line.
    tolerates_all = not section.value and section.whole and not shows_operators
    return (Toleration(operator="Exists"), *(found or ())) if tolerates_all else found


def _read_failure(block: Block) -> tuple[str | None, str | None]:
    """Return the newest FailedScheduling message, and the scheduler that sent it."""
    sections = (block.sections[key] for key in ("", "Events") if key in block.sections)
    events = [match for section in sections for entry in section.entries if (match := _FAILURE.search(entry))]
    if not events:
        return None, None
    newest = min(reversed(events), key=lambda event: values.read_age(event["age"] or "") or 0)
    return newest["message"], newest["source"] or newest["scheduler"]
