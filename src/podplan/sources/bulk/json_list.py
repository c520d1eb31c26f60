"""Cuts a long JSON list into its items without copying them."""

import re
from typing import Any

from msgspec import DecodeError, Raw, Struct, ValidationError
from msgspec.json import decode

from podplan.objects.errors import InputError
from podplan.sources.bulk.items import ItemReader
from podplan.sources.bulk.spans import SpanOrigin, SpanStore
from podplan.sources.collecting.collector import Collector
from podplan.sources.disk.blobs import HEAD_BYTES, Buffer
from podplan.sources.documents import Document
from podplan.sources.syntax import limits, plain_text
from podplan.sources.syntax.excerpts import LARGEST_LOOSE_JSON, split
from podplan.sources.syntax.origins import ValueOrigin

_OPENING = re.compile(rb"^(?:\xef\xbb\xbf)?([{\[])", re.MULTILINE)
_BYTE = re.compile(r"JSON is malformed: (.*) \(byte (\d+)\)")


class RawList(Struct, rename="camel"):
    kind: str | None = None
    api_version: str | None = None
    metadata: Any = None
    items: list[Raw] | None = None


def read_json_list(store: SpanStore, data: Buffer, collector: Collector) -> bool:
    opening = _OPENING.search(data[:HEAD_BYTES])
    if not opening or not _is_clutter(data[: opening.start()], store):
        return False
    start, end = opening.start(1), data.rfind(b"}" if opening[1] == b"{" else b"]") + 1
    if end <= start or len(data) - end > HEAD_BYTES or not _is_clutter(data[end:], store):
        end = len(data)
    listing = _decode(store, data, start, end)
    if listing is None or not listing.items or not (listing.kind or "List").endswith("List"):
        return False
    shell = {"kind": listing.kind or "List", "metadata": listing.metadata}
    collector.check_list(Document(shell, ValueOrigin(shell, SpanOrigin(store, start, start))))
    reader = ItemReader(collector, listing.kind or "List", listing.api_version or "")
    position = data.find(bytes(listing.items[0]), start)
    for raw in listing.items:
        # Only a comma and white space lie between two items.
        position = data.find(memoryview(raw)[:1], position)
        reader.add_json(raw, SpanOrigin(store, position, position + len(raw)))
        position += len(raw)
    return True


def _decode(store: SpanStore, data: Buffer, start: int, end: int) -> RawList | None:
    body = memoryview(data)[start:end]
    try:
        if data[start : start + 1] == b"{":
            return decode(body, type=RawList)
        items = decode(body, type=list[Raw])
        return RawList(items=items) if items and b'"metadata"' in bytes(items[0]) else None
    except (ValidationError, UnicodeDecodeError):
        return None
    except RecursionError:
        raise InputError(f"{store.source.name}: {limits.TOO_DEEP}") from None
    except DecodeError as error:
        fault = _BYTE.fullmatch(str(error))
        if len(data) <= LARGEST_LOOSE_JSON or (fault and re.search("trailing characters|surrogate", fault[1])):
            return None
        problem, offset = (fault[1], start + int(fault[2])) if fault else ("it ends too early; was it cut off?", end)
        raise InputError(f"{store.source.name}:{store.line_at(offset)}: not valid JSON: {problem}") from None


def _is_clutter(data: bytes, store: SpanStore) -> bool:
    return not split(plain_text.decode(data).text, store.source)
