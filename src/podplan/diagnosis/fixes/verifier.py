"""Puts one candidate fix to the test: make the change, run the scenario again, then stress the result."""

import dataclasses
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from podplan.diagnosis.fixes import stress
from podplan.diagnosis.fixes.changes import Changed, with_remedies
from podplan.diagnosis.fixes.elsewhere import aimed_elsewhere
from podplan.diagnosis.fixes.model import CandidateFix, Problem, Proof, Setback, Stage
from podplan.diagnosis.fixes.runner import Runner
from podplan.diagnosis.fixes.trouble import (
    BadlyPlaced,
    Baseline,
    Missing,
    Watch,
    at_face_value,
    beyond_chance,
    judge_all,
    trouble_of,
    workload_of,
)
from podplan.diagnosis.remedies.base import Remedy
from podplan.objects.errors import InputError
from podplan.simulation.judging.outcome import Outcome
from podplan.simulation.operations.nodes import Fail
from podplan.simulation.rehearsal import Rehearsal, Step
from podplan.simulation.symptoms import SEVERITY_RANK, LostForGood, Outage, PodsUncreated, Symptom

# The parts of the allowance that each stage of one verification may take.
_BASELINE_SHARE, _CHANGE_SHARE, _SCENARIO_SHARE, _ELSEWHERE_SHARE = 0.03, 0.03, 0.12, 0.02
_MOST_RUNS, _FEW_RUNS = 200, 30
# Making the change can leave the pods in several ways. The scenario is run from this many of them.
_MOST_STARTS = 3


class Run(NamedTuple):
    """One run of a verification. If it fails the fix, it keeps only the symptoms that count against the fix."""

    stage: Stage
    rehearsal: Rehearsal
    outcome: Outcome


class _Failed(Exception):
    def __init__(self, setback: Setback, run: Run | None = None) -> None:
        self.setback, self.run = setback, run


class Verifier:
    """Verifies candidate fixes for one problem. Every method may raise OutOfWork."""

    def __init__(self, problem: Problem, runner: Runner) -> None:
        self._problem, self._runner = problem, runner
        self._keys = {each.key for each in problem.symptoms}
        self._troubles = {trouble_of(each) for each in problem.symptoms}
        self._gravity = max(SEVERITY_RANK[at_face_value(each).severity] for each in problem.symptoms)
        self._workloads = tuple(dict.fromkeys(filter(None, map(workload_of, problem.symptoms))))
        self._without = _uncut(problem.rehearsal, self._workloads)
        if all(map(workload_of, problem.symptoms)) and _ends_with_only_loss(problem.rehearsal):
            self._without = dataclasses.replace(self._without, brief=True)
        self._unfixed = stress.Unfixed(self._without, runner)
        self._known = Baseline(problem.known, problem.outcomes)

    def symptom_shows(self) -> bool:
        """Whether the symptom stays without any fix, or else every change would seem to cure it."""
        if self._problem.replay is not None and self._problem.rehearsal.until is None:
            return True
        return any(each.key in self._keys for outcome in self._runs_without() for each in outcome.symptoms)

    def _runs_without(self) -> Iterator[Outcome]:
        return self._runner.sample(self._without, _BASELINE_SHARE, _FEW_RUNS, self._problem.replay)

    @cached_property
    def _baseline(self) -> Baseline:
        """What the scenario does without a fix. It is run only once a fix shows something that is not known."""
        problem, runner = self._problem, self._runner
        is_same = problem.rehearsal.until is None and not (self._without.brief and self._loses_nodes)
        key = (id(problem.rehearsal), self._without.brief)
        # The entry holds the rehearsal, so that no other can get its id.
        outcomes, _ = runner.shared.get(key) or (problem.outcomes if is_same else (), None)
        if not judge_all(outcomes, self._workloads):
            exhaustive, outcomes = runner.exhaustive, list(self._runs_without())
            # This may be asked in the middle of another series.
            runner.shared[key], runner.exhaustive = (outcomes, problem.rehearsal), exhaustive
        return Baseline(outcomes=outcomes)

    def attempt(self, remedies: tuple[Remedy, ...], *, proven: bool = False) -> tuple[CandidateFix, Run | None]:
        """A fix that is `proven` in another scenario gets only the first few runs of this one, and no stress."""
        fix, proof = CandidateFix(remedies), Proof(exhaustive=True)
        try:
            variants = self._make_change(with_remedies(self._without, remedies, self._runner), fix, proof)
            # Most bad fixes fail at once, so the long series comes last.
            for outcome in self._runner.sample(variants[0], _ELSEWHERE_SHARE, 3, self._problem.replay):
                self._judge(Run(Stage("scenario"), variants[0], outcome))
            self._rerun_elsewhere(variants[0], proof)
            if not proven:
                self._stress(variants[0], fix, proof)
                for rehearsal in variants:
                    self._rerun(rehearsal, len(variants), fix, proof)
        except _Failed as failed:
            return CandidateFix(remedies, failure=failed.setback), failed.run
        except InputError as error:
            return CandidateFix(remedies, failure=Setback(Stage("change"), str(error))), None
        fix.proof = proof
        return fix, None

    def _make_change(self, changed: Changed, fix: CandidateFix, proof: Proof) -> list[Rehearsal]:
        preparation, rehearsal = changed
        if not preparation:
            return [rehearsal]
        watch = (Watch(workloads=self._workloads),)
        stage, making = Stage("change"), Rehearsal(rehearsal.start, tuple(map(Step, preparation)), watch)
        ends: dict[object, Outcome] = {}
        outcomes = []
        for outcome in self._runner.explore(making, _CHANGE_SHARE, _FEW_RUNS):
            own = [each for each in outcome.symptoms if each.severity != "info"]
            self._object_to([each for each in own if self._spoils_change(each)], Run(stage, making, outcome))
            ends.setdefault(outcome.key("placement"), outcome)
            outcomes.append(outcome)
        proof.runs += len(outcomes)
        seen = [each for each, _ in self._beyond_chance(outcomes, fix) if each.severity != "info"]
        _note(fix.trade_offs, stage, [each for each in seen if trouble_of(each) not in self._lasting_troubles])
        proof.exhaustive = self._runner.exhaustive and len(ends) <= _MOST_STARTS
        worst = sorted(ends.values(), key=self._danger, reverse=True)[:_MOST_STARTS]
        starts = (self._runner.settle(rehearsal.start, preparation, outcome.token) for outcome in worst)
        return [dataclasses.replace(rehearsal, start=start) for start in starts]

    def _danger(self, outcome: Outcome) -> tuple[int, ...]:
        """Rank a run of the change. A symptom left as it was is only `info` and no part of `harm`, so it is counted."""
        return sum(trouble_of(each) in self._troubles for each in outcome.symptoms), *outcome.harm

    @property
    def _lasting_troubles(self) -> set[tuple[str, str]]:
        """Return the troubles that are judged only at the end of the scenario."""
        return {trouble_of(each) for each in self._problem.symptoms if isinstance(each, BadlyPlaced | Missing)}

    def _spoils_change(self, symptom: Symptom) -> bool:
        happens_here = symptom.key in self._keys and not isinstance(symptom, BadlyPlaced | Outage)
        return symptom.severity == "error" or happens_here

    def _rerun(self, rehearsal: Rehearsal, variants: int, fix: CandidateFix, proof: Proof) -> None:
        stage, replay = Stage("scenario"), self._problem.replay
        outcomes = []
        for outcome in self._runner.explore(rehearsal, _SCENARIO_SHARE, _MOST_RUNS, replay, one_of=variants):
            outcomes.append(outcome)
            if any(isinstance(each, BadlyPlaced) for each in self._problem.symptoms):
                workload = self._workloads[0]
                placement = outcome.placement.get(workload, rehearsal.start.replica_counts(workload).placement)
                proof.spread = max(proof.spread, tuple(sorted(placement.values(), reverse=True)))
            self._judge(Run(stage, rehearsal, outcome))
        proof.runs += len(outcomes)
        proof.exhaustive &= self._runner.exhaustive
        # Another finding's error can hold up the same drain, and this fix must not seem to end that.
        subjects = {*self._workloads, *(each.subject for each in self._problem.symptoms)}
        for symptom, outcome in self._beyond_chance(outcomes, fix):
            if self._is_new(symptom) and not self._baseline_with(outcome.token).has(symptom):
                _note(fix.trade_offs, stage, [at_face_value(symptom)])
            elif symptom.severity == "error" and symptom.subject in subjects:
                _note(fix.leaves, Stage("besides"), [symptom])

    def _beyond_chance(self, outcomes: list[Outcome], fix: CandidateFix) -> Iterator[tuple[Symptom, Outcome]]:
        own = {*self._workloads, *(edit.ref for remedy in fix.remedies for edit in remedy.edits)}
        return beyond_chance(outcomes, lambda each: isinstance(each, BadlyPlaced) and each.subject not in own)

    def _baseline_with(self, token: str) -> Baseline:
        """Return what goes wrong without the fix, in the run with the same seed too."""
        if token not in self._baseline.tokens:
            self._baseline.tokens.add(token)
            with suppress(InputError):
                self._baseline.add(self._runner.replay(self._without, token))
        return self._baseline

    def _judge(self, run: Run) -> None:
        symptoms = run.outcome.symptoms
        remaining = [each for each in symptoms if each.key in self._keys]
        grave = [each for each in symptoms if each not in remaining and self._is_as_bad(at_face_value(each))]
        new = [each for each in grave if self._is_new(each)]
        if not remaining:
            new = [each for each in new if not self._baseline_with(run.outcome.token).has(each)]
        self._object_to([*remaining, *map(at_face_value, new)], run)

    def _is_new(self, symptom: Symptom) -> bool:
        # Other workloads are judged only when a run touches them, so what they started with may not have been seen.
        started_so = symptom.severity == "info" and symptom.subject not in self._workloads
        if (started_so and isinstance(symptom, BadlyPlaced)) or self._known.has(symptom) or self._baseline.has(symptom):
            return False
        # With the fix the manifests are placed anew, so some other StatefulSet may lie on the node that is lost.
        waits_for_lost_pod = isinstance(symptom, PodsUncreated) and symptom.waits_for is not None
        return not (waits_for_lost_pod and self._loses_nodes and symptom.subject not in self._workloads)

    @property
    def _loses_nodes(self) -> bool:
        return any(isinstance(step.operation, Fail) for step in self._problem.rehearsal.steps)

    def _is_as_bad(self, symptom: Symptom) -> bool:
        if symptom.severity == "error" or trouble_of(symptom) in self._troubles:
            return True
        return workload_of(symptom) in self._workloads and SEVERITY_RANK[symptom.severity] >= self._gravity

    def _rerun_elsewhere(self, fixed: Rehearsal, proof: Proof) -> None:
        for stage, rehearsal in aimed_elsewhere(self._without, fixed, self._workloads, self._runner):
            for outcome in self._runner.sample(rehearsal, _ELSEWHERE_SHARE, _FEW_RUNS):
                again = [each for each in outcome.symptoms if self._is_same_trouble(each)]
                self._object_to(again, Run(stage, rehearsal, outcome))
            proof.elsewhere += stage.where

    def _is_same_trouble(self, symptom: Symptom) -> bool:
        return trouble_of(symptom) in self._troubles and (symptom.key in self._keys or self._is_new(symptom))

    def _stress(self, fixed: Rehearsal, fix: CandidateFix, proof: Proof) -> None:
        if not (kinds := stress.kinds_affected(fix.remedies, fixed.start)):
            return
        start = stress.result_of(fixed, self._runner)
        edited = (edit.ref for remedy in fix.remedies for edit in remedy.edits if edit.ref in start.owners.controllers)
        workloads = list(dict.fromkeys([*self._workloads, *edited]))
        stages = stress.stages_for(workloads, start, stress.breadth(fix.remedies, start))
        for stage in (each for each in stages if each.kind in kinds):
            applied = stress.stress_for(stage, workloads, start)
            assert applied is not None
            self._withstand(applied, workloads, fix)
            proof.stresses = tuple(dict.fromkeys([*proof.stresses, stage.kind]))  # type: ignore[list-item]
            proof.partial_zone_loss |= applied.is_partial

    def _withstand(self, applied: stress.Stress, workloads: list[str], fix: CandidateFix) -> None:
        (stage, rehearsal), unfixed = applied, self._unfixed

        def is_new(symptom: Symptom) -> bool:
            counts = symptom.severity != "info" and not isinstance(symptom, LostForGood)
            return counts and not unfixed.suffers(symptom, stage, workloads)

        outcomes = []
        for outcome in self._runner.sample(rehearsal, stress.SHARE, stress.MOST_RUNS):
            errors = [each for each in outcome.symptoms if each.severity == "error" and is_new(each)]
            if worse := [each for each in errors if not unfixed.is_down(each)]:
                self._object_to(worse, Run(stage, rehearsal, outcome))
            outcomes.append(outcome)
        seen = (each for each, _ in beyond_chance(outcomes, lambda each: workload_of(each) not in workloads))
        new = [each for each in seen if is_new(each) and (each.severity == "error" or not unfixed.is_down(each))]
        _note(fix.trade_offs, stage, new)

    def _object_to(self, symptoms: list[Symptom], run: Run) -> None:
        if symptoms:
            gravest = max(symptoms, key=lambda each: SEVERITY_RANK[each.severity])
            outcome = dataclasses.replace(run.outcome, symptoms=symptoms)
            raise _Failed(Setback(run.stage, gravest), run._replace(outcome=outcome))
        # The real scheduler refused the pod in the cluster as it was without the fix.
        for summary in (each.summary for each in run.outcome.unknowns if each.id != "scheduler-disagrees"):
            is_known = summary in self._known.unknowns or summary in self._baseline.unknowns
            if not is_known and summary not in self._baseline_with(run.outcome.token).unknowns:
                raise _Failed(Setback(run.stage, summary))


def _uncut(rehearsal: Rehearsal, workloads: tuple[str, ...]) -> Rehearsal:
    """Return the rehearsal without its time limit. It shrinks node groups only if it did before."""
    shrinks = rehearsal.scale_down
    if shrinks is None:
        shrinks = not rehearsal.steps or rehearsal.until is not None
    expectations = (*rehearsal.expectations, Watch(workloads=workloads))
    return dataclasses.replace(rehearsal, expectations=expectations, until=None, scale_down=shrinks)


def _ends_with_only_loss(rehearsal: Rehearsal) -> bool:
    """Whether nothing is done or expected after nodes have failed."""
    failing = [isinstance(step.operation, Fail) for step in rehearsal.steps]
    return not rehearsal.expectations and not any(failing[:-1])


def _note(setbacks: list[Setback], stage: Stage, symptoms: list[Symptom]) -> None:
    noted = {trouble_of(each.what) for each in setbacks if isinstance(each.what, Symptom)}
    for symptom in symptoms:
        if trouble_of(symptom) not in noted:
            noted.add(trouble_of(symptom))
            setbacks.append(Setback(stage, symptom))
