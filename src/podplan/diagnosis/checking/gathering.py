"""From what many trials showed to one finding for each workload and cause."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from podplan.diagnosis.causes.base import Link
from podplan.diagnosis.causes.unexplained import Unexplained, WaitsForUnreadyPod
from podplan.diagnosis.checking.relevance import TrialSymptom
from podplan.diagnosis.checking.running import TrialResult
from podplan.diagnosis.detection.latent import latent_in_cluster
from podplan.diagnosis.detection.table import detect
from podplan.diagnosis.findings import Findings, scene_of
from podplan.diagnosis.model import Certainty, Finding
from podplan.diagnosis.scene import Scene
from podplan.simulation.engine.start import Start
from podplan.simulation.exploring.explorer import Exploration, Progress
from podplan.simulation.rehearsal import Rehearsal
from podplan.simulation.symptoms import SEVERITY_RANK, RolloutStuck

# One symptom can have another cause in another trial. Up to this size, each is looked at.
_MOST_SHOWINGS, _MOST_WORK = 100, 20_000

Key = tuple[str, str]


@dataclass
class Gathered:
    # Ranked, roots first.
    findings: list[Finding]
    # The gravest first. A fault that has no symptom yet has none.
    showings: dict[Finding, list[TrialSymptom]]

    def workloads(self, finding: Finding) -> list[str]:
        """Those that suffer from it."""
        return list(dict.fromkeys(name for each in self.showings[finding] for name in each.workloads))


def key_of(finding: Finding) -> Key:
    return finding.cause.id, finding.cause.subject


def gather(showings: Sequence[TrialSymptom], latent: Iterable[Link], bases: int, progress: Progress | None) -> Gathered:
    ranked = sorted(showings, key=_gravity, reverse=True)
    findings = Findings()
    shown: dict[Key, list[TrialSymptom]] = {}
    for showing, links in zip(ranked, _diagnose(ranked, progress), strict=True):
        findings.add(showing.symptom, links, _certainty(showing), showing.tried.replay(showing.observed.token))
        for key in dict.fromkeys(_keys(links)):
            shown.setdefault(key, []).append(showing)
    ordered = findings.in_order()
    for finding in ordered:
        sure = (
            each for each in shown[key_of(finding)] if each.in_every_run and each.symptom.severity == finding.severity
        )
        tokens = {each.tried.base.token for each in sure}
        if "" not in tokens and len(tokens) < bases:
            finding.certainty = "possible"
    for link in latent:
        key = (link.cause.id, link.cause.subject)
        if key not in shown:
            shown[key] = []
            ordered.append(Finding(link.cause, "warning", "happening", location=link.location, remedies=link.remedies))
    return Gathered(ordered, {finding: shown[key_of(finding)] for finding in ordered})


def latent_links(start: Start) -> list[Link]:
    """The faults that have no symptom yet."""
    scene = scene_of(Exploration(Rehearsal(start, (), scale_down=False), "consequence"), "s0", [])
    return latent_in_cluster(scene)


def _diagnose(showings: Sequence[TrialSymptom], progress: Progress | None) -> list[list[Link]]:
    """The links of each showing. A run is replayed once, for all that are looked at in it."""
    work = sum(tried.seen.work for tried in {each.tried for each in showings})
    one_by_one = len(showings) <= _MOST_SHOWINGS and work <= _MOST_WORK
    questions = [index if one_by_one else _question(each) for index, each in enumerate(showings)]
    examples: dict[Hashable, TrialSymptom] = {}
    for question, showing in zip(questions, showings, strict=True):
        examples.setdefault(question, showing)
    by_run: dict[tuple[TrialResult, str], list[Hashable]] = {}
    for question, showing in examples.items():
        by_run.setdefault((showing.tried, showing.observed.token), []).append(question)
    answers: dict[Hashable, list[Link]] = {}
    for (tried, token), asked in by_run.items():
        exploration = Exploration(tried.rehearsal, "consequence")
        scene = scene_of(exploration, token, [examples[question].observed for question in asked])
        for question in asked:
            showing = examples[question]
            answers[question] = detect(showing.symptom, scene) or [Link(_unexplained(showing, scene))]
        if progress:
            progress("Finding causes", len(answers), len(examples))
    return [answers[question] for question in questions]


def _unexplained(showing: TrialSymptom, scene: Scene) -> Unexplained:
    symptom, workload = showing.symptom, showing.workloads[0]
    if isinstance(symptom, RolloutStuck):
        for pod in scene.world.owners.pods_of(workload, scene.state):
            if pod.node and pod.node not in scene.world.dead and not pod.ready and not pod.terminating:
                return WaitsForUnreadyPod(symptom, pod.name, subject=workload)
    return Unexplained(symptom, subject=workload)


def _question(showing: TrialSymptom) -> Hashable:
    symptom = showing.symptom
    return showing.tried.trial.kind, type(symptom), symptom.severity, showing.workloads


def _keys(links: list[Link]) -> Iterator[Key]:
    for link in links:
        yield link.cause.id, link.cause.subject
        yield from _keys(link.because)


def _gravity(showing: TrialSymptom) -> tuple[int, bool, bool]:
    return SEVERITY_RANK[showing.symptom.severity], not showing.symptom.doubtful, showing.in_every_run


def _certainty(showing: TrialSymptom) -> Certainty:
    if not showing.in_every_run:
        return "possible"
    return "happening" if showing.tried.trial.kind == "now" else "certain"
