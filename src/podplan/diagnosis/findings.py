"""From symptoms to findings: one for each subject and cause, roots first."""

from collections import Counter
from collections.abc import Callable
from functools import cache

from podplan.cluster.state import ClusterState
from podplan.diagnosis.causes.base import Link, RuleIneffective
from podplan.diagnosis.causes.expectation_failed import ExpectationNotMet
from podplan.diagnosis.causes.unexplained import Unexplained
from podplan.diagnosis.model import Certainty, Finding
from podplan.diagnosis.scene import Scene
from podplan.scheduler.reconstruction import reconstruct
from podplan.simulation.exploring.explorer import Exploration, ObservedSymptom
from podplan.simulation.operations.apply import Apply
from podplan.simulation.symptoms import SEVERITY_RANK, ExpectationFailed, PiledUp, PreferenceBroken, Skewed, Symptom

# Beyond this many symptoms of one kind, the rest are listed without a search for their causes.
_MOST_DIAGNOSED = 300
# A replay keeps the decisions on this many of the youngest pods of each symptom.
_DECISIONS_KEPT = 8


class Findings:
    def __init__(self) -> None:
        self._found: dict[tuple[str, str], Finding] = {}

    def add(self, symptom: Symptom, links: list[Link], certainty: Certainty, replay: str | None) -> None:
        certainty = "possible" if symptom.only_possible else certainty
        if not links:
            kind = ExpectationNotMet if isinstance(symptom, ExpectationFailed) else Unexplained
            links = [Link(kind(symptom, subject=symptom.subject))]
        for link in links:
            self._merge(link, symptom, certainty, replay)

    def add_latent(self, links: list[Link], replay: str | None) -> None:
        """Add the faults that need no symptom. Those that have shown one are reported already."""
        for link in [each for each in links if (each.cause.id, each.cause.subject) not in self._found]:
            self._merge(link, RuleIneffective(subject=link.cause.subject, severity="warning"), "certain", replay)

    def in_order(self) -> list[Finding]:
        """Return the findings with the gravest chains first, and within a chain the root first."""
        return roots_first(sorted(self._found.values(), key=_gravity, reverse=True))

    def _merge(self, link: Link, symptom: Symptom, certainty: Certainty, replay: str | None) -> Finding:
        seen = Finding(
            link.cause, symptom.severity, certainty, location=link.location, replay=replay, doubtful=symptom.doubtful
        )
        finding = self._found.setdefault((link.cause.id, link.cause.subject), seen)
        if _gravity(seen) > _gravity(finding):
            finding.cause, finding.location, finding.replay = seen.cause, seen.location, seen.replay
            finding.severity, finding.certainty, finding.doubtful = seen.severity, seen.certainty, seen.doubtful
        if all(each.key != symptom.key for each in finding.symptoms):
            finding.symptoms.append(symptom)
            finding.symptoms.sort(key=lambda each: -SEVERITY_RANK[each.severity])
        finding.remedies += [remedy for remedy in link.remedies if remedy not in finding.remedies]
        for inner in link.because:
            cause = self._merge(inner, symptom, certainty, replay)
            if cause is not finding and cause not in finding.caused_by:
                finding.caused_by.append(cause)
        return finding


def roots_first(findings: list[Finding]) -> list[Finding]:
    """Keep the order, but move the causes of each finding before it."""
    ordered: dict[Finding, None] = {}

    def visit(finding: Finding, path: tuple[Finding, ...]) -> None:
        for cause in finding.caused_by:
            if cause not in ordered and cause not in path:
                visit(cause, (*path, finding))
        ordered[finding] = None

    for finding in findings:
        visit(finding, ())
    return list(ordered)


def diagnose(exploration: Exploration) -> list[Finding]:
    findings = Findings()
    by_run: dict[str, list[ObservedSymptom]] = {}
    for observed in exploration.observed_symptoms:
        by_run.setdefault(observed.token, []).append(observed)
    for token, observed_symptoms in by_run.items():
        # Some seventy modules, which a run without symptoms is spared.
        from podplan.diagnosis.detection.table import detect

        scene = scene_of(exploration, token, observed_symptoms)
        looked_at: Counter[type[Symptom]] = Counter()
        for observed in observed_symptoms:
            symptom = observed.symptom
            looked_at[type(symptom)] += 1
            links = detect(symptom, scene) if looked_at[type(symptom)] <= _MOST_DIAGNOSED else []
            findings.add(symptom, links, _certainty(observed, exploration), token)
    if any(isinstance(step.operation, Apply) for step in exploration.rehearsal.steps):
        from podplan.diagnosis.detection.latent import latent_in_manifests

        token = exploration.worst.token
        findings.add_latent(latent_in_manifests(scene_of(exploration, token, [])), token)
    return findings.in_order()


def scene_of(exploration: Exploration, token: str, observed_symptoms: list[ObservedSymptom]) -> Scene:
    return Scene(exploration.rehearsal, exploration.world(token), _decisions(exploration, token, observed_symptoms))


def _decisions(
    exploration: Exploration, token: str, observed_symptoms: list[ObservedSymptom]
) -> Callable[[int], ClusterState | None]:
    """Return a lookup of the state before each pod was placed. It replays the run, once, only if it is asked."""
    start, kept = exploration.rehearsal.start, exploration.world(token).binder.decisions
    symptoms = [
        each.symptom for each in observed_symptoms if isinstance(each.symptom, PiledUp | Skewed | PreferenceBroken)
    ]
    watched = {pod_id for symptom in symptoms[:_MOST_DIAGNOSED] for pod_id in symptom.pod_ids[-_DECISIONS_KEPT:]}

    @cache
    def replayed() -> dict[int, ClusterState]:
        return kept or exploration.rehearsal.states_before_placing(token, watched)

    def state_before(pod_id: int) -> ClusterState | None:
        found = start.state.pods[pod_id] if pod_id < len(start.state.pods) else None
        if found and found.node:
            return next(reconstruct([found], start.setup, start.state))[1].state
        return replayed().get(pod_id) if pod_id in watched else None

    return state_before


def _certainty(observed: ObservedSymptom, exploration: Exploration) -> Certainty:
    if observed.runs < exploration.runs or observed.symptom.doubtful:
        return "possible"
    was_so = observed.symptom.severity == "info" and not observed.symptom.harmless
    return "happening" if was_so or exploration.rehearsal.judges_whole_cluster else "certain"


def _gravity(finding: Finding) -> tuple[int, bool, bool]:
    return SEVERITY_RANK[finding.severity], not finding.doubtful, finding.certainty != "possible"
