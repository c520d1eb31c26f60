"""Finds quantities that are valid, but hardly what was meant."""

import re

_PLAIN = re.compile(r"([0-9]{1,6}(?:\.[0-9]{1,6})?)([A-Za-z]{0,2})")
# No machine has this many cores, and many a container asks for this many millicores.
_TOO_MANY_CORES = 500


def odd_unit(resource: str, quantity: object, *, of_container: bool) -> str | None:
    match = _PLAIN.fullmatch(str(quantity)) if isinstance(quantity, str | int | float) else None
    if not match or not float(match[1]):
        return None
    number, unit = match.groups()
    if resource.endswith("cpu"):
        if unit in ("M", "Mi"):
            return f"{quantity} is over {number} million CPUs; did you mean {number}m?"
        if unit in ("G", "Gi"):
            return f"{quantity} is over {number} billion CPUs; did you mean {number}?"
        if of_container and not unit and float(number) >= _TOO_MANY_CORES:
            return f"{quantity} is {number} whole CPUs; did you mean {number}m?"
    elif resource.endswith(("memory", "storage")):
        if unit == "m":
            return f"{quantity} is {float(number) / 1000:g} bytes; did you mean {number}Mi?"
        if not unit and float(number) < 100_000:
            return f"{quantity} is {number} bytes; did you mean {number}{'Mi' if float(number) >= 32 else 'Gi'}?"
    return None
