"""Runs a rehearsal many times, searches for worse, and groups what it finds."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, get_args

from podplan.objects.caveats import Assumption, Unknown
from podplan.objects.errors import InputError
from podplan.objects.meta import Kinds
from podplan.simulation.engine.chance import Sampler, choices_for
from podplan.simulation.exploring.parallel import Workers, fan_out
from podplan.simulation.exploring.search import Search
from podplan.simulation.judging.outcome import GroupBy, Outcome
from podplan.simulation.rehearsal import Rehearsal
from podplan.simulation.symptoms import SEVERITY_RANK, Symptom
from podplan.simulation.world import World

MOST_DEFAULT_RUNS = 200
_MOST_DEFAULT_STATES = 2000
# The work that the default runs, and the default search, may take: about two seconds and one.
_SAMPLING_WORK, _SEARCH_WORK = 60_000, 20_000
# Once the verdict is settled, a search can only add findings.
_SEARCH_WORK_AFTER_FAILURE = 5_000
# Runs that together cost this little are all made.
ALWAYS_AFFORDED = 20_000
_WORLDS_KEPT = 8
# Where only a handful of runs can be afforded, this many that all fail for sure settle the verdict.
_FAILING_RUNS = 3
# Below this much work, starting processes costs more than it saves.
_WORTH_SHARING = 20_000

# Told what is being done, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]


class _StopRule(NamedTuple):
    """When sampling may stop early."""

    checkpoints: tuple[int, ...] = ()
    # Runs that end in different ways go on for at least this many, and this much work.
    least_varied_runs: int = 0
    least_varied_work: int = 0


_FOR_A_REHEARSAL, _FOR_A_TRIAL = _StopRule((20, 30, 50, 100), 30, 6_000), _StopRule((10,))


@dataclass(frozen=True)
class Effort:
    """None lets the size of the work decide."""

    runs: int | None = None
    search: int | None = None
    seed: int = 0
    replay: str | None = None
    group_by: GroupBy = "consequence"
    workers: Workers = 1
    # `runs` and `search` are only limits, as for one of many trials. It stops sooner if the outcomes have settled.
    up_to: bool = False
    # No error will be ignored or left out of the report. So one that shows in every run settles the verdict.
    every_error_counts: bool = False

    def __post_init__(self) -> None:
        if self.runs is not None and self.runs < 1:
            raise InputError("runs must be 1 or more")
        if self.group_by not in get_args(GroupBy):
            raise InputError("group_by must be consequence or placement")


@dataclass
class Group:
    """Runs that came to the same, shown by the worst of them."""

    outcome: Outcome
    runs: int


@dataclass
class ObservedSymptom:
    """A symptom in the worst form that any run showed."""

    symptom: Symptom
    token: str
    # In how many of the sampled runs; 0 if only the search found it.
    runs: int


@dataclass
class Exploration:
    rehearsal: Rehearsal
    group_by: GroupBy
    runs: int = 0
    searched: int = 0
    exhaustive: bool = False
    kinds_read: Kinds = field(default_factory=set)
    unknowns: dict[Unknown, None] = field(default_factory=dict)
    assumptions: dict[Assumption, None] = field(default_factory=dict)
    _groups: dict[Hashable, Group] = field(default_factory=dict)
    _observed: dict[Hashable, ObservedSymptom] = field(default_factory=dict)
    _examples: dict[Hashable, Outcome] = field(default_factory=dict)
    # The ends of the last few runs that were kept or asked for, by token.
    worlds: dict[str, World] = field(default_factory=dict)

    @property
    def groups(self) -> list[Group]:
        """The most frequent first."""
        return sorted(self._groups.values(), key=lambda group: -group.runs)

    @property
    def outcomes(self) -> list[Outcome]:
        """One run for each set of symptoms and unknowns, however the runs are grouped."""
        return list(self._examples.values())

    @property
    def worst(self) -> Outcome:
        return max((group.outcome for group in self.groups), key=lambda outcome: outcome.harm)

    @property
    def observed_symptoms(self) -> list[ObservedSymptom]:
        """The gravest first, then the most frequent."""
        return sorted(self._observed.values(), key=lambda each: (_gravity(each.symptom), each.runs), reverse=True)

    def world(self, token: str) -> World:
        """The end of a run, replayed unless it is among the last few asked for."""
        if token not in self.worlds:
            self.keep(token, self.rehearsal.replay(token))
        return self.worlds[token]

    def keep(self, token: str, world: World) -> None:
        self.worlds = dict([*self.worlds.items(), (token, world)][-_WORLDS_KEPT:])

    def is_surely_unsafe(self, effort: Effort) -> bool:
        """Whether some error that counts, and rests on no unknown, has shown in every run."""
        sure = (each for each in self._observed.values() if not each.symptom.doubtful)
        in_all = (each.symptom for each in sure if each.runs == self.runs)
        return effort.every_error_counts and any(each.severity == "error" for each in in_all)

    def forget_info(self) -> None:
        """Drop the symptoms that bear on no verdict, so that nobody looks for their causes."""
        self._observed = {key: each for key, each in self._observed.items() if each.symptom.severity != "info"}

    def has_seen_twice(self, others: Iterable[Outcome]) -> bool:
        """Whether each symptom, of its own runs and of these others, has shown in more than one of its own.

        The share of runs that bring a symptom which no other has is an estimate of the odds that the next brings one.
        """
        known = all((each.key, each.severity) in self._observed for other in others for each in other.symptoms)
        return known and all(each.runs > 1 for each in self._observed.values())

    def add(self, outcome: Outcome, runs: int) -> None:
        self.runs += runs
        self.kinds_read |= outcome.kinds_read
        self.unknowns |= dict.fromkeys(outcome.unknowns)
        self.assumptions |= dict.fromkeys(outcome.assumptions)
        group = self._groups.setdefault(outcome.key(self.group_by), Group(outcome, 0))
        group.runs += runs
        if outcome.harm > group.outcome.harm:
            group.outcome = outcome
        by_key = {(each.key, each.severity): each for each in reversed(outcome.symptoms)}
        self._examples.setdefault((frozenset(by_key), frozenset(outcome.unknowns)), outcome)
        for key, symptom in reversed(by_key.items()):
            observed = self._observed.setdefault(key, ObservedSymptom(symptom, outcome.token, 0))
            observed.runs += runs
            if _gravity(symptom) > _gravity(observed.symptom):
                observed.symptom, observed.token = symptom, outcome.token


def explore(rehearsal: Rehearsal, effort: Effort, progress: Progress | None = None) -> Exploration:
    exploration = Exploration(rehearsal, effort.group_by)
    choices = choices_for(effort.replay) if effort.replay else Sampler(effort.seed, 0)
    world = rehearsal.run(choices)
    first = rehearsal.outcome(world, effort.replay or choices.token)
    exploration.keep(first.token, world)
    if effort.replay:
        exploration.add(first, 1)
        return exploration
    runs = effort.runs or _round_down(min(MOST_DEFAULT_RUNS, max(1, _SAMPLING_WORK // first.work)))
    if isinstance(choices, Sampler) and not choices.picks:
        exploration.add(first, runs)
        exploration.exhaustive = choices.enumerable
        return exploration

    exploration.add(first, 1)
    cost = first.work + rehearsal.judging_work
    is_costly_default = effort.runs is None and effort.search is None and cost * runs > ALWAYS_AFFORDED
    rule = _FOR_A_TRIAL if effort.up_to else _FOR_A_REHEARSAL if is_costly_default else _StopRule()
    if runs < _WORLDS_KEPT and (effort.runs is None or runs == 2):
        runs = _sample_keeping_ends(exploration, effort, runs)
    first_count, *later_counts = [*(each for each in rule.checkpoints if each < runs), runs]
    ends = {_end_of(first)} if later_counts else set()

    def sample_up_to(count: int) -> None:
        left = range(exploration.runs, count)
        workers = 1 if isinstance(effort.workers, int) and cost * len(left) < _WORTH_SHARING else effort.workers
        for outcome in fan_out(_sample, (rehearsal, effort.seed), left, workers):
            exploration.add(outcome, 1)
            if later_counts:
                ends.add(_end_of(outcome))
            if progress:
                progress("Rehearsing", exploration.runs, runs)

    def has_settled() -> bool:
        """Whether all runs fail or end exactly alike, or enough of them show no symptom that is still rare."""
        if exploration.is_surely_unsafe(effort) or len(ends | set(map(_end_of, found))) == 1:
            return True
        enough = exploration.runs >= rule.least_varied_runs and cost * exploration.runs >= rule.least_varied_work
        return enough and exploration.has_seen_twice(found)

    sample_up_to(first_count)
    search = _search_for(exploration, effort, first.work)
    found = list(_searched(search, exploration, progress, may_give_up=bool(rule.checkpoints)))
    for count in later_counts:
        if has_settled():
            break
        sample_up_to(count)
    for outcome in found:
        exploration.add(outcome, 0)
    return exploration


def _sample_keeping_ends(exploration: Exploration, effort: Effort, runs: int) -> int:
    """Make a few costly runs here, since diagnosis would replay each. Return how many were needed."""
    rehearsal = exploration.rehearsal
    while exploration.runs < runs and not (exploration.runs == _FAILING_RUNS and exploration.is_surely_unsafe(effort)):
        sampler = Sampler(effort.seed, exploration.runs)
        exploration.keep(sampler.token, world := rehearsal.run(sampler))
        exploration.add(rehearsal.outcome(world, sampler.token), 1)
    return exploration.runs


def _search_for(exploration: Exploration, effort: Effort, work_of_a_run: int) -> Search:
    if effort.search is not None:
        return Search(exploration.rehearsal, exploration.group_by, effort.search, math.inf)
    states = _MOST_DEFAULT_STATES if work_of_a_run < _SEARCH_WORK else 0
    work = _SEARCH_WORK_AFTER_FAILURE if exploration.is_surely_unsafe(effort) else _SEARCH_WORK
    return Search(exploration.rehearsal, exploration.group_by, states, work)


def _searched(
    search: Search, exploration: Exploration, progress: Progress | None, *, may_give_up: bool
) -> Iterator[Outcome]:
    for outcome in search.outcomes([each.symptom for each in exploration.observed_symptoms] if may_give_up else None):
        if search.world and exploration.runs + search.tried <= _WORLDS_KEPT:
            exploration.keep(outcome.token, search.world)
        yield outcome
        if progress:
            progress("Searching for worse", search.tried, search.states)
    exploration.searched, exploration.exhaustive = search.tried, search.exhaustive


def _end_of(outcome: Outcome) -> Hashable:
    """Equal for two runs in which no choice has changed where a pod lies, or what came of it."""
    return outcome.key("placement"), outcome.key("consequence")


def _sample(shared: tuple[Rehearsal, int], run: int) -> Outcome:
    rehearsal, seed = shared
    sampler = Sampler(seed, run)
    return rehearsal.outcome(rehearsal.run(sampler), sampler.token)


def _gravity(symptom: Symptom) -> tuple[int, bool]:
    return SEVERITY_RANK[symptom.severity], not symptom.doubtful


def _round_down(runs: int) -> int:
    return next(each for each in (200, 100, 50, 20, 10, 5, 3, 2, 1) if each <= runs)
