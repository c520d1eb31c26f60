"""Converts YAML to JSON with rapidyaml, but only text that rapidyaml is sure to read as kubectl does."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from msgspec import DecodeError, Raw
from msgspec.json import Decoder

from podplan.sources.syntax.yaml_scalars import WORDS

_REMEMBERED_LINES = 200_000
_OTHER_WORDS = b"|".join(re.escape(word).encode() for word in WORDS if word not in ("", "true", "false", "null"))
_ODD_SCALAR = (
    rb"(?:%s|[-+.]{0,2}(?i:nan|inf|infinity)" % _OTHER_WORDS
    # Anything like a number, unless JSON would spell it the same way.
    + rb"|(?!(?:0|-?[1-9]\d{0,14})(?:\.\d{0,9}[1-9])?(?![-+\w.]))"
    # The key "." is in every object's managedFields.
    + rb"(?!\.: )[-+]?_*(?:0_*[xXoObB][\da-fA-F_]*|[\d_]*\.?[\d_]*(?<=[\d_.])(?:[eE][-+_\d]*)?))"
)
_ENDS_SCALAR = rb"(?=[ \t]*(?:[\r\n,\]}]|:\s)|[ \t]+#)"
# Starts at the character before a token. It errs towards a match, which only costs time.
_RISKY_TOKEN = re.compile(
    rb"[ \[{,](?=[-+.\d~yYnNoOtTfFiI&*!<?])(?:"
    rb"(?:(?<=[ :,\[{-] )|(?<=[\[{,]))(?:%s%s|[&*][-\w]|!(?!=)|<<[ \t]*:|\?))" % (_ODD_SCALAR, _ENDS_SCALAR)
)
_RISKY_BYTES = (b"\t", b"\xc2\x85", b"\xe2\x80\xa8", b"\xe2\x80\xa9", b"\xef\xbb\xbf", b"\r")
_OUTSIDE_ITEM = re.compile(rb"\n(?![ \n]|- |\Z)")
_ITEMS = Decoder(list[Raw])


class RapidYaml:
    def __init__(self) -> None:
        self._ryml: Any = None
        # Nine in ten lines of a dump repeat, so each is scanned once.
        self._safe_lines: set[bytes] = set()
        try:
            import ryml
        except ImportError:
            return
        self._ryml = ryml

    def to_json_items(self, text: bytes) -> list[Raw] | None:
        """Return the items of a block list, or None if the reference reader has to decide."""
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n")
        if self._ryml is None or not self._is_safe(text):
            return None
        try:
            with _stderr_silenced():
                tree = self._ryml.parse_in_arena(text)
                # emit_json never frees its output, which adds up to a gigabyte on a large dump.
                emitted = self._ryml.emit_json_in_place(tree, bytearray(self._ryml.compute_json_length(tree)))
            return _ITEMS.decode(emitted)
        except (self._ryml.ExceptionBasic, DecodeError, UnicodeError, RecursionError, TypeError, IndexError):
            return None

    def _is_safe(self, text: bytes) -> bool:
        fresh = set(text.split(b"\n")) - self._safe_lines
        lines = b"\n" + b"\n".join(fresh) + b"\n"
        if _OUTSIDE_ITEM.search(lines) or any(risky in lines for risky in _RISKY_BYTES):
            return False
        if _RISKY_TOKEN.search(b"\n  ".join([b"", *map(bytes.lstrip, fresh), b""])):
            return False
        if len(self._safe_lines) > _REMEMBERED_LINES:
            self._safe_lines.clear()
        self._safe_lines |= fresh
        return True


@contextmanager
def _stderr_silenced() -> Iterator[None]:
    """Discard stderr for a while, because rapidyaml prints each error before it raises it."""
    saved, sink = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(sink, 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
        os.close(sink)
