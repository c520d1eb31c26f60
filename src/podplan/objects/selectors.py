"""Label selectors in one canonical, hashable form."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from podplan.objects.errors import InputError
from podplan.objects.meta import LabelSelector, Requirement

_INTEGER = re.compile(r"[+-]?[0-9]{1,18}")


class Clause(NamedTuple):
    key: str
    operator: str
    values: tuple[str, ...] = ()

    def admits(self, value: str | None) -> bool:
        """Whether a label with this value, or None for an absent label, passes."""
        match self.operator:
            case "In":
                return value in self.values
            case "NotIn":
                return value not in self.values
            case "Exists":
                return value is not None
            case "DoesNotExist":
                return value is None
        if value is None or len(self.values) != 1 or not all(map(_INTEGER.fullmatch, (value, *self.values))):
            return False
        return int(value) > int(self.values[0]) if self.operator == "Gt" else int(value) < int(self.values[0])

    def __str__(self) -> str:
        listed = ",".join(self.values)
        if self.operator in ("In", "NotIn") and len(self.values) != 1:
            return f"{self.key} {self.operator.lower()} ({listed})"
        sign = {"In": "=", "NotIn": "!=", "Gt": ">", "Lt": "<"}.get(self.operator)
        if sign:
            return f"{self.key}{sign}{listed}"
        return f"!{self.key}" if self.operator == "DoesNotExist" else self.key


# Every clause must hold, so the empty selector matches everything.
Selector = tuple[Clause, ...]
NOTHING: Selector = (Clause("", "In"),)


def matches(selector: Selector, labels: Mapping[str, str]) -> bool:
    return not selector or all(clause.admits(labels.get(clause.key)) for clause in selector)


def combine(*selectors: Iterable[Clause]) -> Selector:
    return tuple(sorted({clause for selector in selectors for clause in selector}))


def from_labels(labels: Mapping[str, str]) -> Selector:
    return tuple([Clause(key, "In", (labels[key],)) for key in sorted(labels)])


def from_requirements(requirements: Iterable[Requirement]) -> Selector:
    return combine(Clause(each.key, each.operator, tuple(sorted(set(each.values)))) for each in requirements)


def from_label_selector(selector: LabelSelector | None) -> Selector:
    if selector is None:
        return NOTHING
    if not selector.match_expressions:
        return from_labels(selector.match_labels) if selector.match_labels else ()
    return combine(from_labels(selector.match_labels), from_requirements(selector.match_expressions))


def format_selector(selector: Selector) -> str:
    return "<none>" if selector == NOTHING else ",".join(map(str, selector)) or "{}"


_WORD = r"[A-Za-z0-9](?:[-\w.]*[A-Za-z0-9])?"
_KEY = rf"{_WORD}(?:/{_WORD})?"
_VALUE = rf"(?:{_WORD})?"
_LISTED = rf"\s*+{_VALUE}\s*+"
_CLAUSE = re.compile(
    rf"\s*(?:!\s*(?P<absent>{_KEY})|(?P<key>{_KEY})"
    rf"(?:\s*(?P<sign>==|!=|=|<|>)\s*(?P<value>{_VALUE})|\s+(?P<word>in|notin)\s*\((?P<values>{_LISTED}(?:,{_LISTED})*)\))?)"
    r"\s*(?:,(?=\s*\S)|\Z)",
    re.ASCII,
)
_OPERATORS = {"=": "In", "==": "In", "!=": "NotIn", "in": "In", "notin": "NotIn", ">": "Gt", "<": "Lt"}


def parse_selector(text: str) -> Selector:
    """A selector as kubectl's -l takes it."""
    clauses: list[Clause] = []
    position = 0
    while text[position:].strip():
        match = _CLAUSE.match(text, position)
        if not match or (match["sign"] in ("<", ">") and not _INTEGER.fullmatch(match["value"])):
            raise InputError(f"selector {text!r}: cannot read {text[position:]!r}; write it like app=web,tier in (a,b)")
        position = match.end()
        if match["absent"]:
            clauses.append(Clause(match["absent"], "DoesNotExist"))
        elif operator := match["sign"] or match["word"]:
            values = {value.strip() for value in (match["value"] or match["values"] or "").split(",")}
            clauses.append(Clause(match["key"], _OPERATORS[operator], tuple(sorted(values))))
        else:
            clauses.append(Clause(match["key"], "Exists"))
    return combine(clauses)
