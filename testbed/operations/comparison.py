"""Asks podplan about a recorded case, and grades its answer against what the real cluster did."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from testbed.api import Json
from testbed.operations.reading import ref_of
from testbed.operations.truth import Harm, harms_of, verdict_of, went_down
from testbed.product import BadInput, NoAnswer, podplan_here, podplan_on

AGREES, FALSE_SAFE, FALSE_ALARM = "agrees", "false safe", "false alarm"
WRONG_OUTCOME, UNKNOWN, NO_ANSWER = "wrong outcome", "unknown", "no answer"
# The share of a series that may have each grade.
LIMITS = {FALSE_SAFE: 0.0, FALSE_ALARM: 0.02, WRONG_OUTCOME: 0.02, UNKNOWN: 0.05, NO_ANSWER: 0.0}
RUNS = 200
_GRAVITY = ("safe", "risky", "unsafe")


class Graded(NamedTuple):
    name: str
    grade: str
    truth: str
    harms: list[Harm]
    verdict: str
    summary: str
    # podplan says that the operation fails in only some of its runs.
    by_chance: bool = False
    # The first real run went well, and a repeat did not.
    shown_by_repeat: bool = False

    def __str__(self) -> str:
        harms = "; ".join(f"{harm.what} {harm.subject}".strip() for harm in self.harms)
        return f"{self.grade}: {self.name}\n  real: {self.truth}. {harms}\n  podplan: {self.verdict}. {self.summary}"


def ask(case: Json) -> Json:
    """With default options. Only the search for fixes is left out, which starts after the verdict is given."""
    try:
        return podplan_on(case, *case["command"], "--fixes", "none", run=podplan_here)
    except BadInput as error:
        # To reject a manifest is to say that the command would fail.
        return {"verdict": "unsafe", "summary": str(error), "findings": [], "outcomes": [], "rejected": True}
    except NoAnswer as error:
        return {"verdict": "", "summary": str(error), "findings": [], "outcomes": []}


def grade(case: Json, answer: Json) -> Graded:
    """The truth is that of the worst real run: the case's own, and its `repeats` from the same start."""
    first, *repeated = map(harms_of, [case, *case.get("repeats", [])])
    harms = max(first, *repeated, [], key=lambda each: _GRAVITY.index(verdict_of(each)))
    truth, verdict = verdict_of(harms), answer["verdict"]
    if verdict not in _GRAVITY:
        name = UNKNOWN if verdict else NO_ANSWER
    elif _GRAVITY.index(verdict) < _GRAVITY.index(truth):
        name = FALSE_SAFE
    elif verdict == "unsafe" and truth != "unsafe":
        name = FALSE_ALARM
    else:
        name = AGREES if _foresees(answer, case) else WRONG_OUTCOME
    certainties = {finding["certainty"] for finding in answer["findings"] if finding["severity"] == "error"}
    shown_by_repeat = truth == "unsafe" != verdict_of(first)
    return Graded(
        case["name"], name, truth, harms, verdict, answer["summary"], certainties == {"possible"}, shown_by_repeat
    )


def _foresees(answer: Json, case: Json) -> bool:
    """Whether one outcome has the real run's exit code of the drain, its Pending pods and its outages."""
    real, course = case["expected"], case["course"]
    if answer.get("rejected") or course["restless"]:
        return not course["succeeded"] or not answer.get("rejected")
    down = went_down(case)
    up = _ready_before(case) - down
    return any(
        (outcome["drained"], outcome["pending"]) == (real.get("drained"), real["pending"])
        and not any(outcome["minReady"].get(ref, 1) for ref in down)
        and all(outcome["minReady"].get(ref, 1) for ref in up)
        for outcome in answer["outcomes"]
    )


def _ready_before(case: Json) -> set[str]:
    return {ref_of(item) for item in case["objects"] if item.get("status", {}).get("readyReplicas")}


def passes(grades: list[Graded]) -> bool:
    counts = Counter(each.grade for each in grades)
    return all(counts[name] <= limit * len(grades) for name, limit in LIMITS.items())


def report(grades: list[Graded], cases: list[Json]) -> Iterator[str]:
    def counted(counts: Counter[str]) -> str:
        return ", ".join(f"{name} {count}" for name, count in counts.most_common()) or "none"

    yield f"Features: {counted(Counter(name for case in cases for name in case.get('features', [])))}"
    harms = Counter(what for each in grades for what in sorted({harm.what for harm in each.harms}))
    yield f"Real harms: {counted(harms)}"
    yield f"Real verdicts: {counted(Counter(each.truth for each in grades))}"
    yield f"podplan's verdicts: {counted(Counter(each.verdict or 'none' for each in grades))}"
    yield f"Failed only in a repeat: {sum(each.shown_by_repeat for each in grades)}"
    unconfirmed = sum(each.by_chance for each in grades if each.grade == FALSE_ALARM)
    yield f"False alarms that podplan calls only possible: {unconfirmed}"
    counts = Counter(each.grade for each in grades)
    yield f"{counts[AGREES]:5} of {len(grades)} agree"
    for name, limit in LIMITS.items():
        excess = "  TOO MANY" if counts[name] > limit * len(grades) else ""
        yield f"{counts[name]:5} {name} ({counts[name] / len(grades):.1%}, at most {limit:.0%}){excess}"


def misplaced(case: Json, runs: int = RUNS) -> list[str]:
    """A stricter question: how the closest of podplan's end states differs from the real one, node by node."""
    options = ["--pod-startup", case["podStartup"], "--pod-shutdown", case["podShutdown"], "--now", case["now"]]
    options += ["--runs", str(runs), "--group-by", "placement", "--fixes", "none"]
    outcomes = podplan_on(case, *case["command"], *options, run=podplan_here)["outcomes"]
    return min((_differences(case["expected"], outcome) for outcome in outcomes), key=len)


def _differences(real: Json, outcome: Json) -> list[str]:
    return [
        f"{field} of {owner} {outcome[field].get(owner)}, real {real[field].get(owner)}"
        for field in ("placement", "pending")
        for owner in sorted({*real[field], *outcome[field]})
        if outcome[field].get(owner) != real[field].get(owner)
    ]
