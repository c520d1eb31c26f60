"""One pass of the disruption loop: emptiness, drift, then consolidation of several nodes and of one.

Upstream: controllers/disruption/controller.go, and the file of each method beside it.
"""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from itertools import chain, groupby, zip_longest
from typing import NamedTuple

from podplan.cluster.choices import Choices
from podplan.cluster.live_pod import LivePod
from podplan.karpenter.disruption.budgets import Reason, active_budgets, active_until, allowances, occupancy
from podplan.karpenter.disruption.evidence import Candidate, Command, Stay, Why
from podplan.karpenter.disruption.pricing import PoolTotals, is_balanced, keep_cheaper
from podplan.karpenter.disruption.residents import Residents
from podplan.karpenter.disruption.shortcuts import Shortcuts
from podplan.karpenter.nodes import ManagedNode
from podplan.karpenter.scheduling.solver import solve
from podplan.karpenter.snapshot import Snapshot
from podplan.objects.karpenter import DO_NOT_DISRUPT
from podplan.objects.policies import PodDisruptionBudget

_MOST_AT_ONCE = 100
# The attempt at several nodes, beside those at one node that go by its name.
_SEVERAL = ("several nodes",)


class Scope(NamedTuple):
    """What may be disrupted in a run."""

    # The pools that consolidate.
    pools: Collection[str]
    # The nodes that are replaced if they have drifted.
    drifting: Collection[str]
    shortcuts: Shortcuts


class Planner:
    """It is good for one snapshot."""

    def __init__(
        self,
        snapshot: Snapshot,
        scope: Scope,
        residents: Callable[[str], Residents],
        evictions_allowed: Callable[[PodDisruptionBudget], int],
        choices: Choices,
    ) -> None:
        self.snapshot = snapshot
        self._release = snapshot.setup.release
        self._scope = scope
        self.residents = residents
        self._evictions_allowed = evictions_allowed
        self.choices = choices
        self._spent: dict[str, bool] = {}
        self._allowed: dict[Reason, Counter[str]] = {}
        # By node, why it was tried alone in vain.
        self._in_vain: dict[str, Stay] = {}
        # The first time at which something that holds a node ends by itself.
        self.next_change = math.inf
        # How many pods it has planned a place for.
        self.work = 0

    def next_command(self) -> Command | None:
        first_two = (self._emptiness, self._drift) if self._release.emptiness_first else (self._drift, self._emptiness)
        return next(filter(None, (method() for method in (*first_two, self._multi_node, self._single_node))), None)

    def confirmed(self, command: Command) -> Command | None:
        """Return what is left of a command that was planned a moment ago. Upstream: validation.go."""
        nodes = filter(None, map(self.snapshot.managed.get, command.nodes))
        wanted = [each for each in self._candidates(nodes) if each.residents.is_empty == (command.reason == "Empty")]
        candidates = self._within_budgets(wanted, command.reason)
        if command.reason == "Empty":
            return Command("Empty", candidates) if candidates else None
        again = self._moving(candidates, command.reason) if len(candidates) == len(command.nodes) else None
        if not isinstance(again, Command) or len(again.replacements) != len(command.replacements):
            return None
        pairs = zip(command.replacements, again.replacements, strict=True)
        return command if all(old.pool is new.pool and new.types[old.types].all() for old, new in pairs) else None

    def why_it_stays(self, node: ManagedNode) -> list[Stay]:
        candidate = self._candidate(node)
        if node.leaving or not node.initialised:
            return [Stay(Why.DRAINING if node.leaving else Why.NOT_INITIALIZED), *self._held_by_pods(candidate)]
        is_empty, drifts = candidate.residents.is_empty, self._drifts(node)
        reason: Reason = "Drifted" if drifts else "Empty" if is_empty else "Underutilized"
        stays = [*self._held_by_node(node), *self._held_by_pods(candidate)]
        by_policy = self._held_by_policy(candidate)
        if not stays and (drifts or not by_policy):
            outcome = self._in_vain.get(node.name) or self._alone(candidate, reason)
            stays += [outcome] if isinstance(outcome, Stay) else []
        if not self._allowance(reason)[node.pool] and (drifts or candidate.pool.consolidate_after is not None):
            stays.append(Stay(Why.POOL_BUDGET))
        return [*stays, *by_policy] or [Stay(Why.NOT_YET)]

    def on(self, snapshot: Snapshot, choices: Choices) -> "Planner":
        """Return a planner like this one, for a what-if."""
        return Planner(snapshot, self._scope, self.residents, self._evictions_allowed, choices)

    def has_cheaper_type(self, node: ManagedNode) -> bool:
        """Whether the node's pods would run for less, if only prices counted."""
        command = self._moving([self._candidate(node)], "Underutilized")
        return isinstance(command, Command) and command.saving > 0

    def would_consolidate(self, node: ManagedNode) -> bool:
        return isinstance(self._consolidating([self._candidate(node)]), Command)

    def _emptiness(self) -> Command | None:
        empty = [each for each in self._consolidatable if each.residents.is_empty]
        chosen = self._within_budgets(self._ranked(self._affordable(empty, "Empty")), "Empty")
        return Command("Empty", chosen) if chosen else None

    def _drift(self) -> Command | None:
        drifted = [self._candidate(each) for each in self.snapshot.managed.values() if self._drifts(each)]
        # A grace period ends any wait for a pod, so with one no pod holds a drifted node.
        free = [each for each in drifted if not self._held_by_node(each.node)]
        free = [each for each in free if each.node.grace is not None or not self._held_by_pods(each)]
        affordable = self._affordable(free, "Drifted")
        return self._first(
            self._sorted(affordable, lambda c: (bool(c.residents.movable), c.node.drifted_since)), "Drifted"
        )

    def _multi_node(self) -> Command | None:
        """Search by halves for the longest prefix of the candidates that can go together."""
        candidates = self._within_budgets(self._in_use, "Underutilized")[: _MOST_AT_ONCE + 1]
        if self._scope.shortcuts.skips(_SEVERAL, len(self._in_use)):
            return None
        best, low, high = None, 2, len(candidates)
        while low <= high:
            middle = (low + high) // 2
            if isinstance(outcome := self._consolidating(candidates[:middle]), Command):
                best, low = outcome, middle + 1
            else:
                high = middle - 1
        if best is None and len(candidates) > 1:
            self._scope.shortcuts.failed(_SEVERAL)
        return best

    def _single_node(self) -> Command | None:
        by_pool: dict[str, list[Candidate]] = {}
        for each in self._in_use:
            by_pool.setdefault(each.pool.name, []).append(each)
        turns = zip_longest(*self.choices.shuffled(list(by_pool.values())))
        shortcuts = self._scope.shortcuts
        for each in filter(None, chain.from_iterable(turns)):
            if not shortcuts.skips(each.node.name, len(self._in_use)):
                if command := self._first([each], "Underutilized"):
                    return command
                shortcuts.failed(each.node.name)
        return None

    def _first(self, candidates: Iterable[Candidate], reason: Reason) -> Command | None:
        for each in candidates:
            outcome = self._alone(each, reason)
            if isinstance(outcome, Command):
                return outcome
            self._in_vain.setdefault(each.node.name, outcome)
        return None

    def _alone(self, candidate: Candidate, reason: Reason) -> Command | Stay:
        if reason == "Empty":
            return Command(reason, [candidate])
        return self._moving([candidate], reason) if reason == "Drifted" else self._consolidating([candidate])

    def _consolidating(self, candidates: list[Candidate]) -> Command | Stay:
        command = self._moving(candidates, "Underutilized", at_most_one_claim=len(candidates) > 1)
        if isinstance(command, Stay):
            return command
        if len(command.replacements) > 1:
            return Stay(Why.NEEDS_SEVERAL_NODES)
        for claim in command.replacements:
            if why := keep_cheaper(claim, candidates, self.snapshot.setup.settings):
                return Stay(why)
        return command if is_balanced(command, self._balanced_totals) else Stay(Why.SAVING_TOO_SMALL)

    def _moving(
        self, candidates: list[Candidate], reason: Reason, *, at_most_one_claim: bool = False
    ) -> Command | Stay:
        """Plan a place for the candidates' pods, beside all the others that need one."""
        snapshot, nodes = self.snapshot, [each.node for each in candidates]
        own = [pod for each in candidates for pod in each.residents.free_to_leave(snapshot.now, self._release)]
        pods = [*snapshot.pending, *own, *self._of_leaving_nodes]
        plan = solve(
            snapshot,
            pods,
            self.choices,
            nodes,
            consolidating=reason != "Drifted",
            stop_at=2 if at_most_one_claim else None,
        )
        self.work += 4 + len(pods)
        for pod in (*own, *self._of_leaving_nodes):
            if pod.id in plan.refused:
                return Stay(Why.NO_DESTINATION, pod, refusals=plan.refused[pod.id])
        for pod in own:
            if (meant := snapshot.managed.get(plan.nodes.get(pod.id, ""))) and not meant.initialised:
                return Stay(Why.NO_DESTINATION, pod)
        if any(snapshot.is_over_limit(claim.pool) for claim in plan.claims):
            return Stay(Why.POOL_OVER_LIMIT)
        return Command(reason, candidates, plan.claims, tuple(dict.fromkeys(plan.nodes.values())))

    @cached_property
    def _occupancy(self) -> tuple[Counter[str], Counter[str]]:
        return occupancy(self.snapshot)

    @cached_property
    def _of_leaving_nodes(self) -> list[LivePod]:
        return pods_of_leaving_nodes(self.snapshot, self.residents)

    @cached_property
    def _consolidatable(self) -> list[Candidate]:
        pools = [name for name in self._scope.pools if self._may_consolidate_in(name)]
        return self._candidates(each for each in self.snapshot.managed.values() if each.pool in pools)

    @cached_property
    def _in_use(self) -> list[Candidate]:
        in_use = [each for each in self._consolidatable if not each.residents.is_empty]
        return self._ranked(self._affordable(in_use, "Underutilized"))

    @cached_property
    def _balanced_totals(self) -> dict[str, PoolTotals]:
        totals = {}
        for name, pool in self.snapshot.setup.pools.items():
            if pool.written.spec.disruption.consolidation_policy == "Balanced":
                own = [self._candidate(each) for each in self.snapshot.managed.values() if each.pool == name]
                totals[name] = PoolTotals(sum(each.price for each in own), sum(each.residents.cost for each in own))
        return totals

    def _may_consolidate_in(self, name: str) -> bool:
        pool = self.snapshot.setup.pools.get(name)
        if pool is None or pool.consolidate_after is None:
            return False
        return self._has_budget(name, "Empty") or self._has_budget(name, "Underutilized")

    def _candidates(self, nodes: Iterable[ManagedNode]) -> list[Candidate]:
        candidates = (self._candidate(node) for node in nodes if not self._held_by_node(node))
        return [each for each in candidates if not (self._held_by_policy(each) or self._held_by_pods(each))]

    def _candidate(self, node: ManagedNode) -> Candidate:
        pool = self.snapshot.setup.pools[node.pool]
        return Candidate(node, pool, self.residents(node.name), pool.table.price_of(*node.offering) or 0.0)

    def _drifts(self, node: ManagedNode) -> bool:
        is_static = node.drift and self.snapshot.setup.pools[node.pool].written.spec.replicas is not None
        return bool(node.drift) and node.name in self._scope.drifting and not is_static

    def _held_by_node(self, node: ManagedNode) -> list[Stay]:
        if node.leaving or node.expected:
            return [Stay(Why.DRAINING if node.leaving else Why.NOT_INITIALIZED)]
        if self.snapshot.live.nodes[node.name].metadata.annotations.get(DO_NOT_DISRUPT) == "true":
            return [Stay(Why.OPTED_OUT)]
        return [self._until(node.nominated_until, Why.NOMINATED)] if node.nominated_until > self.snapshot.now else []

    def _held_by_policy(self, candidate: Candidate) -> list[Stay]:
        node, pool, residents, _ = candidate
        if pool.consolidate_after is None or pool.written.spec.replicas is not None:
            return [Stay(Why.CONSOLIDATION_OFF)]
        if not residents.is_empty and pool.written.spec.disruption.consolidation_policy == "WhenEmpty":
            return [Stay(Why.NOT_EMPTY)]
        if not residents.is_empty and node.offering[0] not in pool.table.row_of:
            return [Stay(Why.UNKNOWN_TYPE)]
        due = node.quiet_since + pool.consolidate_after
        return [self._until(due, Why.TOO_RECENT)] if due > self.snapshot.now else []

    def _held_by_pods(self, candidate: Candidate) -> list[Stay]:
        residents, now = candidate.residents, self.snapshot.now
        stays = [self._until(until, Why.NOT_SAFE_TO_EVICT, pod) for pod, until in residents.protected if until > now]
        for pod, budgets in residents.budgeted:
            if len(budgets) > 1 and self._release.several_budgets_block:
                stays.append(Stay(Why.SEVERAL_BUDGETS, pod, tuple(each.ref for each in budgets)))
            elif spent := [each.ref for each in budgets if self._holds(each, pod)]:
                stays.append(Stay(Why.BUDGET_SPENT, pod, tuple(spent)))
        return stays

    def _holds(self, budget: PodDisruptionBudget, pod: LivePod) -> bool:
        if not pod.ready and budget.spec.unhealthy_pod_eviction_policy == "AlwaysAllow":
            return False
        ref = budget.ref
        if ref not in self._spent:
            self._spent[ref] = not self._evictions_allowed(budget)
        return self._spent[ref]

    def _until(self, time: float, why: Why, pod: LivePod | None = None) -> Stay:
        self.next_change = min(self.next_change, time)
        return Stay(why, pod, until=time if time < math.inf else None)

    def _allowance(self, reason: Reason) -> Counter[str]:
        if reason not in self._allowed:
            self._allowed[reason] = allowances(self.snapshot, reason, *self._occupancy)
        return self._allowed[reason]

    def _has_budget(self, pool: str, reason: Reason) -> bool:
        if self._allowance(reason)[pool]:
            return True
        now = self.snapshot.now
        ends = (
            active_until(each, now) for each in active_budgets(self.snapshot.setup.pools[pool].written, reason, now)
        )
        self.next_change = min([self.next_change, *ends])
        return False

    def _affordable(self, candidates: list[Candidate], reason: Reason) -> list[Candidate]:
        pools = {name for name in {each.pool.name for each in candidates} if self._has_budget(name, reason)}
        return [each for each in candidates if each.pool.name in pools]

    def _within_budgets(self, candidates: Iterable[Candidate], reason: Reason) -> list[Candidate]:
        taken: Counter[str] = Counter()
        chosen = []
        for each in candidates:
            taken[each.pool.name] += 1
            if taken[each.pool.name] <= self._allowance(reason)[each.pool.name]:
                chosen.append(each)
        return chosen

    def _ranked(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        if self._release.orders_by_saving:
            return self._sorted(candidates, lambda each: (-each.price / each.residents.cost,))
        return self._sorted(candidates, lambda each: ((each.residents.cost - 1) * self._life_left(each.node),))

    def _life_left(self, node: ManagedNode) -> float:
        lifetime = node.expires - node.created
        return max(0.0, (node.expires - self.snapshot.now) / lifetime) if 0 < lifetime < math.inf else 1.0

    def _sorted(
        self, candidates: Sequence[Candidate], key: Callable[[Candidate], tuple[float, ...]]
    ) -> list[Candidate]:
        """Sort, and let chance order the ties."""
        ties = (list(tied) for _, tied in groupby(sorted(candidates, key=key), key))
        return [each for tied in ties for each in self.choices.shuffled(tied)]


def pods_of_leaving_nodes(snapshot: Snapshot, residents: Callable[[str], Residents]) -> list[LivePod]:
    leaving = (name for name, each in snapshot.managed.items() if each.leaving and name in snapshot.live.nodes.row_of)
    return [pod for name in leaving for pod in residents(name).free_to_leave(snapshot.now, snapshot.setup.release)]
