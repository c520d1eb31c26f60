"""Loads one YAML document as plain JSON values: libyaml parses it, and kubectl's rules give the meaning."""

import base64
from collections.abc import Callable
from typing import Any

import yaml

from podplan.sources.syntax import limits
from podplan.sources.syntax.problems import SyntaxProblem
from podplan.sources.syntax.yaml_scalars import Scalar, as_key, resolve

_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_TAG = "tag:yaml.org,2002:"
_RESOLVED_TAGS = {_TAG + name for name in ("int", "float", "bool", "null")}


def load(text: str) -> Any:
    try:
        next_event, first = open_document(text)
        value = None if first is None else _Builder(next_event).value(first, 0)
        while first is not None and not isinstance(event := next_event(), yaml.StreamEndEvent):
            if isinstance(event, yaml.DocumentStartEvent):
                raise _problem("a second document starts here without a --- line", event)
    except yaml.MarkedYAMLError as error:
        raise _explained(error, text) from None
    except yaml.reader.ReaderError as error:
        offset = max(text.find(chr(error.character)), 0) if error.character > 0 else 0
        raise SyntaxProblem("not valid YAML: it holds a control character", offset) from None
    return value


def open_document(text: str) -> tuple[Callable[[], Any], Any]:
    """Return a function that gives the next event, and the event of the root value if there is one."""
    next_event = _Parser(text).get_event
    next_event()
    return next_event, None if isinstance(next_event(), yaml.StreamEndEvent) else next_event()


def scalar(event: Any) -> Scalar:
    try:
        if event.tag is None:
            return str(event.value) if event.style else resolve(event.value)
        if event.tag == _TAG + "binary":
            return base64.b64decode(event.value).decode(errors="replace")
        return resolve(event.value) if event.tag in _RESOLVED_TAGS else str(event.value)
    except ValueError as error:
        raise _problem(str(error), event) from None


class _Builder:
    def __init__(self, next_event: Callable[[], Any]) -> None:
        self._next = next_event
        self._anchors: dict[str, Any] = {}
        self._aliased = 0

    def value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        value: Any
        if kind is yaml.ScalarEvent:
            value = scalar(event)
        elif kind is yaml.AliasEvent:
            if event.anchor not in self._anchors:
                raise _problem(f"not valid YAML: no anchor &{event.anchor} ends before this alias", event)
            return self._copy(self._anchors[event.anchor], event, depth)
        elif depth >= limits.MAX_NESTING:
            raise _problem(limits.TOO_DEEP, event)
        elif kind is yaml.MappingStartEvent:
            value = self._mapping(depth + 1)
        else:
            value = []
            while type(item := self._next()) is not yaml.SequenceEndEvent:
                value.append(self.value(item, depth + 1))
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while type(event := self._next()) is not yaml.MappingEndEvent:
            key = self.value(event, depth)
            if key == "<<" and type(event) is yaml.ScalarEvent and event.value == "<<" and not event.style:
                self._merge(mapping, self.value(self._next(), depth), event)
                continue
            if type(key) is not str:
                if key is None or isinstance(key, dict | list):
                    raise _problem("not valid YAML: a key must be text", event)
                key = as_key(key)
            if depth == 1 and key == "metadata" and key in mapping and "spec" in mapping:
                # The last key would win, and the first object would vanish without a word.
                raise _problem("a second object starts near here; put a --- line between the two", event)
            mapping[key] = self.value(self._next(), depth)
        return mapping

    def _merge(self, mapping: dict[str, Any], merged: Any, event: Any) -> None:
        """Apply a merge key. Unlike the YAML specification, kubectl lets it override the keys written before it."""
        for other in reversed(merged) if isinstance(merged, list) else [merged]:
            if not isinstance(other, dict):
                raise _problem("not valid YAML: << takes a mapping or a list of mappings", event)
            mapping.update(other)

    def _copy(self, value: Any, alias: Any, depth: int) -> Any:
        self._aliased += 1
        if self._aliased > limits.MAX_ALIASED_VALUES:
            raise _problem(limits.TOO_MANY_ALIASES, alias)
        if depth > limits.MAX_NESTING:
            raise _problem(limits.TOO_DEEP, alias)
        if isinstance(value, dict):
            return {key: self._copy(item, alias, depth + 1) for key, item in value.items()}
        return [self._copy(item, alias, depth + 1) for item in value] if isinstance(value, list) else value


def _problem(problem: str, event: Any) -> SyntaxProblem:
    return SyntaxProblem(problem, event.start_mark.index)


def _explained(error: yaml.MarkedYAMLError, text: str) -> SyntaxProblem:
    offset = error.problem_mark.index if error.problem_mark else 0
    problem = " ".join(part for part in (error.problem, error.context) if part)
    if "maximum nesting depth" in problem:
        return SyntaxProblem(limits.TOO_DEEP, offset)
    if offset >= (end := len(text.rstrip())):
        offset = min(error.context_mark.index, end) if error.context_mark else end
    line = text[text.rfind("\n", 0, offset) + 1 :].partition("\n")[0]
    if line.lstrip(" ").startswith("\t"):
        problem = "this line is indented with a tab; use spaces"
    return SyntaxProblem(f"not valid YAML: {problem}", offset)
