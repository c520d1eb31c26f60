"""Turns a change of one value into replacements of ranges of the text."""

import re
from typing import Any, NamedTuple

from podplan.sources.editing.differences import ValueChange
from podplan.sources.editing.style import Style, column, is_nested
from podplan.sources.syntax.plain_text import skip
from podplan.sources.syntax.positions import SyntaxEntry, SyntaxNode
from podplan.sources.syntax.yaml_writing import spell

_ANCHOR = re.compile(r"(?:&\S+\s+)?")
_REST_OF_LINE = re.compile(r"[^\r\n]*")


class Splice(NamedTuple):
    start: int
    end: int
    text: str


class Splicer:
    def __init__(self, text: str, root: SyntaxNode, style: Style) -> None:
        self._text, self._root, self._style = text, root, style

    def splices(self, step: ValueChange, target: Any) -> list[Splice]:
        """Return the replacements that make this change towards `target`, or none if it cannot be written."""
        parent = self._root
        for depth, key in enumerate(step.path, start=1):
            entry, is_last = parent.entry(key), depth == len(step.path)
            if is_last and step.action != "set":
                if entry and step.action == "rename":
                    return [Splice(entry.start, entry.key_end, self._style.inline(step.new_key))]
                return self._remove(parent, entry) if entry else []
            target = target[key]
            # A key that comes from a merge, and an alias, are written out in full, so what they share stays as it is.
            if entry is None:
                return self._add(parent, key, target)
            if is_last or entry.node.shape == "alias":
                return self._replace(parent, entry, target)
            parent = entry.node
        return []

    def _replace(self, parent: SyntaxNode, entry: SyntaxEntry, value: Any) -> list[Splice]:
        node, style = entry.node, self._style
        is_written = node.end > node.start
        if is_written and node.flow and (parent.flow or not is_nested(value)):
            start = skip(_ANCHOR, self._text, node.start)
            quote = self._text[start] if self._text[start] in "'\"" else ""
            if isinstance(value, str) and not style.is_json:
                return [Splice(start, node.end, spell(value, quote))]
            return [Splice(start, node.end, style.flow(value, self._own_margin(entry)))]
        sign = self._text.find(":", entry.key_end) if parent.shape == "mapping" else entry.start
        end = max(node.end, sign + 1)
        if parent.flow or not is_nested(value):
            return [Splice(sign + 1, end, " " + style.inline(value))]
        if parent.shape == "list":
            first, *rest = style.block(value)
            return [Splice(sign + 1, end, f" {first}" + self._lines(rest, column(self._text, sign) + 2))]
        lines = self._lines(style.block(value), column(self._text, entry.start) + style.indent_of(value))
        return [Splice(sign + 1, end, ""), self._after_line(end, lines)]

    def _add(self, parent: SyntaxNode, key: str | int, value: Any) -> list[Splice]:
        if not parent.entries:
            return []
        last, style = parent.entries[-1], self._style
        if not parent.flow:
            lines = style.block({key: value} if isinstance(key, str) else [value])
            return [self._after_line(parent.end, self._lines(lines, column(self._text, last.start)))]
        margin, end = self._own_margin(last), last.node.end
        written = (style.key(key) if isinstance(key, str) else "") + style.flow(value, margin)
        if margin is None:
            return [Splice(end, end, f",{style.gap}{written}")]
        if self._text[end : skip(_REST_OF_LINE, self._text, end)].lstrip().startswith("#"):
            return [Splice(end, end, ","), self._after_line(end, style.newline + margin + written)]
        return [Splice(end, end, f",{style.newline}{margin}{written}")]

    def _remove(self, parent: SyntaxNode, entry: SyntaxEntry) -> list[Splice]:
        index = next(index for index, other in enumerate(parent.entries) if other is entry)
        before, after = parent.entries[:index], parent.entries[index + 1 :]
        if self._own_margin(entry) is not None and not parent.flow:
            line_break = max(self._text.rfind("\n", 0, entry.start), 0)
            start = line_break - self._text.endswith("\r", 0, line_break)
            return [Splice(start, skip(_REST_OF_LINE, self._text, entry.node.end), "")]
        if after:
            return [Splice(entry.start, after[0].start, "")]
        return [Splice(before[-1].node.end, entry.node.end, "")] if before else []

    def _own_margin(self, entry: SyntaxEntry) -> str | None:
        """Return the white space before an entry that starts its line."""
        margin = self._text[entry.start - column(self._text, entry.start) : entry.start]
        return None if margin.strip() else margin

    def _lines(self, lines: list[str], margin: int) -> str:
        return "".join(self._style.newline + " " * margin + line for line in lines)

    def _after_line(self, offset: int, text: str) -> Splice:
        end = skip(_REST_OF_LINE, self._text, offset)
        return Splice(end, end, text)
