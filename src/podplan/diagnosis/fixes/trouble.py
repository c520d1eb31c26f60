"""Tells when two symptoms are the same trouble, and when a run is worse than it was without the fix."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from msgspec.structs import replace

from podplan.objects.karpenter import NodePool
from podplan.objects.refs import parse_ref
from podplan.simulation import symptoms as s
from podplan.simulation.engine.actor import Actor
from podplan.simulation.judging.expectations import Expectation
from podplan.simulation.judging.outcome import Outcome
from podplan.simulation.world import World

BadlyPlaced = s.PiledUp | s.Skewed | s.PreferenceBroken
Missing = s.PodsPending | s.PodsUncreated | s.PodsUnstarted | s.RolloutStuck


def workload_of(symptom: s.Symptom) -> str | None:
    if isinstance(symptom, s.DrainBlocked):
        return symptom.workload
    subject = parse_ref(symptom.subject)
    is_pool = subject.is_node_group or subject.qualified_kind == NodePool.kind_key
    return None if subject.is_node or is_pool else symptom.subject


def trouble_of(symptom: s.Symptom) -> tuple[str, str]:
    """Return a key that a symptom shares with its milder forms, and with the same harm on another node."""
    if isinstance(symptom, BadlyPlaced):
        return "badly placed", symptom.subject
    if isinstance(symptom, Missing):
        return "missing", symptom.subject
    if isinstance(symptom, s.DrainBlocked):
        return "blocks a drain", symptom.workload
    if isinstance(symptom, s.EvictionFailed):
        return "fails an eviction", symptom.refusal.by if symptom.refusal else min(symptom.budgets)
    return symptom.key


def at_face_value(symptom: s.Symptom) -> s.Symptom:
    """Give an `info` symptom its real severity: the run started with it, but perhaps because of the fix."""
    if symptom.severity != "info" or symptom.harmless:
        return symptom
    grave = isinstance(symptom, Missing) or (isinstance(symptom, s.PiledUp) and len(symptom.pod_ids) > 2)
    return replace(symptom, severity="error" if grave else "warning")


def beyond_chance(
    outcomes: Sequence[Outcome], is_luck: Callable[[s.Symptom], bool]
) -> Iterator[tuple[s.Symptom, Outcome]]:
    """Yield each symptom of these runs once. One that `is_luck` counts only if there are several runs and all show it.

    Any change reshuffles the ties of a run, so what befalls a bystander once is seldom the doing of a fix.
    """
    runs = Counter(trouble for outcome in outcomes for trouble in set(map(trouble_of, outcome.symptoms)))
    seen = set()
    for outcome in outcomes:
        for symptom in outcome.symptoms:
            key = symptom.key, symptom.severity
            if key not in seen and (not is_luck(symptom) or runs[trouble_of(symptom)] == len(outcomes) > 2):
                seen.add(key)
                yield symptom, outcome


def judge_all(outcomes: Sequence[Outcome], workloads: Iterable[str]) -> bool:
    """Whether there are runs, and each has judged all of these workloads."""
    return bool(outcomes) and all(name in each.min_ready for name in workloads for each in outcomes)


class Baseline:
    """What went wrong without the fix."""

    def __init__(self, symptoms: Iterable[s.Symptom] = (), outcomes: Iterable[Outcome] = ()) -> None:
        self._severities: dict[Hashable, set[s.Severity]] = {}
        self.unknowns: set[str] = set()
        self.tokens: set[str] = set()
        self.note(symptoms)
        for outcome in outcomes:
            self.add(outcome)

    def add(self, outcome: Outcome) -> None:
        self.tokens.add(outcome.token)
        self.note(outcome.symptoms)
        self.unknowns.update(each.summary for each in outcome.unknowns)

    def has(self, symptom: s.Symptom) -> bool:
        """Whether this very symptom was seen, and at least as grave."""
        seen = self._severities.get(symptom.key, ())
        return any(s.SEVERITY_RANK[each] >= s.SEVERITY_RANK[symptom.severity] for each in seen)

    def has_like(self, symptom: s.Symptom) -> bool:
        """Whether the same trouble was seen. Losing every pod is no worse for having had more of them."""
        seen = self._severities.get(trouble_of(symptom), set())
        return bool(seen) and (symptom.severity != "error" or seen != {"warning"} or isinstance(symptom, s.Outage))

    def note(self, symptoms: Iterable[s.Symptom]) -> None:
        for symptom in symptoms:
            for key in (symptom.key, trouble_of(symptom)):
                self._severities.setdefault(key, set()).add(symptom.severity)


class Watch(Expectation, kw_only=True):
    """Has these workloads judged at the end of a run, whether or not the run touches them."""

    workloads: tuple[str, ...]

    def watch(self, world: World, position: int) -> Actor:
        for workload in self.workloads:
            world.availability.touch(workload)
        return super().watch(world, position)

    def failure(self, world: World) -> None:
        return None
