"""A NodeClaim in the making: requirements that narrow, and a list of instance types that shrinks, with each pod.

Upstream: controllers/provisioning/scheduling/nodeclaim.go.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from podplan.cluster.arrays import Ints, Mask
from podplan.cluster.live_pod import LivePod
from podplan.karpenter.pools import Pool
from podplan.karpenter.requirements import Requirements
from podplan.objects.quantity import Amounts


@dataclass(eq=False)
class Claim:
    # Its place among the claims of its plan.
    number: int
    pool: Pool
    requirements: Requirements
    # Over the rows of the pool's table.
    types: Mask
    min_values: Mapping[str, int]
    requests: Amounts = field(default_factory=dict)
    pods: list[LivePod] = field(default_factory=list)

    def cheapest_first(self) -> Ints:
        return self.pool.table.cheapest_first(self.types, self.requirements)

    def meets_min_values(self) -> bool:
        return not self.pool.too_few_values(self.types, self.min_values)

    @property
    def lowest_price(self) -> float:
        return float(self.pool.table.lowest_prices(self.requirements)[self.types].min())
