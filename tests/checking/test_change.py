import podplan
from tests.builders import apart, budget, load, node, nodes, pod, pod_spec, spread, workload
from tests.checking.cases import causes, check, deployment, fates, within

WEB = deployment("web", ["n0", "n1", "n2"])
SOLO = deployment("solo", ["n0"])


def test_old_problems_are_left_out():
    objects = [*nodes(3), *WEB, *SOLO, budget("web", minAvailable=3), pod("huge", cpu="9")]
    assert check(objects).verdict == "unsafe"
    new_image = pod_spec() | {"containers": [pod_spec()["containers"][0] | {"image": "app:2"}]}
    result = check(objects, [workload("Deployment", "solo", 1, new_image)], runs=10)
    assert (result.verdict, result.findings) == ("safe", [])


def test_a_new_budget_is_found_at_its_line():
    result = check([*nodes(3), *WEB, *SOLO], [budget("web", minAvailable=3)])
    assert causes(result) == [("pdb-never-allows", "web", "error")]
    assert result.findings[0].source.file.endswith("manifests.json")


def test_a_change_that_takes_the_spare_room_harms_others():
    objects = [*nodes(3), *deployment("web", ["n0", "n1", "n2"], pod_spec("1500m"))]
    assert check(objects).verdict == "safe"
    result = check(objects, within("other", [workload("DaemonSet", "agent", pods=pod_spec("1200m"))]))
    assert result.verdict == "unsafe"
    assert ("requests-do-not-fit", "web", "error") in causes(result)


def test_more_of_an_old_problem_is_reported():
    pods = pod_spec(affinity=apart("web"))
    objects = [*nodes(3), *deployment("web", ["n0", "n1", "n2"], pods)]
    assert check(objects, [workload("Deployment", "web", 3, pods)]).findings == []
    worse = check(objects, [workload("Deployment", "web", 4, pods)])
    assert next(each for each in worse.findings if each.cause == "anti-affinity-blocks").trials[0] == "apply"


def test_a_placement_that_only_some_runs_give_is_not_missed():
    hosts = [node(f"n{n}", zone="b" if n else "a") for n in range(3)]
    pods = pod_spec(topologySpreadConstraints=spread("web", "kubernetes.io/hostname"))
    for runs in (1, 20):
        result = check(hosts, [workload("Deployment", "web", 2, pods)], runs=runs, search=None)
        (outage,) = [each for each in result.findings if each.cause == "disruption-takes-all-replicas"]
        assert (outage.trials, outage.certainty) == (["zone-loss:b"], "possible")
        assert result.trials.placements > 1


def test_trials_that_the_change_cannot_affect_are_skipped():
    hosts = [node(f"n{n}", cpu=str(4 + n), labels={"pool": "ab"[n // 2]}) for n in range(4)]
    old = within("old", deployment("old", ["n0", "n1"], pod_spec(nodeSelector={"pool": "a"})))
    in_own_pool = workload("Deployment", "new", 2, pod_spec(nodeSelector={"pool": "b"}))
    result = check([*hosts, *old], [in_own_pool])
    assert (result.trials.skipped, result.trials.counts) == (5, {"drain": 2, "rollout": 1, "node-loss": 2})
    assert check([*hosts, *old], [workload("DaemonSet", "everywhere")]).trials.skipped == 0


def test_a_default_namespace_does_not_hide_the_change():
    result = check(nodes(3), within("shop", [workload("Deployment", "cart", 1)]), namespace="default")
    assert causes(result) == [("disruption-takes-all-replicas", "cart", "warning")]


def test_a_new_image_is_not_blamed_for_an_old_spread_rule():
    hosts = [node(f"n{n}", zone="abc"[n % 3]) for n in range(6)]
    pods = pod_spec(topologySpreadConstraints=spread("web"))
    objects = [*hosts, *deployment("web", ["n0", "n1", "n2"], pods)]
    assert check(objects).findings
    bumped = pods | {"containers": [pods["containers"][0] | {"image": "app:2"}]}
    result = check(objects, [workload("Deployment", "web", 3, bumped)], runs=20)
    assert (result.verdict, result.findings, result.trials.counts) == ("safe", [], {})


def test_a_rollout_that_fails_is_reported_though_a_restart_would_fail_too():
    pods = pod_spec(affinity=apart("web"))
    bumped = pods | {"containers": [pods["containers"][0] | {"image": "app:2"}]}
    result = check(
        [*nodes(3), *deployment("web", ["n0", "n1", "n2"], pods)], [workload("Deployment", "web", 3, bumped)]
    )
    assert (result.verdict, result.findings[0].trials) == ("unsafe", ["apply"])


def test_a_fix_is_not_blamed_for_another_statefulset_on_the_lost_node():
    hosts = [node(f"n{n}", zone="abc"[n]) for n in range(3)]
    budgets = [budget(name, maxUnavailable=0) for name in ("db", "web")]
    manifests = [workload("StatefulSet", "db", 1), workload("Deployment", "web", 1), *budgets]
    result = podplan.check(load(hosts, manifests), jobs=1)
    (outage,) = [
        each
        for each in result.findings
        if (each.cause, each.subject) == ("disruption-takes-all-replicas", "Deployment/default/web")
    ]
    assert outage.fixes[0].verified


def test_a_daemonset_that_rolls_all_at_once_is_down_in_the_table():
    strategy = {"rollingUpdate": {"maxUnavailable": "100%"}}
    result = check(nodes(3), [workload("DaemonSet", "agent", updateStrategy=strategy)])
    assert fates(result, "agent")["rollout"] == "down"
