"""Stores recorded cases, so that they can be compared again without a control plane."""

import gzip
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from testbed.api import Json


def read_cases(folder: Path) -> Iterator[Json]:
    for path in sorted(folder.glob("*.json")):
        yield json.loads(path.read_text())
    for path in sorted(folder.glob("*.jsonl.gz")):
        with gzip.open(path, "rt") as lines:
            yield from map(json.loads, lines)


def write_cases(path: Path, cases: Iterable[Json]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    text = "".join(json.dumps(case, separators=(",", ":")) + "\n" for case in cases)
    partial = path.with_suffix(".partial")
    partial.write_bytes(gzip.compress(text.encode(), mtime=0))
    partial.replace(path)


def save_case(folder: Path, case: Json) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{case['name']}.json"
    path.write_text(json.dumps(case, indent=1) + "\n")
    return path
