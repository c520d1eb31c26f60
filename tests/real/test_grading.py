"""The comparison of operations must be able to fail in each way. These need no control plane."""

import copy

import pytest

from testbed.operations.comparison import (
    AGREES,
    FALSE_ALARM,
    FALSE_SAFE,
    NO_ANSWER,
    UNKNOWN,
    WRONG_OUTCOME,
    ask,
    grade,
    passes,
)
from testbed.operations.end_state import end_state
from testbed.operations.reading import is_serving, of_kind
from testbed.operations.truth import harms_of
from tests.builders import budget, nodes, running, thing

WEB = "StatefulSet/default/web"


def cluster(on, unready=(), replicas=None, more=()):
    """A StatefulSet with a pod on each of these nodes; None stands for a Pending one."""
    top, *pods = running("StatefulSet", "web", on)
    top["spec"]["replicas"] = len(on) if replicas is None else replicas
    top["status"] = {"readyReplicas": sum(map(bool, on)) - len(unready), "updateRevision": "r1"}
    for number, pod in enumerate(pods):
        pod["metadata"] |= {
            "uid": f"{number} on {on[number]}",
            "labels": {"app": "web", "controller-revision-hash": "r1"},
        }
        if number in unready or not on[number]:
            pod["status"] = {"phase": "Running" if on[number] else "Pending"}
    for item in (others := [top, *nodes(3), *copy.deepcopy(more)]):
        item["metadata"]["uid"] = item["metadata"]["name"] + ("" if item is top else item["kind"])
    for item in (each for each in (*others, *pods) if each["kind"] != "Node"):
        item["metadata"]["namespace"] = "default"
    return [*others, *pods]


def recorded(before, after, command=("drain", "n0"), **course):
    """The pods that differ go first, and then the new ones come."""
    old, new = ({pod["metadata"]["uid"]: pod for pod in of_kind(each, "Pod")} for each in (before, after))
    states = [{"uid": uid, "owner": "web", "serving": False} for uid in old if uid not in new]
    states += [{"uid": uid, "owner": "web", "serving": is_serving(pod)} for uid, pod in new.items()]
    course = {"succeeded": True, "restless": False, "pods": states, "after": after} | course
    expected = end_state(after) | ({"drained": course["succeeded"]} if command[0] == "drain" else {})
    fields = {"objects": before, "command": list(command), "course": course, "expected": expected}
    return {"name": "case", "kubernetesVersion": "v1.34.3", **fields}


def answer(verdict, *outcomes, certainty="certain"):
    plain = {"drained": True, "pending": {}, "minReady": {WEB: 1}}
    findings = [{"severity": "error", "certainty": certainty}] * (verdict == "unsafe")
    outcomes = [plain | each for each in outcomes or [{}]]
    return {"verdict": verdict, "summary": "", "findings": findings, "outcomes": outcomes}


START = cluster(["n0", "n1"])
SMOOTH = recorded(START, cluster(["n2", "n1"]))
HANGS = recorded(START, START, succeeded=False)
COSTLY = recorded(cluster(["n0"]), cluster(["n1"]))


def restarted(objects):
    objects[0]["spec"]["template"]["metadata"]["annotations"] = {"restarted": "now"}
    objects[0]["status"]["updateRevision"] = "r2"
    return objects


def behind_a_service(app):
    return cluster(["n0", "n1"], more=[thing("Service", "web", spec={"selector": {"app": app}})])


@pytest.mark.parametrize(
    ("case", "harms"),
    [
        (SMOOTH, []),
        (HANGS, ["kubectl fails or hangs"]),
        (COSTLY, ["the only replica is down"]),
        (recorded(START, START, restless=True), ["pods are replaced without end"]),
        (recorded(START, cluster([None, "n1"])), ["more pods are missing"]),
        (recorded(START, cluster(["n2", "n1"], unready=[0])), ["more pods are missing"]),
        (recorded(cluster(["n0", "n1"], unready=[0]), cluster(["n2", "n1"], unready=[0])), []),
        (recorded(cluster(["n0", "n0"]), cluster(["n1", "n2"])), ["no replica is ready"]),
        (recorded(START, cluster([]), ["scale"]), []),
        (recorded(START, cluster(["n0", "n1"], replicas=1), ["scale"]), ["a scale-in never finishes"]),
        (recorded(cluster(["n0", "n1", "n1"]), cluster(["n1"] * 3)), ["all replicas are on one node"]),
        (recorded(START, restarted(cluster(["n0", "n1"])), ["rollout"]), ["a rollout never finishes"]),
        (recorded(START, cluster([None, "n1"]), ["fail", "n0"]), ["a pod is tied to the lost node"]),
        (recorded(behind_a_service("web"), behind_a_service("wbe"), ["apply"]), ["a Service has no endpoints"]),
    ],
)
def test_the_course_of_a_real_run_is_judged(case, harms):
    assert [harm.what for harm in harms_of(case)] == harms


@pytest.mark.parametrize(
    ("case", "said", "expected"),
    [
        (SMOOTH, answer("safe"), AGREES),
        (HANGS, answer("unsafe", {"drained": False}), AGREES),
        (HANGS, answer("safe"), FALSE_SAFE),
        (HANGS, answer("risky"), FALSE_SAFE),
        (COSTLY, answer("safe"), FALSE_SAFE),
        (SMOOTH, answer("unsafe", {"drained": False}), FALSE_ALARM),
        (HANGS, answer("unsafe", {"pending": {WEB: 1}}), WRONG_OUTCOME),
        (HANGS, answer("unsafe", {"drained": False, "minReady": {WEB: 0}}), WRONG_OUTCOME),
        (SMOOTH, answer("unknown"), UNKNOWN),
        (SMOOTH, answer(""), NO_ANSWER),
    ],
)
def test_each_way_of_being_wrong_has_its_grade(case, said, expected):
    assert grade(case, said).grade == expected


def test_an_invented_outcome_beside_the_real_one_is_a_false_alarm_until_a_repeat_shows_it():
    said = answer("unsafe", {}, {"drained": False}, certainty="possible")

    assert grade(SMOOTH, said).grade == FALSE_ALARM
    assert grade(SMOOTH | {"repeats": [SMOOTH] * 6}, said).grade == FALSE_ALARM
    assert grade(SMOOTH | {"repeats": [SMOOTH, HANGS]}, said).grade == AGREES


def test_podplan_itself_is_caught_when_the_recording_contradicts_it():
    blocked = recorded(cluster(["n0", "n1"], more=[budget("web", minAvailable=2)]), cluster(["n2", "n1"]))

    assert [grade(case, ask(case)).grade for case in (SMOOTH, HANGS, blocked)] == [AGREES, FALSE_SAFE, FALSE_ALARM]


@pytest.mark.parametrize(
    ("name", "most"), [(FALSE_SAFE, 0), (FALSE_ALARM, 6), (WRONG_OUTCOME, 6), (UNKNOWN, 15), (NO_ANSWER, 0)]
)
def test_a_series_of_300_fails_at_one_more_than_its_limit(name, most):
    good = grade(SMOOTH, answer("safe"))

    def series(count):
        return [good._replace(grade=name)] * count + [good] * (300 - count)

    assert (passes(series(most)), passes(series(most + 1))) == (True, False)
