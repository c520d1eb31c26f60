"""Lays out lines, paragraphs and tables. All text passes through here, so nothing in it can steer the terminal."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

_STYLES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "magenta": "35", "cyan": "36"}
VERDICT_STYLES = {"unsafe": "bold red", "unknown": "bold magenta", "risky": "bold yellow", "safe": "bold green"}
# Control characters, line separators and the marks that reorder text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")

T = TypeVar("T")
# Text, or text with a style.
Cell = str | tuple[str, str]


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


@dataclass
class Page:
    colour: bool = False
    width: int = 120
    # Leave nothing out.
    wide: bool = False
    _lines: list[str] = field(default_factory=list)

    def line(self, *cells: Cell, indent: int = 0) -> None:
        self._lines.append((" " * indent + "".join(map(self._painted, cells))).rstrip())

    def gap(self) -> None:
        if not self._lines or self._lines[-1]:
            self._lines.append("")

    def heading(self, text: str) -> None:
        self.gap()
        self.line((text, "bold"))

    def paragraph(self, text: str, indent: int = 2, style: str = "", bullet: str = "") -> None:
        room = max(self.width - indent - len(bullet), 20)
        lines = textwrap.wrap(printable(text), room, break_long_words=False, break_on_hyphens=False)
        for index, line in enumerate(lines):
            self.line(" " * len(bullet) if index else bullet, (line, style), indent=indent)

    def table(self, rows: Sequence[Sequence[Cell]], indent: int = 2, right: Sequence[int] = ()) -> None:
        """Lay out rows in columns. `right` lists the columns that are aligned to the right."""
        cells = [list(map(_text_and_style, row)) for row in rows]
        widths = [max(len(text) for text, _ in column) for column in zip(*cells, strict=True)]
        for row in cells:
            parts: list[Cell] = []
            for column, (text, style) in enumerate(row):
                padding = " " * (widths[column] - len(text))
                if widths[column]:
                    parts += [padding, (text, style), "  "] if column in right else [(text, style), padding, "  "]
            self.line(*parts, indent=indent)

    def most(self, count: int) -> int | None:
        """Return how many items of a list to show, or None for all."""
        return None if self.wide else count

    def first(self, items: Sequence[T], count: int, noun: str, indent: int = 2) -> Iterator[T]:
        """Yield the items to show and, once they have been written, say how many were left out."""
        yield from items[: self.most(count)]
        self.left_out(len(items), count, noun, indent)

    def left_out(self, total: int, count: int, noun: str, indent: int = 2) -> None:
        if not self.wide and total > count:
            more = "1 more" if total - count == 1 else f"{total - count:,} more {noun}"
            self.line((f"... and {more}; -o wide shows all", "dim"), indent=indent)

    @property
    def length(self) -> int:
        return len(self._lines)

    def cut(self, length: int) -> None:
        """Drop the lines beyond this many, and say so."""
        if not self.wide and len(self._lines) > length:
            del self._lines[length - 1 :]
            self.line(("... -o wide shows the rest", "dim"), indent=4)

    def take(self) -> str:
        text = "".join(f"{line}\n" for line in self._lines)
        self._lines.clear()
        return text

    def _painted(self, cell: Cell) -> str:
        text, style = _text_and_style(cell)
        if not (self.colour and style and text):
            return text
        return f"\x1b[{';'.join(_STYLES[name] for name in style.split())}m{text}\x1b[0m"


def _text_and_style(cell: Cell) -> tuple[str, str]:
    return (printable(cell), "") if isinstance(cell, str) else (printable(cell[0]), cell[1])
