"""Paths to bytes: files, stdin, folders, and archives without unpacking them."""

import io
import mmap
import os
import stat
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from podplan.objects.errors import InputError
from podplan.sources import limits
from podplan.sources.syntax.excerpts import Source

PathLike = str | os.PathLike[str]
Buffer = bytes | mmap.mmap

HEAD_BYTES = 2**16
# From this size a file is mapped, and a list in it is decoded in batches.
LARGE_BYTES = 2**20
_LEFTOVERS = ("~", ".bak", ".orig", ".rej", ".swp")


@dataclass(frozen=True)
class Blob:
    source: Source
    # None for a member of a folder or an archive that is plainly something else.
    data: Buffer | None
    # Found in a folder or an archive, rather than named by the user.
    is_member: bool = False


def open_path(path: PathLike) -> Iterator[Blob]:
    """Every file at or below this path, in order of name."""
    if os.fspath(path) != "-" and _is_folder(Path(path)):
        for member in _walk(Path(path), set()):
            if member.name.endswith(_LEFTOVERS) or not member.is_file():
                yield Blob(Source(str(member)), None, is_member=True)
            else:
                yield from _unpacked(open_file(member, is_member=True))
    else:
        yield from _unpacked(open_file(path))


def open_file(path: PathLike, *, is_member: bool = False) -> Blob:
    name = os.fspath(path)
    if name == "-":
        stream = getattr(sys.stdin, "buffer", None) or io.BytesIO(sys.stdin.read().encode() if sys.stdin else b"")
        return Blob(Source("<stdin>", why_not_editable="it was read from standard input"), read_all(stream, "<stdin>"))
    try:
        with Path(path).open("rb") as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode):
                return Blob(Source(name, why_not_editable="it was read from a pipe"), read_all(file, name))
            limits.check_size(name, status.st_size)
            is_large = status.st_size >= LARGE_BYTES
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if is_large else file.read()
    except (OSError, ValueError) as error:
        raise unreadable(name, error) from None
    return Blob(Source(name, Path(path).absolute(), fingerprint(data, status), None), data, is_member)


def fingerprint(data: Buffer, status: os.stat_result) -> tuple[int, int]:
    """The time of change stands in for the checksum of a large file."""
    return len(data), zlib.crc32(data) if len(data) < LARGE_BYTES else status.st_mtime_ns


def read_all(stream: IO[bytes], name: str, head: bytes = b"") -> bytes:
    collected = io.BytesIO(head)
    collected.seek(len(head))
    while block := stream.read(LARGE_BYTES):
        if not collected.tell() and not block.strip(b"\0"):
            raise InputError(f"{name}: holds only zero bytes, not text")
        collected.write(block)
        limits.check_size(name, collected.tell())
    return collected.getvalue()


def unreadable(name: str, error: Exception) -> InputError:
    if isinstance(error, IsADirectoryError):
        return InputError(f"{name}: is a folder; give one file")
    return InputError(f"{name}: {str(getattr(error, 'strerror', None) or error).lower()}")


def packing(head: bytes) -> str | None:
    if head.startswith(b"\x1f\x8b"):
        return "gzip"
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return "zip"
    return "tar" if head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257] else None


def is_hidden(name: str) -> bool:
    return (name.startswith(".") and name not in (".", "..")) or name == "__MACOSX"


def _unpacked(blob: Blob) -> Iterator[Blob]:
    if blob.data is None or not packing(blob.data[:512]):
        yield blob
        return
    from podplan.sources.archives import unpack

    yield from unpack(blob.source.name, blob.data, is_member=blob.is_member)


def _is_folder(path: Path) -> bool:
    try:
        return path.is_dir()
    except OSError as error:
        raise unreadable(str(path), error) from None


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
    if folder.resolve() in visited:
        return
    visited.add(folder.resolve())
    try:
        children = sorted(folder.iterdir())
    except OSError as error:
        raise unreadable(str(folder), error) from None
    for child in children:
        if not is_hidden(child.name):
            yield from _walk(child, visited) if _is_folder(child) else [child]
