"""Runs a rehearsal many times, searches for worse, and groups what it finds."""

import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field

from podplan.objects.caveats import Assumption, Unknown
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
# If these first runs and the whole search end exactly alike, no more are made, unless all together cost this little.
_FIRST_RUNS, _ALWAYS_AFFORDED = 20, 20_000
_WORLDS_KEPT = 4
# Below this much work, starting processes costs more than it saves.
_WORTH_SHARING = 20_000

# Told what is being done, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Effort:
    """None lets the size of the work decide."""

    runs: int | None = None
    search: int | None = None
    seed: int = 0
    replay: str | None = None
    group_by: GroupBy = "consequence"
    workers: Workers = 1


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
    _worlds: dict[str, World] = field(default_factory=dict)

    @property
    def groups(self) -> list[Group]:
        """The most frequent first."""
        return sorted(self._groups.values(), key=lambda group: -group.runs)

    @property
    def worst(self) -> Outcome:
        return max((group.outcome for group in self.groups), key=lambda outcome: outcome.harm)

    @property
    def observed_symptoms(self) -> list[ObservedSymptom]:
        """The gravest first, then the most frequent."""
        return sorted(self._observed.values(), key=lambda each: (_gravity(each.symptom), each.runs), reverse=True)

    def world(self, token: str) -> World:
        """The end of a run, replayed unless it is among the last few asked for."""
        if token not in self._worlds:
            self.keep(token, self.rehearsal.replay(token))
        return self._worlds[token]

    def keep(self, token: str, world: World) -> None:
        self._worlds = dict([*self._worlds.items(), (token, world)][-_WORLDS_KEPT:])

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
    may_settle = effort.runs is None and effort.search is None and runs > _FIRST_RUNS and cost * runs > _ALWAYS_AFFORDED
    ends = {_end_of(first)}

    def sample_up_to(count: int) -> None:
        left = range(exploration.runs, count)
        workers = 1 if isinstance(effort.workers, int) and cost * len(left) < _WORTH_SHARING else effort.workers
        for outcome in fan_out(_sample, (rehearsal, effort.seed), left, workers):
            exploration.add(outcome, 1)
            if may_settle:
                ends.add(_end_of(outcome))
            if progress:
                progress("Rehearsing", exploration.runs, runs)

    if effort.runs is None and runs < _WORLDS_KEPT:
        # These runs are costly, and diagnosis would replay each. So they are made here, and their ends are kept.
        for run in range(1, runs):
            sampler = Sampler(effort.seed, run)
            exploration.keep(sampler.token, world := rehearsal.run(sampler))
            exploration.add(rehearsal.outcome(world, sampler.token), 1)
    if may_settle:
        sample_up_to(_FIRST_RUNS)
    if not may_settle or len(ends) > 1:
        sample_up_to(runs)
    found = list(_search(exploration, effort.search, first.work, progress))
    if may_settle and len(ends | set(map(_end_of, found))) > 1:
        sample_up_to(runs)
    for outcome in found:
        exploration.add(outcome, 0)
    return exploration


def _search(
    exploration: Exploration, asked: int | None, work_of_a_run: int, progress: Progress | None
) -> Iterator[Outcome]:
    if asked is None:
        states, work = _MOST_DEFAULT_STATES if work_of_a_run < _SEARCH_WORK else 0, float(_SEARCH_WORK)
    else:
        states, work = asked, math.inf
    search = Search(exploration.rehearsal, exploration.group_by, states, work)
    for outcome in search.outcomes():
        yield outcome
        if progress:
            progress("Searching for worse", search.tried, states)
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
