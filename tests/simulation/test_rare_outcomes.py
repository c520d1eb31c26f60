"""With default options, bad outcomes that few runs show are still found, on cheap rehearsals and on costly ones."""

import pytest

import podplan
from podplan.api.simulating import rehearse
from podplan.diagnosis.checking import running as trial_running
from podplan.simulation.exploring.explorer import Effort
from tests.builders import drain, load, node, nodes, pod_spec, running

IGNORING_BIG = """
apiVersion: podplan/v1
kind: IgnoreList
ignore:
  - cause: no-node-matches
    reason: big
  - cause: drain-replacement-pending
    subject: Deployment/default/big
    reason: big
  - cause: requests-do-not-fit
    subject: Deployment/default/big
    reason: big
"""


def sized(cpu, label):
    return pod_spec(cpu, nodeSelector={label: "yes"})


def ballast(pods):
    """Pods on the drained node that have one place to go. They make each run longer, and change no odds."""
    spec = sized("10m", "ballast") | {"terminationGracePeriodSeconds": 1}
    others = (running("Deployment", f"c{n:02}", ["old", "spare"], spec) for n in range(pods))
    return [node("spare", labels={"ballast": "yes"}), *(obj for each in others for obj in each)]


def crowding_out(among, special, *, first=0, small="a-small"):
    """`big` fits only the special nodes. It stays Pending if a small pod has got to each of them first."""
    marks = [{"work": "yes"} | ({"special": "yes"} if 0 <= n - first < special else {}) for n in range(among)]
    objects = [node("old", cpu="64"), *(node(f"p{n:02}", labels=each) for n, each in enumerate(marks))]
    for n in range(special):
        objects += running("Deployment", f"{small}{n}", ["old"], sized("2", "work"))
    return [*objects, *running("Deployment", "big", ["old"], sized("3", "special"))], drain("old")


def late_shutdown():
    """The drain times out if the pod takes longer than usual to stop."""
    objects = [node("old", cpu="64"), *nodes(1, labels={"work": "yes"})]
    return [*objects, *running("Deployment", "slow", ["old"], sized("1", "work"))], drain("old", timeout="7s")


RARE = {
    "one run in 25": late_shutdown(),
    "one run in 100": crowding_out(50, 1),
    "one run in 1,000": crowding_out(26, 2),
    "only by search": crowding_out(40, 3),
}


@pytest.mark.parametrize("pods", [0, 16], ids=["cheap", "costly"])
@pytest.mark.parametrize("name", RARE)
def test_a_rare_outcome_is_found(name, pods):
    objects, step = RARE[name]
    result = podplan.simulate(load([*objects, *ballast(pods)]), [step], fixes="none")
    assert result.verdict == "unsafe"
    assert ("times out on slow-0" if name == "one run in 25" else "deployment/big stays Pending") in result.summary


@pytest.mark.parametrize(("among", "special", "first"), [(26, 2, 24), (40, 3, 17), (60, 5, 31)])
@pytest.mark.parametrize("small", ["a-small", "small"])
def test_a_crowded_out_pod_is_found_whatever_the_names(among, special, first, small):
    objects, step = crowding_out(among, special, first=first, small=small)
    cluster = load([*objects, *ballast(16)])
    result = podplan.simulate(cluster, [step], runs=2, search=16, fixes="none")
    assert "deployment/big stays Pending" in result.summary
    assert podplan.simulate(cluster, [step], replay=result.findings[0].replay, fixes="none").verdict == "unsafe"


@pytest.mark.parametrize(("pods", "asked", "made"), [(16, None, 20), (16, 30, 30), (1, None, 200)])
def test_only_a_costly_rehearsal_stops_when_its_runs_end_alike(pods, asked, made):
    cluster = load([node("old"), *ballast(pods)])
    assert podplan.simulate(cluster, [drain("old")], runs=asked, fixes="none").runs == made


def test_varied_runs_stop_once_no_symptom_is_rare():
    def runs_made(objects, step):
        return podplan.simulate(load([*objects, *ballast(30)]), [step], fixes="none").runs

    with_room = [node("old", cpu="64"), *nodes(4, labels={"work": "yes"})]
    assert runs_made([*with_room, *running("Deployment", "web", ["old"], sized("1", "work"))], drain("old")) in (
        50,
        100,
    )
    assert runs_made(*RARE["only by search"]) == 200


def test_a_costly_search_gives_up_when_hostile_runs_show_nothing_new():
    objects = [node("old", cpu="64"), *nodes(4, labels={"work": "yes"}), *ballast(16)]
    cluster = load([*objects, *running("Deployment", "web", ["old"], sized("1", "work"))])
    searched = [
        rehearse(cluster, [drain("old")], Effort(search=each), None).exploration.searched for each in (None, 30)
    ]
    assert searched == [11, 30]


def test_a_costly_rehearsal_that_always_fails_stops_early_unless_that_is_ignored(tmp_path):
    objects = [node("old", cpu="64"), *nodes(4, labels={"work": "yes"}), *ballast(30)]
    for name, cpu in (("web", "1"), ("big", "9")):
        objects += running("Deployment", name, ["old"], sized(cpu, "work"))
    ignore_list = tmp_path / "ignore.yaml"
    ignore_list.write_text(IGNORING_BIG)
    cluster = load(objects)
    counted = podplan.simulate(cluster, [drain("old")], fixes="none")
    ignored = podplan.simulate(cluster, [drain("old")], fixes="none", ignore_files=ignore_list)
    assert (counted.verdict, counted.runs) == ("unsafe", 20)
    assert ignored.verdict != "unsafe" and ignored.runs > 20


def test_a_check_with_one_hostile_run_for_each_trial_sets_two_pods_against_each_other(monkeypatch):
    monkeypatch.setattr(trial_running, "_WORK", 2000)
    objects, _ = crowding_out(26, 1)
    objects += [node("other", cpu="64", labels={"other": "yes"})]
    for number in range(20):
        objects += running("Deployment", f"c{number}", ["other"], sized("10m", "other"))
    result = podplan.check(load(objects), fixes="none")
    assert result.trials.search == 1
    assert any(each.cause == "requests-do-not-fit" and "drain:old" in each.trials for each in result.findings)


@pytest.mark.parametrize(("among", "special"), [(26, 2), (40, 3)])
def test_a_check_whose_trials_stop_early_finds_a_crowded_out_pod(among, special):
    objects, _ = crowding_out(among, special)
    result = podplan.check(load([*objects, *ballast(16)]), fixes="none")
    errors = [each for each in result.findings if each.severity == "error" and "drain:old" in each.trials]
    assert ("requests-do-not-fit", "Deployment/default/big") in [(each.cause, each.subject) for each in errors]
