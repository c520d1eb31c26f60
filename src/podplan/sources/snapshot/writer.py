"""A snapshot as YAML or JSON, and files that appear whole or not at all."""

import gzip
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Raw, json

from podplan.objects.errors import InputError
from podplan.sources.snapshot.format import Snapshot, as_plain
from podplan.sources.syntax.yaml_scalars import spell

# Nobody reads more objects than this, so beyond it each is one line of JSON, which is fast in both directions.
_MOST_LAID_OUT = 500
_WIDTH = 120


def as_yaml(snapshot: Snapshot, comment: str = "") -> bytes:
    lines = [f"# {line}" for line in comment.splitlines()]
    head = _head(snapshot)
    if snapshot.manifests:
        head["manifests"] = [json.decode(each) for each in snapshot.manifests]
    if len(snapshot.items) <= _MOST_LAID_OUT:
        lines += _block(head | {"items": [json.decode(each) for each in snapshot.items], "end": True}, "")
        return "\n".join([*lines, ""]).encode()
    opening = "\n".join([*lines, *_block(head, ""), "items:"]).encode()
    return b"\n- ".join([opening, *snapshot.items]) + b"\nend: true\n"


def as_json(snapshot: Snapshot) -> bytes:
    head = _head(snapshot)
    if snapshot.manifests:
        head["manifests"] = list(map(Raw, snapshot.manifests))
    if len(snapshot.items) <= _MOST_LAID_OUT:
        return json.format(json.encode(head | {"items": list(map(Raw, snapshot.items)), "end": True})) + b"\n"
    opening = json.format(json.encode(head)).removesuffix(b"\n}")
    return b'%s,\n"items": [\n%s\n],\n"end": true\n}\n' % (opening, b",\n".join(snapshot.items))


def save(name: str, data: bytes, *, private: bool = False) -> None:
    """Gzipped if the name says so."""
    if name.lower().endswith(".gz"):
        data = gzip.compress(data, compresslevel=6, mtime=0)
    try:
        if Path(name).exists() and not Path(name).is_file():
            # A pipe or a device cannot be replaced.
            Path(name).write_bytes(data)
        else:
            _replace(Path(name).resolve(), data, 0o600 if private else 0o666)
    except OSError as error:
        raise InputError(f"{name}: cannot be written: {error.strerror}") from None


def _head(snapshot: Snapshot) -> dict[str, Any]:
    return {key: value for key, value in as_plain(snapshot.header).items() if value}


def _replace(path: Path, data: bytes, mode: int) -> None:
    draft = path.with_name(f".podplan-{os.urandom(6).hex()}")
    if path.exists():
        mode &= path.stat().st_mode
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _block(value: dict[str, Any] | list[Any], indent: str) -> Iterator[str]:
    """Whatever fits a line goes on one."""
    if isinstance(value, list):
        for item in value:
            if _fits(line := f"{indent}- {_flow(item)}", item):
                yield line
            else:
                first, *rest = _block(item, indent + "  ")
                yield from (f"{indent}- {first.lstrip()}", *rest)
        return
    for key, item in value.items():
        if _fits(line := f"{indent}{spell(key)}: {_flow(item)}", item):
            yield line
        else:
            yield f"{indent}{spell(key)}:"
            yield from _block(item, indent if isinstance(item, list) else indent + "  ")


def _fits(line: str, value: Any) -> bool:
    return len(line) <= _WIDTH or not value or not isinstance(value, dict | list)


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{spell(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    return "[" + ", ".join(map(_flow, value)) + "]" if isinstance(value, list) else spell(value)
