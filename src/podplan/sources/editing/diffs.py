"""Makes unified diffs that are safe to share: they show no unchanged env value, argument, annotation or Secret."""

import difflib
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from podplan.objects.origin import FieldPath
from podplan.sources.snapshot.allow_list import NAMELESS_ANNOTATIONS
from podplan.sources.syntax.excerpts import Excerpt, TextOrigin

_PRIVATE_FIELDS = ("env", "args", "command", "annotations", "data", "stringData", "binaryData")
_HUNK = re.compile(r"@@ -([0-9]+)")
# A shorter value is no secret, and is too easily a part of something else.
_SHORTEST_SECRET = 4


def discreet_diff(name: str, before: str, after: str, documents: Sequence[tuple[Excerpt, Any]]) -> str:
    """Make a diff with as much context as shows nothing private. A private value on a changed line is masked."""
    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (before, after))
    private = _private_lines(old, documents)
    for context in (3, 2, 1, 0):
        lines = list(difflib.unified_diff(old, new, name, name, n=context))
        shown = {secret for number in _old_line_numbers(lines[2:]) for secret in private.get(number, ())}
        # A value that the edit itself changes has to show.
        shown = {secret for secret in shown if _spellings(secret, after)}
        if not shown:
            break
    body = "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines[2:])
    for secret in sorted(shown, key=len, reverse=True):
        for spelling in _spellings(secret, body):
            body = body.replace(spelling, "HIDDEN")
    return "".join(lines[:2]) + body


def _private_lines(lines: list[str], documents: Sequence[tuple[Excerpt, Any]]) -> dict[int, list[str]]:
    private: dict[int, list[str]] = {}
    for excerpt, value in documents:
        for path, secret in _private_values(value, (), inside=False):
            number = TextOrigin(excerpt).line(path) or 1
            private.setdefault(number, []).append(secret)
            # A block of text goes on below its key.
            while number < len(lines) and (part := lines[number].strip().strip("\"'\\")) in secret:
                number += 1
                private.setdefault(number, []).extend([part] if part else [])
    return private


def _private_values(value: Any, path: FieldPath, *, inside: bool) -> Iterator[tuple[FieldPath, str]]:
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            if step not in NAMELESS_ANNOTATIONS and not (step == "name" and "env" in path):
                yield from _private_values(item, (*path, step), inside=inside or step in _PRIVATE_FIELDS)
    elif inside and isinstance(value, str) and len(value) >= _SHORTEST_SECRET:
        yield path, value


def _old_line_numbers(lines: list[str]) -> Iterator[int]:
    number = 0
    for line in lines:
        if hunk := _HUNK.match(line):
            number = int(hunk[1])
        elif not line.startswith("+"):
            yield number
            number += 1


def _spellings(secret: str, text: str) -> list[str]:
    quoted = (json.dumps(secret, ensure_ascii=each)[1:-1] for each in (True, False))
    return [spelling for spelling in dict.fromkeys((secret, *quoted, secret.replace("'", "''"))) if spelling in text]
