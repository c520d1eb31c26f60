"""Kubernetes' functions on quantities, versions, sets and lists. A ValueError is an error of the expression.

The evaluator has no custom types, so a quantity or a version is a map of one entry, spelt so that equal ones are equal.
Upstream: staging/src/k8s.io/apiserver/pkg/cel/library.
"""

import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

from podplan.objects.meta import Quantity
from podplan.objects.quantity import quantity_ratio

Wrapped = dict[str, str]

_NUMBER = "(0|[1-9][0-9]{0,18})"
_SEMVER = re.compile(rf"({_NUMBER}\.{_NUMBER}\.{_NUMBER}(?:-([-.0-9A-Za-z]+))?)(?:\+[-.0-9A-Za-z]+)?")


class Function(NamedTuple):
    # A leading dot makes it a method of its first parameter.
    name: str
    # The types of its parameters, and then of its result.
    types: str
    run: Callable[..., Any]


def quantity(text: Quantity) -> Wrapped:
    return _wrapped(Fraction(*quantity_ratio(text)))


def semver(text: str) -> Wrapped:
    match = _SEMVER.fullmatch(text)
    if not match:
        raise ValueError(f"{text!r} is not a semantic version")
    return {"semver": match[1]}


def _wrapped(amount: Fraction) -> Wrapped:
    return {"quantity": str(amount)}


def _amount(value: Wrapped | int) -> Fraction:
    if isinstance(value, dict) and "quantity" not in value:
        raise ValueError("it is not a quantity")
    return Fraction(value["quantity"] if isinstance(value, dict) else value)


def _precedence(value: Wrapped) -> tuple[Any, ...]:
    match = _SEMVER.fullmatch(str(value.get("semver")))
    if not match:
        raise ValueError("it is not a semantic version")
    words = match[5].split(".") if match[5] else []
    pre_release = [(0, int(word), "") if word.isdecimal() else (1, 0, word) for word in words]
    return int(match[2]), int(match[3]), int(match[4]), not pre_release, pre_release


def _compare(one: Wrapped, other: Wrapped) -> int:
    key: Callable[[Wrapped], Any] = _precedence if "semver" in one else _amount
    return int(key(one) > key(other)) - int(key(one) < key(other))


def _integer(value: Wrapped) -> int:
    if (amount := _amount(value)).denominator != 1 or abs(amount) >= 2**63:
        raise ValueError("the quantity is not an integer")
    return int(amount)


def _works(function: Callable[[Any], Any]) -> Callable[[Any], bool]:
    def works(value: Any) -> bool:
        try:
            function(value)
        except ValueError:
            return False
        return True

    return works


def _contains(whole: list[Any], part: list[Any]) -> bool:
    return all(each in whole for each in part)


FUNCTIONS = (
    Function("quantity", "STRING DYN", quantity),
    Function("isQuantity", "STRING BOOL", _works(quantity)),
    Function(".sign", "MAP INT", lambda value: _compare(value, quantity(0))),
    Function(".isInteger", "MAP BOOL", _works(_integer)),
    Function(".asInteger", "MAP INT", _integer),
    Function(".asApproximateFloat", "MAP DOUBLE", lambda value: float(_amount(value))),
    *(Function(".add", f"MAP {each} DYN", lambda a, b: _wrapped(_amount(a) + _amount(b))) for each in ("MAP", "INT")),
    *(Function(".sub", f"MAP {each} DYN", lambda a, b: _wrapped(_amount(a) - _amount(b))) for each in ("MAP", "INT")),
    Function("semver", "STRING DYN", semver),
    Function("isSemver", "STRING BOOL", _works(semver)),
    Function(".major", "MAP INT", lambda value: _precedence(value)[0]),
    Function(".minor", "MAP INT", lambda value: _precedence(value)[1]),
    Function(".patch", "MAP INT", lambda value: _precedence(value)[2]),
    Function(".compareTo", "MAP MAP INT", _compare),
    Function(".isGreaterThan", "MAP MAP BOOL", lambda a, b: _compare(a, b) > 0),
    Function(".isLessThan", "MAP MAP BOOL", lambda a, b: _compare(a, b) < 0),
    Function("sets.contains", "LIST LIST BOOL", _contains),
    Function("sets.equivalent", "LIST LIST BOOL", lambda a, b: _contains(a, b) and _contains(b, a)),
    Function("sets.intersects", "LIST LIST BOOL", lambda a, b: any(each in a for each in b)),
    Function(".sum", "LIST DYN", sum),
    Function(".min", "LIST DYN", min),
    Function(".max", "LIST DYN", max),
)
