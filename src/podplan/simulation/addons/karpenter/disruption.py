"""The disruption loop and its queue: plan, check again, taint, wait for the replacements, and drain. Also expiry.

Upstream: controllers/disruption/controller.go and queue.go, and controllers/nodeclaim/expiration.
"""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from podplan.cluster.choices import Choices
from podplan.karpenter.disruption.evidence import Command
from podplan.karpenter.disruption.planner import Planner, Scope
from podplan.karpenter.disruption.residents import DISRUPTED_TAINT
from podplan.karpenter.disruption.shortcuts import Shortcuts
from podplan.objects.node import with_taints
from podplan.objects.policies import PodDisruptionBudget
from podplan.simulation.addons.addon import RunOptions
from podplan.simulation.addons.karpenter.fleet import Fleet
from podplan.simulation.addons.karpenter.termination import Termination
from podplan.simulation.clock import Lane
from podplan.simulation.engine.provisioner import Disruption
from podplan.simulation.world import World

_PERIOD, _VALIDATION_DELAY = 10.0, 15.0
# Passes fall just after round times, so that they see what happened then instead of racing with it.
_PHASE = 0.1
# A run without a time limit waits this long for a timer or for a budget's window.
_LONGEST_WAIT = 6 * 86400.0
# With more nodes than this, consolidation ends when a round over them all saves less than this share of the cost.
_MANY_NODES, _LEAST_GAIN = 50, 0.005
# The same consolidation, this often without any saving, would go on for ever.
_MOST_REPEATS, _MOST_IN_A_CYCLE = 3, 2


class DisruptionLoop:
    def __init__(self, world: World, fleet: Fleet, options: RunOptions, provision: Callable[[], None]) -> None:
        """`provision` asks for a round, for the pods of a node that has begun to leave."""
        self._world = world
        self._fleet = fleet
        self._provision = provision
        self._open_ended = options.open_ended
        self.horizon = world.clock.now + (_LONGEST_WAIT if options.until is None else options.until)
        self.work = 0
        # The pools that consolidate in this run, and the nodes that are replaced if they have drifted.
        self.pools: dict[str, None] = {}
        self.drifting: dict[str, None] = {}
        self.history: list[Disruption] = []
        self.terminations: dict[str, Termination] = {}
        # By pool, the workloads that it moves again and again, and how often it has.
        self.churn: dict[str, tuple[tuple[str, ...], int]] = {}
        # The nodes that wait for their replacements.
        self._queue: list[Disruption] = []
        self._unconfirmed: Command | None = None
        self._due = math.inf
        self._last_pass = world.clock.now + _PHASE - _PERIOD
        # The planner of the last pass, for as long as nothing has changed since.
        self._idle: Planner | None = None
        self._shortcuts = Shortcuts()
        self._cost_before_round = math.inf
        self._costs: dict[Hashable, float] = {}
        self._repeats: Counter[Hashable] = Counter()

    @property
    def is_active(self) -> bool:
        return bool(self.pools or self.drifting)

    def stir(self) -> None:
        self._idle = None
        if (self.pools or self.drifting) and not self._unconfirmed:
            ticks = max(1, math.ceil(round((self._world.clock.now - self._last_pass) / _PERIOD, 5)))
            self._pass_at(self._last_pass + ticks * _PERIOD)

    def forget_repeats(self) -> None:
        self._fleet.churning.clear()
        self._costs.clear()
        self._repeats.clear()

    def final_planner(self) -> Planner:
        """Return a planner for the end of the run, which leaves nothing to chance."""
        planner = self._idle or self._planner()
        planner.choices = Choices()
        return planner

    def expire_at(self, time: float, name: str) -> None:
        if time <= self.horizon and self._fleet.settings.running:
            self._world.clock.after(time - self._world.clock.now, Lane.CLIENT, self._expire, name)

    def resume_deletion(self, name: str, deadline: float) -> None:
        self._take(Disruption("Deleted", (name,)))
        self._terminate(name, deadline)

    def replacements_changed(self) -> None:
        """Drain the nodes whose replacements are all there, and put back those of which one will never come."""
        nodes = self._fleet.nodes
        for each in list(self._queue):
            if not all(name in nodes for name in each.replacements):
                self._queue.remove(each)
                self.history.remove(each)
                self._mark([name for name in each.nodes if name not in self.terminations], leaving=False)
            elif all(nodes[name].initialised for name in each.replacements):
                self._queue.remove(each)
                for name in each.nodes:
                    self._terminate(name)

    def node_went(self, name: str) -> None:
        self.drifting.pop(name, None)
        if termination := self.terminations.pop(name, None):
            termination.end()

    def _planner(self) -> Planner:
        world, fleet = self._world, self._fleet
        world.kinds_read.add(PodDisruptionBudget)
        pools = [name for name in self.pools if not (self._open_ended and name in self.churn)]
        scope = Scope(pools, self.drifting, self._shortcuts)
        return Planner(fleet.snapshot(), scope, fleet.residents, world.evictions.allowance, world.choices)

    def _pass_at(self, time: float) -> None:
        clock = self._world.clock
        if time < self._due and time <= self.horizon and self._fleet.settings.running:
            if self._due < math.inf:
                clock.cancel(self._pass)
            self._due = time
            clock.after(time - clock.now, Lane.CLIENT, self._pass)

    def _pass(self, _: None) -> None:
        clock = self._world.clock
        self._due, self._last_pass = math.inf, clock.now
        shortcuts = self._shortcuts
        busy = bool(self._queue) or not all(each.is_held for each in self.terminations.values())
        if busy and shortcuts.resting and not self.drifting:
            return
        shortcuts.begin_pass(busy=busy)
        planner = self._planner()
        command = planner.next_command()
        if command is None and shortcuts.taken and not busy and self._is_worth_another_round():
            # The others have had their turn.
            shortcuts.forget()
            self.work += planner.work
            planner = self._planner()
            command = planner.next_command()
        self.work += 5 + len(self._fleet.nodes) // 10 + planner.work
        if command is None:
            self._idle = planner
            self._pass_at(planner.next_change + _PHASE)
        elif command.reason == "Drifted":
            self._carry_out(command)
        else:
            self._unconfirmed = command
            clock.after(_VALIDATION_DELAY, Lane.CLIENT, self._confirm)

    def _is_worth_another_round(self) -> bool:
        """On a large cluster some tie falls luckily in nearly every round, and lets one more node go."""
        cost, before = self._fleet.hourly_cost(), self._cost_before_round
        if len(self._fleet.nodes) > _MANY_NODES and before * (1 - _LEAST_GAIN) < cost <= before:
            rounds = f"a round over all nodes saves under {_LEAST_GAIN:.1%}"
            self._world.note_assumption(f"Consolidation has settled once {rounds}; Karpenter may still find more.")
            return False
        self._cost_before_round = cost
        return True

    def _confirm(self, _: None) -> None:
        assert self._unconfirmed is not None
        planner = self._planner()
        command, self._unconfirmed = planner.confirmed(self._unconfirmed), None
        self.work += 5 + planner.work
        self._last_pass = self._world.clock.now
        if command:
            self._carry_out(command)
        else:
            self.stir()

    def _carry_out(self, command: Command) -> None:
        fleet = self._fleet
        if command.reason != "Drifted":
            self._watch_for_churn(command)
        disruption = Disruption(command.reason, tuple(command.nodes))
        self._take(disruption)
        self.history[-1] = disruption = disruption._replace(replacements=tuple(fleet.launch(command.replacements)))
        fleet.nominate(command.destinations)
        self._shortcuts.succeeded()
        self._queue.append(disruption)
        self.replacements_changed()
        self._pass_at(self._world.clock.now + _PHASE)

    def _watch_for_churn(self, command: Command) -> None:
        """Every sound consolidation lowers the cost, so one that comes again at no lower cost has been undone."""
        fleet = self._fleet
        cost = fleet.hourly_cost()
        for name in command.nodes if len(command.nodes) <= _MOST_IN_A_CYCLE else ():
            if workloads := tuple(sorted(fleet.launched_for.get(name, ()))):
                pool = fleet.nodes[name].pool
                key = (pool, workloads)
                self._repeats[key] += cost >= self._costs.get(key, math.inf)
                self._costs[key] = cost
                if self._repeats[key] >= _MOST_REPEATS:
                    self.churn[pool] = (workloads, self._repeats[key] + 1)
                    fleet.churning.update(workloads if self._open_ended else ())

    def _expire(self, name: str) -> None:
        """Neither budgets nor pods hold it back, and nothing waits for a replacement."""
        if name in self._fleet.nodes and name in self._world.state.nodes.row_of and name not in self.terminations:
            self._take(Disruption("Expired", (name,)))
            self._terminate(name)

    def _take(self, disruption: Disruption) -> None:
        self.history.append(disruption)
        for name in disruption.nodes:
            pods = len(self._fleet.residents(name).movable)
            self._world.record("Disrupting", f"Node/{name}", name, reason=disruption.reason, pods=pods)
        self._mark(disruption.nodes, leaving=True)
        self._provision()

    def _mark(self, names: Sequence[str], *, leaving: bool) -> None:
        nodes = self._world.state.nodes
        present = [nodes[name] for name in names if name in nodes.row_of]
        for node in present:
            self._fleet.update(node.name, leaving=leaving)
        added, removed = ([DISRUPTED_TAINT], []) if leaving else ([], [DISRUPTED_TAINT])
        self._world.update_nodes([with_taints(node, added, removed) for node in present])

    def _terminate(self, name: str, deadline: float | None = None) -> None:
        world, node = self._world, self._fleet.nodes.get(name)
        if node and name not in self.terminations:
            if deadline is None:
                deadline = math.inf if node.grace is None else world.clock.now + node.grace
            self.terminations[name] = Termination(name, deadline, self.horizon, self._fleet.settings.release, world)
