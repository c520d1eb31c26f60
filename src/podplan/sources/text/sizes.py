"""Works out a node's allocatable from the percentages that kubectl prints beside its pods' requests."""

from collections.abc import Iterable
from typing import NamedTuple

from podplan.objects.quantity import LARGEST
from podplan.sources.text.facts import Share

# From the roundest down: powers of two, then for CPU the fractions that people write.
_CPU_STEPS = (*(1000 * 2**power for power in range(10, -1, -1)), 500, 100, 50, 10, 1)
_BYTE_STEPS = tuple(2**power for power in range(50, -1, -1))


class Estimate(NamedTuple):
    roundest: int
    least: int
    most: int


def estimate(resource: str, shares: Iterable[Share]) -> Estimate | None:
    """Estimate one resource. Return None if the percentages set no upper bound, or if no size gives them all."""
    own = {share for share in shares if share.resource == resource and share.amount}
    bounding = [share for share in own if share.percent]
    if not bounding:
        return None
    least = max(100 * share.amount // (share.percent + 1) for share in own)
    most = min(LARGEST, *(100 * share.amount // share.percent for share in bounding))
    for step in _CPU_STEPS if resource == "cpu" else _BYTE_STEPS:
        size = most // step * step
        # kubectl divides in floating point and rounds down, so the ends of the range are tried and not trusted.
        for candidate in (size, size - step):
            if candidate > 0 and all(int(share.amount / candidate * 100) == share.percent for share in own):
                return Estimate(candidate, least, most)
    return None
