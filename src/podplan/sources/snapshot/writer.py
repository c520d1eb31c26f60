"""Writes a snapshot as YAML or JSON."""

import gzip
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import Raw, json

from podplan.objects.errors import InputError
from podplan.sources.disk.saving import replace_files
from podplan.sources.snapshot.format import Snapshot, as_plain
from podplan.sources.syntax.yaml_writing import dump

# Nobody reads more objects than this, so beyond it each is one line of JSON, which is fast in both directions.
_MOST_LAID_OUT = 500
_LONGEST_IN_BRACKETS = 110


def as_yaml(snapshot: Snapshot, comment: str = "") -> bytes:
    heading = "".join(f"# {line}\n" for line in comment.splitlines())
    head = _head(snapshot, json.decode)
    if len(snapshot.items) <= _MOST_LAID_OUT:
        head |= {"items": [json.decode(each) for each in snapshot.items], "end": True}
        return (heading + dump(head, _LONGEST_IN_BRACKETS)).encode()
    opening = f"{heading}{dump(head, _LONGEST_IN_BRACKETS)}items:".encode()
    return b"\n- ".join([opening, *snapshot.items]) + b"\nend: true\n"


def as_json(snapshot: Snapshot) -> bytes:
    head = _head(snapshot, Raw)
    if len(snapshot.items) <= _MOST_LAID_OUT:
        return json.format(json.encode(head | {"items": list(map(Raw, snapshot.items)), "end": True})) + b"\n"
    opening = json.format(json.encode(head)).removesuffix(b"\n}")
    return b'%s,\n"items": [\n%s\n],\n"end": true\n}\n' % (opening, b",\n".join(snapshot.items))


def save(name: str, data: bytes, *, private: bool = False) -> None:
    """Write a file whole or not at all, gzipped if its name says so. Only its owner can read a `private` file."""
    if name.lower().endswith(".gz"):
        data = gzip.compress(data, compresslevel=6, mtime=0)
    try:
        if Path(name).exists() and not Path(name).is_file():
            # A pipe or a device cannot be replaced.
            Path(name).write_bytes(data)
        else:
            replace_files({Path(name).resolve(): data}, private=private)
    except OSError as error:
        raise InputError(f"{name}: cannot be written: {error.strerror}") from None


def _head(snapshot: Snapshot, embed: Callable[[bytes], Any]) -> dict[str, Any]:
    head = as_plain(snapshot.header) | {"manifests": list(map(embed, snapshot.manifests))}
    return {key: value for key, value in head.items() if value}
