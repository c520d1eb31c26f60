"""Each flag of `drain` and `upgrade`, from the command line to its effect on the timeline."""

import json

import pytest

from podplan.cli.main import main
from tests.builders import NOW, budget, node, nodes, pod, pod_spec, running, write

WEB = running("Deployment", "web", ["n0", "n1"])
SCRATCH = running("Deployment", "web", ["n0", "n1"], pod_spec(volumes=[{"name": "tmp", "emptyDir": {}}]))
ORPHAN = running("DaemonSet", "agent", ["n0"])[1:]


@pytest.fixture
def rehearse(tmp_path, capsys):
    def run(command, objects):
        cluster = ["--from", write(tmp_path / "c.json", objects), "--complete", "--now", NOW]
        main([*command.split(), *cluster, "--runs", "1", "--search", "0", "--fixes", "none", "-o", "json"])
        return json.loads(capsys.readouterr().out)

    return run


def events(result, name, field="at"):
    return [each[field] for each in result["timeline"] if each["event"] == name]


def stopped_by(result):
    return result["outcomes"][0]["stoppedBy"]


@pytest.mark.parametrize(
    ("flag", "evicted"),
    [("", ["api-0", "web-0"]), ("--pod-selector app=web", ["web-0"]), ("--pod-selector app!=web", ["api-0"])],
)
def test_the_pod_selector_chooses_what_is_evicted(flag, evicted, rehearse):
    result = rehearse(f"drain n0 {flag}", [*nodes(3), *WEB, *running("Deployment", "api", ["n0", "n1"])])
    assert sorted(events(result, "Evicted", "subject")) == [f"Pod/default/{name}" for name in evicted]


def test_a_pod_outside_the_selector_needs_no_flag(rehearse):
    assert rehearse("drain n0 --pod-selector app=web", [*nodes(3), *WEB, pod("bare", "n0")])["verdict"] == "safe"


@pytest.mark.parametrize("how", ["", "--disable-eviction"])
@pytest.mark.parametrize(
    ("flag", "seconds"), [("", 30), ("--grace-period 7", 7), ("--grace-period 90", 90), ("--grace-period 0", 0)]
)
def test_the_grace_period_replaces_that_of_a_pod_that_is_slow_to_stop(how, flag, seconds, rehearse):
    result = rehearse(f"drain n0 --pod-shutdown 10m {how} {flag}", [*nodes(3), *WEB])
    assert events(result, "Drained") == [seconds]


@pytest.mark.parametrize(("timeout", "stopped"), [("29s", "blocked"), ("31s", None)])
def test_the_timeout_gives_up_on_a_slow_pod(timeout, stopped, rehearse):
    assert stopped_by(rehearse(f"drain n0 --pod-shutdown 10m --timeout {timeout}", [*nodes(3), *WEB])) == stopped


@pytest.mark.parametrize(("patience", "drained"), [(59, True), (61, False)])
def test_only_a_pod_that_is_overdue_by_more_than_the_given_time_is_skipped(patience, drained, rehearse):
    overdue = pod(
        "held", "n0", metadata={"deletionTimestamp": "2025-01-01T23:59:00Z", "finalizers": ["example.test/a"]}
    )
    result = rehearse(f"drain n0 --skip-wait-for-delete-timeout {patience}", [*nodes(2), overdue])
    assert result["outcomes"][0]["drained"] is drained


def test_disabling_eviction_deletes_past_a_budget(rehearse):
    result = rehearse("drain n0 --disable-eviction", [*nodes(3), *WEB, budget("web", minAvailable=2)])
    assert (stopped_by(result), events(result, "Deleted", "subject")) == (None, ["Pod/default/web-0"])


def test_a_pod_whose_daemon_set_is_gone_needs_force(rehearse):
    refused = rehearse("drain n0 --ignore-daemonsets", [*nodes(2), *ORPHAN])
    assert (refused["verdict"], stopped_by(refused), events(refused, "Evicted")) == ("unsafe", "refusal", [])
    assert "--force" in refused["summary"]
    forced = rehearse("drain n0 --force", [*nodes(2), *ORPHAN])
    assert (stopped_by(forced), events(forced, "Evicted", "subject")) == (None, ["Pod/default/agent-0"])


def test_force_does_not_evict_the_pod_of_a_living_daemon_set(rehearse):
    result = rehearse("drain n0 --force --ignore-daemonsets", [*nodes(2), *running("DaemonSet", "agent", ["n0", "n1"])])
    assert (stopped_by(result), events(result, "Evicted")) == (None, [])


@pytest.mark.parametrize(("flag", "removed"), [("", []), ("--force", ["n0"])])
def test_an_upgrade_needs_force_for_a_bare_pod(flag, removed, rehearse):
    assert events(rehearse(f"upgrade n0 {flag}", [*nodes(2), pod("bare", "n0")]), "NodeRemoved", "node") == removed


def test_an_upgrade_needs_no_flag_for_daemons_or_scratch_space(rehearse):
    result = rehearse("upgrade n0", [*nodes(3), *SCRATCH, *running("DaemonSet", "agent", ["n0", "n1", "n2"])])
    assert (result["verdict"], events(result, "NodeRemoved", "node")) == ("safe", ["n0"])


@pytest.mark.parametrize(
    ("pace", "added", "cordoned"),
    [
        ("", 1, 0),
        ("--max-surge 3", 3, 0),
        ("--max-surge 30%", 2, 0),
        ("--max-surge 0 --max-unavailable 2", 2, 2),
        ("--max-surge 0 --max-unavailable 30%", 1, 1),
        ("--max-surge 2 --max-unavailable 1", 3, 1),
    ],
)
def test_the_first_wave_of_an_upgrade(pace, added, cordoned, rehearse):
    """Of five nodes, 30% is two for the surge and one for the unavailable."""
    result = rehearse(f"upgrade -l pool=a --node-startup 60s {pace}", nodes(5, labels={"pool": "a"}))
    assert (events(result, "NodeAdded").count(60), events(result, "Cordoned").count(0)) == (added, cordoned)
    assert len(events(result, "NodeRemoved")) == 5


@pytest.mark.parametrize(("taint", "pending"), [("dedicated", 1), ("node.kubernetes.io/disk-pressure", 0)])
def test_a_new_node_has_the_taints_of_the_old_one_but_not_its_troubles(taint, pending, rehearse):
    objects = [node("n0", taints=[{"key": taint, "effect": "NoSchedule"}]), *running("Deployment", "web", ["n0"])]
    assert sum(rehearse("upgrade n0", objects)["outcomes"][0]["pending"].values()) == pending
