"""Splits text into the blocks that `kubectl describe` prints, and each block into its sections."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from podplan.sources.text.commands import Command
from podplan.sources.text.facts import FileLine

_KEY = re.compile(r"([A-Z][\w -]{0,40}):(?:\s+(.*))?")
ELISION = re.compile(r"[#\s]*(?:[\[(<]?(?:\.{2,}|…|\. \. \.).{0,40}|[\[(<].{0,30}(?:snip|omit|trunc).{0,30}|--)")

_NODE_KEYS = {
    *("Role", "Roles", "Taints", "Unschedulable", "Lease", "Addresses", "Allocatable", "System Info", "PodCIDR"),
    *("PodCIDRs", "ExternalID", "ProviderID", "Non-terminated Pods", "Allocated resources"),
}
_POD_KEYS = {
    *("Node", "Containers", "Init Containers", "QoS Class", "QoS Tier", "Node-Selectors", "Tolerations"),
    "Topology Spread Constraints",
}
_KNOWN_KEYS = {
    *_NODE_KEYS,
    *_POD_KEYS,
    *("Name", "Namespace", "Labels", "Annotations", "CreationTimestamp", "Capacity", "Conditions", "Events", "Phase"),
    *("Status", "Priority", "Start Time", "IP", "Volumes", "Resources", "Readiness Gates", "Ephemeral Containers"),
}


class Line(NamedTuple):
    indent: int
    text: str
    number: int


@dataclass
class Section:
    """A top-level field: the text after its key, and the lines below it."""

    value: str
    lines: list[Line] = field(default_factory=list)
    closed: bool = False
    elided: bool = False

    @property
    def whole(self) -> bool:
        return self.value == "<none>" or (self.closed and not self.elided)

    @property
    def entries(self) -> list[str]:
        return [text for text in (self.value, *(line.text for line in self.lines)) if text not in ("", "<none>")]


@dataclass
class Block:
    place: FileLine
    indent: int
    command: Command
    # Lines that come before any key are kept under "".
    sections: dict[str, Section] = field(default_factory=lambda: {"": Section("")})
    elided: bool = False

    @property
    def kind(self) -> str:
        if self.command.verb == "describe" and "Name" not in self.sections:
            return self.command.kind
        if _POD_KEYS & self.sections.keys():
            return "Pod"
        if _NODE_KEYS & self.sections.keys() and "Namespace" not in self.sections:
            return "Node"
        return self.command.kind if self.command.verb == "describe" else ""

    @property
    def name(self) -> str:
        if "Name" in self.sections:
            return self.value("Name")
        return self.command.names[0] if self.command.verb == "describe" and len(self.command.names) == 1 else ""

    @property
    def unbroken(self) -> bool:
        """Tell whether a section that is absent before the last one was absent from kubectl's output too."""
        return "Name" in self.sections and not self.elided and not self.command.pipe

    @property
    def is_only_words(self) -> bool:
        """Tell whether an error message or the user's own words stand below the command, and no output."""
        has_rows = any("%)" in text or "FailedScheduling" in text for text in self.all_lines())
        return not has_rows and not self.sections.keys() & (_KNOWN_KEYS - {"Status"})

    def entries(self, key: str) -> list[str]:
        return self.sections[key].entries if key in self.sections else []

    def value(self, key: str) -> str:
        return self.sections[key].value if key in self.sections else ""

    def all_lines(self) -> list[str]:
        return [line.text for section in self.sections.values() for line in section.lines]


class BlockSplitter:
    def __init__(self, on_block: Callable[[Block], None]) -> None:
        self._on_block = on_block
        self._block: Block | None = None
        self._section = Section("")

    @property
    def is_open(self) -> bool:
        return self._block is not None

    def is_nested(self, line: Line) -> bool:
        return self._block is not None and line.indent > self._block.indent

    def end_block(self) -> None:
        if self._block:
            self._on_block(self._block)
        self._block = None

    def add(self, line: Line, place: FileLine, command: Command) -> None:
        if ELISION.fullmatch(line.text):
            self._elide(command)
        elif not self._continues_section(line) and (match := _KEY.fullmatch(line.text)):
            self._add_key(match[1], match[2] or "", line, place, command)
        elif self._block:
            self._section.lines.append(line)
        elif command.verb == "describe":
            self._start(Block(place, 0, command)).sections[""].lines.append(line)

    def _continues_section(self, line: Line) -> bool:
        if self._block and self._block.place.line == line.number - 1 and "Name" in self._block.sections:
            # A copy from an indented page often starts at the first letter of its first line.
            self._block.indent = line.indent if _KEY.fullmatch(line.text) else self._block.indent
        return self.is_nested(line)

    def _elide(self, command: Command) -> None:
        if self._block:
            self._block.elided = self._section.elided = True
        if command.verb == "describe" and len(command.names) != 1:
            # What follows may be the end of another object.
            self.end_block()

    def _add_key(self, key: str, value: str, line: Line, place: FileLine, command: Command) -> None:
        block = self._block
        if block is None or key == "Name" or (key in _KNOWN_KEYS and key in block.sections):
            if key not in _KNOWN_KEYS:
                return
            block = self._start(Block(place, line.indent, command))
        else:
            self._section.closed = key in _KNOWN_KEYS and not command.drops_lines
        self._section = block.sections[key] = Section(value)

    def _start(self, block: Block) -> Block:
        self.end_block()
        self._block, self._section = block, block.sections[""]
        return block


def nested(lines: list[Line]) -> list[tuple[str, Section]]:
    """Return the keys at the first line's depth, each with what stands below it."""
    found: list[tuple[str, Section]] = []
    for line in lines:
        if line.indent > lines[0].indent:
            found[-1][1].lines.append(line)
        else:
            key, _, value = line.text.partition(":")
            found.append((key, Section(value.strip())))
    return found
