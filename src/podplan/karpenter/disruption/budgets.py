"""How many nodes of a pool may be disrupted at once, by its budgets and their schedules.

Upstream: apis/v1/nodepool.go, and BuildDisruptionBudgetMapping in controllers/disruption/helpers.go.
"""

import math
from collections import Counter
from datetime import UTC, datetime
from typing import Literal

from podplan.karpenter.snapshot import Snapshot
from podplan.objects.karpenter import NodePool, PoolBudget
from podplan.objects.times import CRON_MACROS, parse_duration
from podplan.objects.workloads import scaled

Reason = Literal["Empty", "Drifted", "Underutilized"]

# A window that stays open this long is taken to stay open for ever.
_LONGEST_WINDOW = 7 * 86400.0


def occupancy(snapshot: Snapshot) -> tuple[Counter[str], Counter[str]]:
    """Count, by pool, the initialised nodes, and those of them that use a budget up: leaving, or not Ready."""
    nodes = snapshot.live.nodes
    unready = nodes.memo.once("unready", lambda: {node.name for node in nodes.objects if not node.ready})
    counted = [each for each in snapshot.managed.values() if each.expected is None]
    return Counter(each.pool for each in counted), Counter(e.pool for e in counted if e.leaving or e.name in unready)


def allowances(snapshot: Snapshot, reason: Reason, sizes: Counter[str], used: Counter[str]) -> Counter[str]:
    """Return, by pool, how many more nodes may go."""
    allowed: Counter[str] = Counter()
    for name, size in sizes.items():
        budgets = active_budgets(snapshot.setup.pools[name].written, reason, snapshot.now)
        allowed[name] = max(0, min((nodes_allowed(each, size) for each in budgets), default=size) - used[name])
    return allowed


def active_budgets(pool: NodePool, reason: Reason, now: float) -> list[PoolBudget]:
    applying = (each for each in pool.spec.disruption.budgets if not each.reasons or reason in each.reasons)
    return [each for each in applying if active_until(each, now) > now]


def nodes_allowed(budget: PoolBudget, size: int) -> int:
    return scaled(budget.nodes if budget.nodes.endswith("%") else int(budget.nodes), size, round_up=True)


def active_until(budget: PoolBudget, now: float) -> float:
    """Return when the budget stops being active, which is `now` for one that is not."""
    if not (budget.schedule and budget.duration):
        return math.inf
    from cronsim import CronSim

    length, end = parse_duration(budget.duration), now
    for opening in CronSim(
        CRON_MACROS.get(budget.schedule, budget.schedule), datetime.fromtimestamp(now - length, UTC)
    ):
        if opening.timestamp() > end:
            break
        end = opening.timestamp() + length
        if end > now + _LONGEST_WINDOW:
            return math.inf
    return end
