"""Origins that are only a range of bytes in a large file, which is read again when someone asks."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from msgspec import DecodeError, Struct
from msgspec.json import decode

from podplan.objects.errors import InputError
from podplan.objects.origin import FieldPath
from podplan.sources.syntax import plain_text
from podplan.sources.syntax.excerpts import Excerpt, InputFile, TextOrigin

_BLOCK = 2**20


@dataclass(eq=False)
class SpanStore:
    source: InputFile
    # None for a file on disk, so that neither memory nor a pickle has to hold it.
    data: bytes | None = field(repr=False)
    _lines_before_block: list[int] = field(default_factory=lambda: [0], repr=False)

    def read(self, start: int, end: int) -> bytes:
        """Read a range of bytes. Raises OSError if the file is gone or has changed."""
        if self.data is not None or self.source.path is None:
            return (self.data or b"")[start:end]
        with self.source.path.open("rb") as file:
            status = os.fstat(file.fileno())
            if (status.st_size, status.st_mtime_ns) != self.source.fingerprint:
                raise OSError(f"{self.source.name} has changed since it was read")
            file.seek(start)
            return file.read(end - start)

    def line_at(self, offset: int) -> int:
        counts, block = self._lines_before_block, offset // _BLOCK
        while len(counts) <= block:
            counts.append(counts[-1] + self._count_lines((len(counts) - 1) * _BLOCK, len(counts) * _BLOCK))
        return 1 + counts[block] + self._count_lines(block * _BLOCK, offset)

    def _count_lines(self, start: int, end: int) -> int:
        import numpy

        return int(numpy.count_nonzero(numpy.frombuffer(self.read(start, end), numpy.uint8) == ord("\n")))


class SpanOrigin(Struct, frozen=True, gc=False):
    """One item of a list: a JSON object, or a YAML item with its dash."""

    store: SpanStore
    start: int
    end: int

    @property
    def file(self) -> str:
        return self.store.source.name

    def line(self, path: FieldPath = ()) -> int | None:
        try:
            return self.store.line_at(self.start) - 1 + (_as_text(self).line(path) or 1)
        except (OSError, InputError):
            return None

    def document(self) -> dict[str, Any] | None:
        try:
            data = self.store.read(self.start, self.end)
            with suppress(DecodeError, UnicodeDecodeError, RecursionError):
                return decode(data.removeprefix(b"- "), type=dict[str, Any])
            return _as_text(self).document()
        except (OSError, InputError):
            return None


@lru_cache(maxsize=64)
def _as_text(origin: SpanOrigin) -> TextOrigin:
    text = plain_text.decode(origin.store.read(origin.start, origin.end)).text
    is_json = text.startswith("{")
    excerpt = Excerpt(origin.store.source, text, is_json=is_json)
    # The fast decoders let some faults pass, and positions need a document that parses.
    excerpt.parse()
    return TextOrigin(excerpt, () if is_json else (0,))
