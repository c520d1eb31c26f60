"""Finds where each value stands in a document that is known to parse, for line numbers and for patches."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from podplan.objects.origin import FieldPath
from podplan.sources.syntax import json_values
from podplan.sources.syntax.plain_text import skip
from podplan.sources.syntax.yaml_scalars import as_key

SyntaxForm = Literal["mapping", "list", "scalar", "alias"]
_JSON_GAP = re.compile(r"[\s,:]*")
_BEFORE_DASH = re.compile(r"(?:\s|#.*|[&!]\S*)*+")


class SyntaxEntry(NamedTuple):
    """A key with its value, or an item of a list. It starts at the key, or at the item's dash."""

    step: str | int
    start: int
    key_end: int
    node: "SyntaxNode"


@dataclass
class SyntaxNode:
    shape: SyntaxForm
    start: int
    end: int
    flow: bool = True
    find_entries: Callable[[], list[SyntaxEntry]] = field(default=list, repr=False)

    @cached_property
    def entries(self) -> list[SyntaxEntry]:
        return self.find_entries()

    def entry(self, step: str | int) -> SyntaxEntry | None:
        """Find the entry for a key or an index. Of two equal keys, the last counts."""
        return next((entry for entry in reversed(self.entries) if entry.step == step), None)

    def offset(self, path: FieldPath) -> int:
        """Return where this field starts, or else its nearest parent that is written here."""
        node, offset = self, self.start
        for step in path:
            entry = node.entry(step)
            if entry is None:
                break
            node, offset = entry.node, entry.start
        return offset


def json_tree(text: str, position: int = 0) -> SyntaxNode:
    """Locate the JSON value at this position. Its inner levels are taken apart only when they are asked for."""
    start = skip(_JSON_GAP, text, position)
    value, end = json_values.value_at(text, start)
    if not isinstance(value, dict | list):
        return SyntaxNode("scalar", start, end)
    shape: SyntaxForm = "mapping" if isinstance(value, dict) else "list"
    return SyntaxNode(shape, start, end, True, lambda: _json_entries(text, start))


def _json_entries(text: str, opening: int) -> list[SyntaxEntry]:
    entries: list[SyntaxEntry] = []
    position = skip(_JSON_GAP, text, opening + 1)
    while text[position] not in "]}":
        step, key_end = json_values.value_at(text, position) if text[opening] == "{" else (len(entries), position)
        entries.append(SyntaxEntry(step, position, key_end, json_tree(text, key_end)))
        position = skip(_JSON_GAP, text, entries[-1].node.end)
    return entries


def yaml_tree(text: str) -> SyntaxNode:
    from podplan.sources.syntax import yaml_values

    next_event, first = yaml_values.open_document(text)

    def build(event: Any) -> SyntaxNode:
        name, start, end = type(event).__name__, event.start_mark.index, event.end_mark.index
        if name == "AliasEvent":
            return SyntaxNode("alias", start, end)
        if name == "ScalarEvent":
            # A block scalar takes the blank lines after it along.
            return SyntaxNode("scalar", start, start + len(text[start:end].rstrip()), event.style not in ("|", ">"))
        shape: SyntaxForm = "mapping" if name == "MappingStartEvent" else "list"
        entries: list[SyntaxEntry] = []
        while not type(child := next_event()).__name__.endswith("EndEvent"):
            node = build(child)
            if shape == "mapping":
                key = as_key(yaml_values.scalar(child)) if node.shape == "scalar" else ""
                entries.append(SyntaxEntry(key, node.start, node.end, build(next_event())))
            else:
                after = entries[-1].node.end if entries else start
                dash = node.start if event.flow_style else skip(_BEFORE_DASH, text, after)
                entries.append(SyntaxEntry(len(entries), dash, dash, node))
        end = child.end_mark.index if event.flow_style else entries[-1].node.end
        return SyntaxNode(shape, start, end, event.flow_style, entries.copy)

    return build(first) if first else SyntaxNode("scalar", 0, 0)
