"""Reads what `kubectl describe node` says about a node and the pods on it."""

import re

from podplan.objects.meta import Condition, Resources, find_condition
from podplan.objects.pod import ResourceRequirements
from podplan.objects.quantity import amount
from podplan.objects.times import format_time
from podplan.sources.text import values
from podplan.sources.text.blocks import Block
from podplan.sources.text.facts import NodeFacts, PodFacts, Share
from podplan.sources.text.sections import SectionReader

_CELL = r"([0-9][\w.]{0,30}) \(([0-9]{1,6})%\)"
_FOUR_CELLS = rf"{_CELL}\s+{_CELL}\s+{_CELL}\s+{_CELL}"
_POD_ROW = re.compile(rf"({values.NAME})\s+({values.NAME})\s+{_FOUR_CELLS}(?:\s+(\S+))?")
_TOTAL = re.compile(r"([a-z][-\w./]*)\s+([0-9][\w.]{0,30})(?: \(([0-9]{1,6})%\))?\s+[0-9].*")
_CONDITION = re.compile(r"(\w+)\s+(True|False|Unknown)\b")
_COLUMNS = ("cpu", "cpu", "memory", "memory")


def read_node_block(block: Block) -> tuple[NodeFacts, list[PodFacts]]:
    reader = SectionReader(block)
    pods, shares = _read_pod_table(block)
    allocated, total_shares = _read_totals(block)
    conditions = _read_conditions(block)
    ready = find_condition(conditions, "Ready")
    count = re.match(r"\(([0-9]{1,6}) in total\)", block.value("Non-terminated Pods"))
    node = NodeFacts(
        name=block.name,
        place=block.place,
        described=True,
        among_all=not block.command.narrowed or None,
        labels=reader.labels("Labels", "labels"),
        annotations=reader.annotations(),
        created=values.read_time(block.value("CreationTimestamp")),
        ready=ready.status == "True" if ready else None,
        conditions=conditions or None,
        unschedulable={"true": True, "false": False}.get(block.value("Unschedulable")),
        taints=reader.entries("Taints", "taints", values.read_taint, commas=True),
        capacity=dict(reader.entries("Capacity", "capacity", values.read_resource) or ()) or None,
        allocatable=dict(reader.entries("Allocatable", "allocatable", values.read_resource) or ()) or None,
        allocated=allocated or None,
        shares=(*shares, *total_shares) or None,
        pod_count=int(count[1]) if count else None,
        provider_id=block.value("ProviderID") or None,
        version=_read_version(block),
        cut=frozenset(reader.cut),
    )
    return node, pods


def _read_pod_table(block: Block) -> tuple[list[PodFacts], list[Share]]:
    pods: list[PodFacts] = []
    shares: list[Share] = []
    for section in block.sections.values():
        for line in section.lines:
            match = _POD_ROW.fullmatch(line.text)
            if not match or not all(map(values.is_quantity, match.groups()[2:10:2])):
                continue
            namespace, name, *cells, age = match.groups("")
            shares += _shares(cells)
            pod = PodFacts(
                name=name,
                namespace=namespace,
                place=block.place._replace(line=line.number),
                node=block.name,
                age=values.read_age(age),
                totals=_totals(*cells[::2]),
            )
            pods.append(pod)
    return pods, shares


def _read_totals(block: Block) -> tuple[Resources, list[Share]]:
    allocated: Resources = {}
    shares: list[Share] = []
    for text in block.entries("Allocated resources"):
        # Up to 1.10 the totals are one row, in the columns of the pod table.
        if (old := re.fullmatch(_FOUR_CELLS, text)) and all(map(values.is_quantity, old.groups()[::2])):
            return {"cpu": old[1], "memory": old[5]}, _shares(list(old.groups()))
        if (match := _TOTAL.fullmatch(text)) and values.is_quantity(match[2]):
            allocated[match[1]] = match[2]
            if match[3]:
                shares.append(Share(match[1], amount(match[1], match[2]), int(match[3])))
    return allocated, shares


def _shares(cells: list[str]) -> list[Share]:
    return [
        Share(resource, amount(resource, quantity), int(percent))
        for resource, quantity, percent in zip(_COLUMNS, cells[::2], cells[1::2], strict=True)
    ]


def _totals(cpu: str, cpu_limit: str, memory: str, memory_limit: str) -> ResourceRequirements:
    """Read a pod's row. 0 means unset, except for a request beside a limit, which it would otherwise have copied."""
    limits: Resources = {name: limit for name, limit in (("cpu", cpu_limit), ("memory", memory_limit)) if limit != "0"}
    requests: Resources = {"cpu": cpu, "memory": memory}
    requests = {name: each for name, each in requests.items() if each != "0" or name in limits}
    return ResourceRequirements(requests, limits)


def _read_conditions(block: Block) -> tuple[Condition, ...]:
    conditions = []
    for text in block.entries("Conditions"):
        if match := _CONDITION.match(text):
            times = values.read_times(text)
            changed = format_time(times[1]) if len(times) > 1 and times[1] else None
            conditions.append(Condition(match[1], match[2], last_transition_time=changed))
    return tuple(conditions)


def _read_version(block: Block) -> str | None:
    prefix = "Kubelet Version:"
    indented = (text.removeprefix(prefix).strip() for text in block.all_lines() if text.startswith(prefix))
    return block.value("Kubelet Version") or next(indented, "") or None
