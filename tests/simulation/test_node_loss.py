import pytest

from tests.builders import nodes, pod_spec, running, simulate, thing, times

WEB, DB = "Deployment/default/web", "StatefulSet/default/db"


def fail(*names, **fields):
    return {"fail": {"nodes": list(names)} | fields}


@pytest.mark.parametrize(("version", "evicted_at"), [("1.31.4", 340), ("1.32.3", 350)])
def test_a_pod_is_replaced_after_the_grace_period_and_its_toleration(version, evicted_at):
    result = simulate([*nodes(3), *running("Deployment", "web", ["n0", "n1"])], fail("n0"), kube_version=version)
    assert (times(result, "TaintEvicted"), result.verdict) == ([evicted_at], "safe")


@pytest.mark.parametrize(
    ("steps", "pods", "verdict"),
    [
        ([fail("n0")], 1, "risky"),
        ([fail("n0", deleted=True)], 2, "safe"),
        (
            [fail("n0"), {"taint": {"nodes": ["n0"], "taint": "node.kubernetes.io/out-of-service=x:NoExecute"}}],
            2,
            "safe",
        ),
        ([fail("n0"), {"recover": {"nodes": ["n0"]}}], 2, "safe"),
    ],
)
def test_a_stateful_pod_on_a_dead_node_comes_back_only_when_its_object_goes(steps, pods, verdict):
    result = simulate([*nodes(3), *running("StatefulSet", "db", ["n0", "n1"])], *steps)
    assert (sum(result.outcomes[0].placement[DB].values()), result.verdict) == (pods, verdict)


def test_a_node_that_returns_in_time_keeps_its_pods():
    objects = [*nodes(3), *running("Deployment", "web", ["n0", "n1"])]
    result = simulate(objects, fail("n0"), {"at": "2m", "recover": {"nodes": ["n0"]}})
    assert (times(result, "TaintEvicted"), times(result, "Ready")) == ([], [130])


@pytest.mark.parametrize(
    ("count", "zones", "lost", "tainted_at"),
    [
        (6, 2, ["n0", "n2", "n4"], [50, 60, 70]),
        (5, 1, ["n0", "n1", "n2"], []),
        (51, 1, [f"n{n}" for n in range(30)], [50 + 100 * n for n in range(30)]),
        (2, 2, ["n0", "n1"], []),
    ],
    ids=["a whole zone", "most of a small zone", "most of a large zone", "everything"],
)
def test_the_zone_rate_limits(count, zones, lost, tainted_at):
    assert times(simulate(nodes(count, zones), fail(*lost), runs=1), "Tainted") == tainted_at


def test_a_pod_that_tolerates_the_loss_for_ever_is_missing_for_ever():
    web = running("Deployment", "web", ["n0", "n1"], pod_spec(tolerations=[{"operator": "Exists"}]))
    assert simulate([*nodes(3), *web], fail("n0")).verdict == "unsafe"


def test_a_no_execute_taint_ignores_budgets_and_evicts_at_once():
    objects = [*nodes(3), *running("Deployment", "web", ["n0", "n0"])]
    result = simulate(objects, {"taint": {"nodes": ["n0"], "taint": "repair:NoExecute"}})
    assert (times(result, "TaintEvicted"), result.outcomes[0].min_ready[WEB], result.verdict) == ([0, 0], 0, "unsafe")


@pytest.mark.parametrize(("account", "verdict"), [("runner", "safe"), ("default", "unsafe")])
def test_a_replacement_that_admission_refuses_is_not_waiting_for_the_node(account, verdict):
    job = running(
        "Job", "batch", ["n0", "n1"], pod_spec(restartPolicy="Never", serviceAccountName="runner"), parallelism=2
    )
    accounts = [thing("ServiceAccount", name) for name in dict.fromkeys(("default", account))]
    assert simulate([*nodes(2), *job, *accounts], fail("n0")).verdict == verdict
