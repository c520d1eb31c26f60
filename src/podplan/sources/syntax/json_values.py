"""Parses JSON values out of text, one after another."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from podplan.sources.syntax import limits
from podplan.sources.syntax.plain_text import skip
from podplan.sources.syntax.problems import SyntaxProblem

_GAP = re.compile(r"[\s,\x1e]*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_DEEP_ENOUGH_TO_COUNT = limits.MAX_NESTING * 2


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:20]} is not a number that Kubernetes accepts")
    return number


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite, strict=False)


def values(text: str) -> Iterator[tuple[Any, int, int]]:
    """Return each value with its start and end: one document, concatenated JSON or JSON Lines."""
    position = skip(_GAP, text, 0)
    while position < len(text):
        value, end = value_at(text, position)
        if end - position > _DEEP_ENOUGH_TO_COUNT and _is_too_deep(value):
            raise SyntaxProblem(limits.TOO_DEEP, position)
        if _SURROGATE.search(text, position, end):
            # Half of a surrogate pair cannot be printed; Go replaces it too.
            value = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
        yield value, position, end
        position = skip(_GAP, text, end)


def value_at(text: str, position: int) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, position)
    except json.JSONDecodeError as error:
        if error.msg.startswith("Unterminated") or not text[error.pos :].strip():
            raise SyntaxProblem("not valid JSON: it ends too early; was it cut off?", len(text.rstrip())) from None
        raise SyntaxProblem(f"not valid JSON: {error.msg[0].lower()}{error.msg[1:]}", error.pos) from None
    except RecursionError:
        raise SyntaxProblem(limits.TOO_DEEP, position) from None
    except ValueError as error:
        raise SyntaxProblem(f"not valid JSON: {str(error).partition(';')[0]}", position) from None


def _is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.MAX_NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return False
    return True
