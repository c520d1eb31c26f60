"""Whether a replacement is cheap enough to be worth it. Each rule narrows the claim, or says why nothing is left.

Upstream: controllers/disruption/consolidation.go, multinodeconsolidation.go and balanced.go.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from podplan.cluster.arrays import Mask
from podplan.karpenter.disruption.evidence import Candidate, Command, Why
from podplan.karpenter.requirements import Values
from podplan.karpenter.scheduling.claim import Claim
from podplan.karpenter.settings import SPOT_TO_SPOT, Settings
from podplan.objects.karpenter import CAPACITY_TYPE, ON_DEMAND, SPOT

# With fewer cheaper types than this, one spot node would be swapped for another that is sooner interrupted.
LEAST_SPOT_TYPES = 15
# Under the Balanced policy, the share of the price that is saved must be at least this much of the share disturbed.
_LEAST_SAVING = 0.5


class PoolTotals(NamedTuple):
    price: float
    cost: float


def keep_cheaper(claim: Claim, candidates: Sequence[Candidate], settings: Settings) -> Why | None:
    allowed = claim.requirements[CAPACITY_TYPE]
    spot_to_spot = SPOT in allowed and all(each.node.offering[2] == SPOT for each in candidates)
    if spot_to_spot and not settings.has_gate(SPOT_TO_SPOT):
        return Why.SPOT_TO_SPOT_OFF
    if spot_to_spot:
        _only_spot(claim)
    if why := _keep_below(sum(each.price for each in candidates), claim):
        return why
    if SPOT in allowed and ON_DEMAND in allowed and (claim.types & _spot_types(claim)).any():
        # The saving counts on a spot price, so the launch must not fall back to on-demand.
        _only_spot(claim)
    if len(candidates) > 1:
        return _keep_below_own_types(claim, candidates)
    return _keep_few_spot_types(claim) if spot_to_spot else None


def is_balanced(command: Command, totals: Mapping[str, PoolTotals]) -> bool:
    """Whether each pool under the Balanced policy saves enough. `totals` has those pools."""
    price = sum(each.price for each in command.candidates)
    for name, total in totals.items():
        if own := [each for each in command.candidates if each.pool.name == name]:
            saved = command.saving * sum(each.price for each in own) / price / total.price if price else 0.0
            if saved <= 0 or saved < _LEAST_SAVING * sum(each.residents.cost for each in own) / total.cost:
                return False
    return True


def _keep_below(price: float, claim: Claim) -> Why | None:
    claim.types = claim.types & (claim.pool.table.highest_prices(claim.requirements) < price)
    if not claim.types.any():
        return Why.NO_CHEAPER_NODE
    return None if claim.meets_min_values() else Why.MIN_VALUES


def _keep_below_own_types(claim: Claim, candidates: Sequence[Candidate]) -> Why | None:
    """To replace several nodes by one of their own type is no better than to delete the others."""
    row_of = claim.pool.table.row_of
    rows = ((row_of.get(each.node.offering[0]), each.price) for each in candidates)
    prices = [price for row, price in rows if row is not None and claim.types[row]]
    return _keep_below(min(prices), claim) if prices else None


def _keep_few_spot_types(claim: Claim) -> Why | None:
    """Keep only the cheapest, or the type that comes might be replaced again at once."""
    rows = claim.cheapest_first()
    if len(rows) < LEAST_SPOT_TYPES:
        return Why.TOO_FEW_SPOT_TYPES
    for count in range(LEAST_SPOT_TYPES, len(rows) + 1):
        claim.types = claim.pool.table.only(rows[:count])
        if claim.meets_min_values():
            break
    return None


def _spot_types(claim: Claim) -> Mask:
    return claim.pool.table.matching(claim.requirements.narrowed(CAPACITY_TYPE, Values.of(SPOT)))


def _only_spot(claim: Claim) -> None:
    claim.types = claim.types & _spot_types(claim)
    claim.requirements = claim.requirements.narrowed(CAPACITY_TYPE, Values.of(SPOT))
