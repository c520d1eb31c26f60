"""Text out of bytes as editors and shells save them, and back again."""

import codecs
from typing import NamedTuple

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_SAMPLE = 512


class Encoding(NamedTuple):
    codec: str
    mark: bytes = b""

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.codec)


def detect(head: bytes) -> Encoding:
    for mark, codec in _MARKS:
        if head.startswith(mark):
            return Encoding(codec, mark)
    # Without a mark, UTF-16 shows as a zero beside nearly every character.
    even, odd = head[0:_SAMPLE:2], head[1:_SAMPLE:2]
    for zeros, letters, codec in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if zeros.count(0) > 0.7 * len(zeros) and letters.count(0) < 0.1 * len(letters):
            return Encoding(codec)
    return Encoding("utf-8")


def decode(data: bytes) -> tuple[str, Encoding]:
    """Never fails: bytes that are not Unicode are taken for Windows' Western code page."""
    encoding = detect(data)
    body = data[len(encoding.mark) :]
    try:
        return body.decode(encoding.codec), encoding
    except UnicodeDecodeError:
        if not encoding.mark and encoding.codec == "utf-8":
            encoding = Encoding("cp1252")
        return body.decode(encoding.codec, "replace"), encoding


def preview(head: bytes) -> str:
    """The text of a file's first bytes, which may end in mid-character."""
    encoding = detect(head)
    return head[len(encoding.mark) :].decode(encoding.codec, "replace")


def is_binary(head: bytes) -> bool:
    text = preview(head[:_SAMPLE])
    return "\0" in (text.rstrip("\0") or text)
