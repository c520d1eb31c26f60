"""Resource quantities: CPU counts in millicores, everything else in whole units, both rounded up."""

import re
from functools import lru_cache

from podplan.objects.meta import Quantity, Resources

Amounts = dict[str, int]

MIB = 2**20
GIB = 2**30
# Scores multiply amounts by 100 in 64 bits; this leaves room for that and is still 64 PiB.
LARGEST = 2**56

_FORM = re.compile(r"([+-]?)([0-9]{0,40})(?:\.([0-9]{0,40}))?(?:[eE]([+-]?[0-9]{1,3})|([KMGTPE]i|[numkMGTPE])?)")
_DECIMAL = {"n": -9, "u": -6, "m": -3, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_BINARY = {"Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "Ti": 2**40, "Pi": 2**50, "Ei": 2**60}


@lru_cache(maxsize=16384, typed=True)
def parse_quantity(quantity: Quantity, milli: bool = False) -> int:
    """Raises ValueError with a sentence fit for the user."""
    over, under = quantity_ratio(quantity)
    size = -(-abs(over) * (1000 if milli else 1) // under)
    return min(size, LARGEST) * (-1 if over < 0 else 1)


def quantity_ratio(quantity: Quantity) -> tuple[int, int]:
    """Return the exact value as a numerator and a denominator. Raises ValueError."""
    match = _FORM.fullmatch(str(quantity).strip())
    if not match or not (match[2] or match[3]):
        raise ValueError(f"{quantity!r} is not a quantity; write it like 500m, 2 or 512Mi")
    sign, whole, fraction, exponent, suffix = match.groups("")
    power = int(exponent or 0) + _DECIMAL.get(suffix, 0) - len(fraction)
    return int(sign + whole + fraction) * _BINARY.get(suffix, 1) * 10 ** max(power, 0), 10 ** max(-power, 0)


def canonical_quantity(quantity: Quantity) -> str:
    """Spell it as the API server does: `500m` for 0.5, `1Gi` for 1024Mi. Raises ValueError."""
    over, under = quantity_ratio(quantity)
    nanos = -(-over * 10**9 // under)
    binary = {suffix: size * 10**9 for suffix, size in _BINARY.items()} if str(quantity).endswith("i") else {}
    decimal = {suffix: 10 ** (power + 9) for suffix, power in (_DECIMAL | {"": 0}).items()}
    fitting = [(suffix in binary, size, suffix) for suffix, size in (decimal | binary).items() if nanos % size == 0]
    _, size, suffix = max(fitting)
    return f"{nanos // size}{suffix}" if nanos else "0"


def amount(resource: str, quantity: Quantity) -> int:
    return parse_quantity(quantity, resource == "cpu")


def amounts(resources: Resources) -> Amounts:
    return {name: parse_quantity(quantity, name == "cpu") for name, quantity in resources.items()}


def format_amount(resource: str, value: int) -> str:
    """The exact amount as a quantity, in the largest unit that divides it."""
    if resource == "cpu":
        return f"{value}m" if value % 1000 else str(value // 1000)
    if is_bytes(resource) and value:
        for suffix, size in reversed(_BINARY.items()):
            if value % size == 0:
                return f"{value // size}{suffix}"
    return str(value)


def is_bytes(resource: str) -> bool:
    return resource.endswith(("memory", "storage")) or resource.startswith("hugepages-")


def as_quantities(values: Amounts) -> Resources:
    return {resource: format_amount(resource, value) for resource, value in values.items()}
