import pytest

from tests.builders import budget, drain, node, nodes, pod, pod_spec, running, simulate, times

WEB = "Deployment/default/web"
SCRATCH = pod_spec(volumes=[{"name": "tmp", "emptyDir": {}}])


@pytest.mark.parametrize(
    ("objects", "flag"),
    [
        (running("DaemonSet", "agent", ["n0"]), "ignoreDaemonsets"),
        (running("Deployment", "web", ["n0"], SCRATCH), "deleteEmptydirData"),
        ([pod("bare", "n0")], "force"),
    ],
)
def test_each_refusal_has_its_flag(objects, flag):
    refused, allowed = (simulate([*nodes(2), *objects], drain("n0", **{flag: given})) for given in (False, True))
    assert (refused.verdict, refused.outcomes[0].stopped_by, times(refused, "Evicted")) == ("unsafe", "refusal", [])
    assert allowed.outcomes[0].drained


def test_a_mirror_pod_stays():
    mirror = pod("etcd", "n0", metadata={"annotations": {"kubernetes.io/config.mirror": "x"}})
    result = simulate([*nodes(2), mirror], drain("n0"))
    assert (result.verdict, result.outcomes[0].placement) == ("safe", {"Pod/default/etcd": {"n0": 1}})


@pytest.mark.parametrize(("version", "evictions"), [("1.22.4", 0), ("1.23.6", 1)])
def test_old_kubectl_stops_at_the_first_failed_node(version, evictions):
    objects = [*nodes(3), pod("bare", "n0"), *running("Deployment", "web", ["n1"])]
    assert len(times(simulate(objects, drain("n0", "n1"), kube_version=version), "Evicted")) == evictions


def test_a_budget_lets_the_second_pod_go_once_the_first_is_back():
    objects = [*nodes(3), *running("Deployment", "web", ["n0", "n0", "n1"]), budget("web", maxUnavailable=1)]
    result = simulate(objects, drain("n0"))
    assert {(each.drained, each.min_ready[WEB]) for each in result.outcomes} == {(True, 2)}
    assert times(result, "Evicted")[1] in (10, 15, 20)


@pytest.mark.parametrize(
    ("flags", "stopped_by"), [({}, "blocked"), ({"timeout": "1m"}, "blocked"), ({"disableEviction": True}, None)]
)
def test_a_budget_that_never_allows(flags, stopped_by):
    objects = [*nodes(3), *running("Deployment", "web", ["n0", "n1"]), budget("web", minAvailable="100%")]
    result = simulate(objects, drain("n0", **flags))
    assert result.outcomes[0].stopped_by == stopped_by
    assert ("web-0: pdb/web" in result.summary) == bool(stopped_by)


def test_two_budgets_on_one_pod_are_fatal():
    second = budget("web", minAvailable=0) | {"metadata": {"name": "again"}}
    objects = [*nodes(3), *running("Deployment", "web", ["n0", "n1"]), budget("web", minAvailable=0), second]
    assert simulate(objects, drain("n0")).outcomes[0].stopped_by == "refusal"


@pytest.mark.parametrize(("policy", "drained"), [({}, False), ({"unhealthyPodEvictionPolicy": "AlwaysAllow"}, True)])
def test_an_unready_pod_under_a_spent_budget(policy, drained):
    objects = running("Deployment", "web", ["n0", "n1"])
    objects[-2]["status"]["conditions"][0]["status"] = "False"
    result = simulate([*nodes(3), *objects, budget("web", minAvailable=2, **policy)], drain("n0"))
    assert result.outcomes[0].drained is drained


@pytest.mark.parametrize(("patience", "drained"), [(0, False), (60, True)])
def test_an_overdue_pod_stays_and_holds_the_drain(patience, drained):
    objects = running("Deployment", "web", ["n0"])
    objects[-1]["metadata"] |= {"deletionTimestamp": "2025-01-01T12:00:00Z", "finalizers": ["example.test/hold"]}
    result = simulate([*nodes(2), *objects], drain("n0", skipWaitForDeleteTimeout=patience))
    assert result.outcomes[0].drained is drained


@pytest.mark.parametrize(("surge", "unavailable", "unschedulable"), [(1, 0, False), (0, 1, True)])
def test_an_upgrade_replaces_each_node(surge, unavailable, unschedulable):
    objects = [*nodes(2, labels={"pool": "a"}), *running("Deployment", "web", ["n0", "n1"], pod_spec("3"))]
    step = {"upgrade": {"selector": "pool=a", "maxSurge": surge, "maxUnavailable": unavailable}}
    result = simulate(objects, step)
    assert [each.placement[WEB] for each in result.outcomes] == [{"n0-new": 1, "n1-new": 1}]
    assert bool(times(result, "Unschedulable")) is unschedulable


def test_an_upgrade_stops_where_a_drain_hangs():
    objects = [*nodes(2, labels={"pool": "a"}), *running("Deployment", "web", ["n0"]), budget("web", minAvailable=1)]
    result = simulate(objects, {"upgrade": {"selector": "pool=a"}})
    assert (result.verdict, times(result, "NodeRemoved"), result.outcomes[0].stopped_by) == ("unsafe", [], "blocked")


def test_a_drain_that_is_cut_short_is_not_called_safe():
    objects = [node("n0"), node("n1"), node("n2"), *running("Deployment", "web", ["n0", "n1"])]
    assert simulate(objects, drain("n0"), duration="1s").verdict == "unknown"
