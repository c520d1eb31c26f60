"""Reads the list-like sections of a block, and keeps track of those that are not all there."""

from collections.abc import Callable
from typing import TypeVar

from podplan.objects.meta import Labels
from podplan.sources.text.blocks import Block
from podplan.sources.text.values import read_annotations, read_label

T = TypeVar("T")


class SectionReader:
    def __init__(self, block: Block) -> None:
        self.block = block
        self.cut: set[str] = set()

    def entries(
        self, key: str, fact: str, read: Callable[[str], T | None], commas: bool = False
    ) -> tuple[T, ...] | None:
        """Read a section of one value a line. Old releases of kubectl put `commas` between some instead."""
        section = self.block.sections.get(key)
        if section is None:
            return None
        texts = [part for entry in section.entries for part in (entry.split(",") if commas else [entry])]
        values = tuple(value for text in texts if (value := read(text)) is not None)
        if len(values) < len(texts) or not section.whole:
            self.cut.add(fact)
        return values

    def labels(self, key: str, fact: str) -> Labels | None:
        pairs = self.entries(key, fact, read_label, commas=True)
        return None if pairs is None else dict(pairs)

    def annotations(self) -> Labels | None:
        section = self.block.sections.get("Annotations")
        if section is None:
            return None
        if not section.whole:
            self.cut.add("annotations")
        return read_annotations(section.entries)
