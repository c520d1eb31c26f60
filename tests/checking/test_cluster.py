import pytest

from podplan.report.rendering import render
from tests.builders import apart, budget, node, nodes, owned_by, pod, pod_spec, running, spread
from tests.checking.cases import causes, check, deployment, fates, hpa, within

WEB = deployment("web", ["n0", "n1", "n2"])
CONTROL_PLANE = node("cp", taints=[{"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}])
STATIC = pod(
    "etcd-cp", "cp", metadata={"annotations": {"kubernetes.io/config.mirror": "x"}} | owned_by("Node", "cp", "v1")
)


def test_a_sound_cluster_survives_everything():
    result = check([*nodes(3, zones=3), *WEB, budget("web", maxUnavailable=1)])
    assert (result.verdict, result.findings) == ("safe", [])
    assert result.trials.counts == {"drain": 3, "rollout": 1, "node-loss": 3, "zone-loss": 3}
    assert fates(result, "web") == dict.fromkeys(["now", "drain", "rollout", "node-loss", "zone-loss"], "ok")


def test_one_finding_names_every_trial_that_shows_it():
    result = check([*nodes(4), *WEB, budget("web", minAvailable=3)])
    assert causes(result) == [("pdb-never-allows", "web", "error")]
    assert result.findings[0].trials == ["drain:n0", "drain:n1", "drain:n2"]
    assert (result.trials.folded, fates(result, "web")["drain"]) == (4, "stuck")


def test_two_budgets_on_one_node_are_both_named():
    api = deployment("api", ["n0", "n1", "n2"])
    result = check([*nodes(3), *WEB, *api, budget("web", minAvailable=3), budget("api", maxUnavailable=0)])
    assert sorted(causes(result)) == [("pdb-never-allows", "api", "error"), ("pdb-never-allows", "web", "error")]


@pytest.mark.parametrize(
    ("other", "folded"), [(node("n1"), 2), (node("n1", cpu="8"), 0), (node("n1", labels={"disk": "ssd"}), 0)]
)
def test_only_like_nodes_are_folded(other, folded):
    assert check([node("n0"), other, *deployment("web", ["n0", "n1"])]).trials.folded == folded


def test_the_only_node_and_the_only_zone_are_not_taken_away():
    result = check([CONTROL_PLANE, STATIC, node("n0", zone="z"), *deployment("web", ["n0", "n0"])])
    assert (result.verdict, result.trials.counts) == ("safe", {"drain": 1, "rollout": 1, "node-loss": 1})
    assert [each.workload for each in result.workloads] == ["Deployment/default/web"]


def test_a_daemon_set_is_not_a_victim_of_its_node():
    assert check([*nodes(3, zones=3), *running("DaemonSet", "agent", ["n0", "n1", "n2"])]).findings == []


def test_what_is_wrong_already_is_reported_once():
    result = check([*nodes(3, zones=3), *WEB, pod("huge", cpu="9")])
    assert [(each.cause, each.certainty, each.trials) for each in result.findings] == [
        ("requests-do-not-fit", "happening", ["now"])
    ]


def test_a_refused_drain_does_not_hide_what_comes_after():
    result = check([*nodes(2), pod("debug", "n0"), *deployment("solo", ["n0"]), budget("solo", minAvailable=1)])
    by_cause = {each.cause: each.trials for each in result.findings}
    assert "drain:n0" in by_cause["drain-refuses-pod"]
    assert by_cause["pdb-never-allows"] == ["forced-drain:n0"]


def test_a_rollout_that_cannot_surge_is_found():
    result = check([*nodes(3), *deployment("web", ["n0", "n1", "n2"], pod_spec(affinity=apart("web")))])
    surge = next(each for each in result.findings if each.cause == "rollout-cannot-surge")
    assert (surge.trials, fates(result, "web")["rollout"]) == (["rollout:Deployment/default/web"], "stuck")


def test_scale_in_goes_down_to_the_minimum_of_the_hpa():
    hosts = [node(f"n{n}", zone="a" if n < 3 else "b") for n in range(4)]
    web = deployment("web", ["n0", "n1", "n2", "n3", "n3", "n3"], pod_spec(topologySpreadConstraints=spread("web")))
    assert "scale-in" not in check([*hosts, *web]).trials.counts
    assert ("scale-in-skews-spread", "web", "warning") in causes(check([*hosts, *web, hpa("web", 3, 9)]))


def test_a_fault_without_a_symptom_is_a_warning():
    web = deployment("web", ["n0", "n1", "n2"], pod_spec(affinity=apart("typo")))
    assert causes(check([*nodes(3), *web])) == [("selector-matches-nothing", "web", "warning")]


def test_what_was_not_dumped_is_never_a_pass():
    result = check([*nodes(3), *WEB], complete=False)
    assert (result.verdict, fates(result, "web")["drain"]) == ("unknown", "unknown")
    assert {"PodDisruptionBudget", "HorizontalPodAutoscaler"} <= set(result.unknowns[0].subjects)


@pytest.mark.parametrize("narrowing", [{"namespace": "shop"}, {"selector": "app=cart"}])
def test_narrowing_changes_the_report_and_not_the_trials(narrowing):
    objects = [*nodes(3), *within("shop", deployment("cart", ["n0"])), *WEB, budget("web", minAvailable=3)]
    whole, part = check(objects), check(objects, **narrowing)
    assert (whole.verdict, part.verdict, part.out_of_scope) == ("unsafe", "risky", 1)
    assert part.trials == whole.trials
    assert [each.workload for each in part.workloads] == ["Deployment/shop/cart"]


def test_many_like_findings_are_one_entry():
    singles = [each for n in range(12) for each in deployment(f"app{n}", [f"n{n % 3}"])]
    result = check([*nodes(3), *singles], runs=1)
    text = render(result, "text").decode()
    assert (len(result.findings), text.count("disruption-takes-all-replicas")) == (12, 1)
    assert render(result, "wide").decode().count("disruption-takes-all-replicas") == 12


def test_the_text_fits_two_screens_however_much_is_wrong():
    objects = nodes(8, zones=2)
    for n in range(30):
        rules = [pod_spec(affinity=apart("typo")), pod_spec(nodeSelector={"kubernetes.io/hostname": f"n{n % 8}"}), None]
        objects += running(["Deployment", "StatefulSet"][n % 2], f"app{n}", [f"n{n % 8}"] * (n % 4 + 1), rules[n % 3])
        objects += [budget(f"app{n}", maxUnavailable=0), pod(f"bare{n}", "n0"), pod(f"big{n}", cpu="9")][: n % 5]
    result = check(objects, runs=1, complete=False)
    assert len(result.findings) > 50
    assert render(result, "text").count(b"\n") <= 80


@pytest.mark.parametrize(("joined", "named"), [("2025-01-01T00:10:00Z", True), ("2024-12-31T00:00:00Z", False)])
def test_pods_that_piled_up_before_the_other_nodes_joined(joined, named):
    first, second = nodes(2)
    second["metadata"]["creationTimestamp"] = joined
    result = check([first, second, *deployment("dns", ["n0", "n0"])])
    assert (("spread-domain-absent", "dns", "warning") in causes(result)) == named


@pytest.mark.parametrize(("label", "reported"), [("n0", False), ("elsewhere", True)])
def test_an_operators_agent_for_one_node_goes_with_it(label, reported):
    agent = pod("agent", "n0", {"node": label}, metadata=owned_by("Agent", "agent", "example.test/v1"))
    assert bool(check([*nodes(2), agent]).findings) == reported


def test_no_budget_is_said_to_be_missing_where_none_were_dumped():
    result = check([*nodes(2), *deployment("pair", ["n0", "n0"])], complete=False)
    outage = next(each for each in result.findings if each.cause == "disruption-takes-all-replicas")
    assert outage.replay.startswith("node-loss:n0")
    assert "no budget covers" not in outage.summary
