"""Writes new values in the style of the document around them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from podplan.sources.syntax.positions import SyntaxNode
from podplan.sources.syntax.yaml_writing import spell


@dataclass(frozen=True)
class Style:
    newline: str
    # How far a nested mapping, and a nested list's dash, stand from their key.
    indent: int = 2
    list_indent: int = 0
    is_json: bool = False
    # One level of indentation, or None for JSON on one line.
    json_indent: str | None = None
    gap: str = " "

    def key(self, key: str) -> str:
        return self.inline(key) + ":" + self.gap

    def inline(self, value: Any) -> str:
        if self.is_json:
            return json.dumps(value, separators=("," + self.gap, ":" + self.gap))
        return spell(value)

    def flow(self, value: Any, margin: str | None) -> str:
        """Write a value in brackets. Indented JSON takes several lines, at `margin` if the value starts its line."""
        if self.json_indent is None or margin is None:
            return self.inline(value)
        return json.dumps(value, indent=self.json_indent).replace("\n", self.newline + margin)

    def block(self, value: Any) -> list[str]:
        """Return the lines of a value, with no margin."""
        if not is_nested(value):
            return [self.inline(value)]
        lines: list[str] = []
        if isinstance(value, list):
            for item in value:
                first, *rest = self.block(item)
                lines += [f"- {first}", *(f"  {line}" for line in rest)]
            return lines
        for key, item in value.items():
            if is_nested(item):
                lines += [f"{spell(key)}:", *(" " * self.indent_of(item) + line for line in self.block(item))]
            else:
                lines.append(f"{spell(key)}: {self.inline(item)}")
        return lines

    def indent_of(self, value: Any) -> int:
        return self.list_indent if isinstance(value, list) else self.indent


def is_nested(value: Any) -> bool:
    return isinstance(value, dict | list) and bool(value)


def column(text: str, offset: int) -> int:
    return offset - text.rfind("\n", 0, offset) - 1


def style_of(text: str, root: SyntaxNode, newline: str) -> Style:
    if re.match(r'\s*[\[{\s]+"', text):
        levels = re.match(r"\s*?([ \t]*)[\[{]\s*?\n\1([ \t]+)", text)
        gap = " " if re.match(r'[^:]*":\s', text) else ""
        return Style(newline, is_json=True, json_indent=levels[2] if levels else None, gap=gap)
    indents: dict[str, int] = {}
    for shape, indent in _indents(text, root):
        indents.setdefault(shape, indent)
    return Style(newline, indents.get("mapping", 2), indents.get("list", 0))


def _indents(text: str, node: SyntaxNode) -> Iterator[tuple[str, int]]:
    for entry in node.entries:
        if not entry.node.flow and entry.node.entries:
            if node.shape == "mapping":
                yield entry.node.shape, column(text, entry.node.entries[0].start) - column(text, entry.start)
            yield from _indents(text, entry.node)
