"""A small algebra of sets: the values that each label may take, and how two such demands meet.

Upstream: scheduling/requirement.go and requirements.go.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple, Protocol
from weakref import WeakValueDictionary

from msgspec import Struct

from podplan.objects import labels
from podplan.objects.phrases import listed
from podplan.objects.real_node import CSI_ZONE_LABELS

# Older and vendors' spellings, which Karpenter reads as the usual label.
ALIASES = {
    labels.BETA_ZONE: labels.ZONE,
    labels.BETA_REGION: labels.REGION,
    "beta.kubernetes.io/arch": labels.ARCH,
    "beta.kubernetes.io/os": labels.OS,
    "beta.kubernetes.io/instance-type": labels.INSTANCE_TYPE,
    "topology.ebs.csi.eks.amazonaws.com/zone": labels.ZONE,
    CSI_ZONE_LABELS["aws"]: labels.ZONE,
    CSI_ZONE_LABELS["azure"]: labels.ZONE,
}


class Expression(Protocol):
    @property
    def key(self) -> str: ...
    @property
    def operator(self) -> str: ...
    @property
    def values(self) -> tuple[str, ...]: ...


class Values(Struct, frozen=True, cache_hash=True):
    """The listed values, or with `complement` all others within the bounds. None at all means "no such label"."""

    names: frozenset[str] = frozenset()
    complement: bool = False
    least: int | None = None
    most: int | None = None

    @classmethod
    def of(cls, *names: str) -> Values:
        return cls(frozenset(names))

    @classmethod
    def from_expression(cls, expression: Expression) -> Values:
        operator = expression.operator
        if operator in ("In", "NotIn"):
            return cls(frozenset(expression.values), complement=operator == "NotIn")
        bound = _integer("".join(expression.values[:1]))
        if operator == "Exists":
            return ANY
        if operator == "DoesNotExist" or bound is None:
            return ABSENT
        if operator in ("Gt", "Gte"):
            return cls(complement=True, least=bound + (operator == "Gt"))
        return cls(complement=True, most=bound - (operator == "Lt"))

    @property
    def is_empty(self) -> bool:
        return not self.complement and not self.names

    @property
    def allows_absence(self) -> bool:
        """True of NotIn and DoesNotExist."""
        return self.complement == bool(self.names)

    @property
    def listed(self) -> frozenset[str]:
        """The values that it allows, if they can be listed."""
        return frozenset() if self.complement else self.names

    def __contains__(self, value: str) -> bool:
        if (value in self.names) == self.complement:
            return False
        if self.least is None and self.most is None:
            return True
        number = _integer(value)
        if number is None:
            return False
        return (self.least is None or number >= self.least) and (self.most is None or number <= self.most)

    def __and__(self, other: Values) -> Values:
        if not self.complement:
            return Values(frozenset(filter(other.__contains__, self.names)))
        if not other.complement:
            return other & self
        least = max((each for each in (self.least, other.least) if each is not None), default=None)
        most = min((each for each in (self.most, other.most) if each is not None), default=None)
        if least is not None and most is not None and least > most:
            return ABSENT
        return Values(self.names | other.names, True, least, most)

    def meets(self, other: Values) -> bool:
        return (self.allows_absence and other.allows_absence) or not (self & other).is_empty

    def __str__(self) -> str:
        if not self.complement:
            return listed(sorted(self.names), 4, "or") or "absent"
        parts = [f"not {listed(sorted(self.names), 4, 'or')}"] if self.names else []
        parts += [f"at least {self.least}"] if self.least is not None else []
        parts += [f"at most {self.most}"] if self.most is not None else []
        return listed(parts) or "any value"


ANY, ABSENT = Values(complement=True), Values()


class Conflict(NamedTuple):
    key: str
    wanted: Values
    # None if the label is not defined.
    offered: Values | None


class Requirements:
    """Values by label. Equal ones are one object, so they make cheap cache keys. Build them with `requiring`."""

    def __init__(self, by_key: dict[str, Values]) -> None:
        self.by_key: Mapping[str, Values] = by_key

    def __getitem__(self, key: str) -> Values:
        return self.by_key.get(key, ANY)

    def __and__(self, other: Requirements) -> Requirements:
        return _intersection(self, other)

    def narrowed(self, key: str, values: Values) -> Requirements:
        return _narrowed(self, key, values)

    def conflict(self, wanted: Requirements, well_known: frozenset[str] = frozenset()) -> Conflict | None:
        """Return why a node with these requirements cannot be as wanted. A well-known label need not be defined."""
        return _conflict(self, wanted, well_known)


_interned: WeakValueDictionary[tuple[tuple[str, Values], ...], Requirements] = WeakValueDictionary()


def requiring(demands: Iterable[tuple[str, Values]]) -> Requirements:
    by_key: dict[str, Values] = {}
    for written, values in demands:
        key = ALIASES.get(written, written)
        by_key[key] = by_key[key] & values if key in by_key else values
    ordered = tuple(sorted(by_key.items()))
    return _interned.setdefault(ordered, Requirements(dict(ordered)))


def from_expressions(expressions: Iterable[Expression]) -> Requirements:
    return requiring((each.key, Values.from_expression(each)) for each in expressions)


def of_labels(own: Mapping[str, str]) -> Requirements:
    """Where a node has both spellings of a label, the usual one counts."""
    return requiring((key, Values.of(value)) for key, value in own.items() if ALIASES.get(key) not in own)


UNCONSTRAINED = requiring(())


@lru_cache(maxsize=16384)
def _intersection(one: Requirements, other: Requirements) -> Requirements:
    return requiring([*one.by_key.items(), *other.by_key.items()])


@lru_cache(maxsize=16384)
def _narrowed(requirements: Requirements, key: str, values: Values) -> Requirements:
    return requiring([*requirements.by_key.items(), (key, values)])


@lru_cache(maxsize=16384)
def _conflict(offer: Requirements, demand: Requirements, well_known: frozenset[str]) -> Conflict | None:
    for key, wanted in demand.by_key.items():
        offered = offer.by_key.get(key)
        if not (offered.meets(wanted) if offered is not None else key in well_known or wanted.allows_absence):
            return Conflict(key, wanted, offered)
    return None


def _integer(text: str) -> int | None:
    return int(text) if text.isascii() and text.removeprefix("-").isdigit() and len(text) < 20 else None
