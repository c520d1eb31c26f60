import pytest

from tests.builders import BORN, budget, drain, node, nodes, pod, pod_spec, running
from tests.diagnosis.operations.rehearsing import causes, finding, rehearse, restart, unready, verified

DOWN = {"conditions": [{"type": "Ready", "status": "Unknown"}]}


def fail(*names):
    return {"fail": {"nodes": list(names)}}


def terminating(objects, **metadata):
    unready(objects[-1])["metadata"] |= {"deletionTimestamp": BORN} | metadata
    return objects


def test_refusal_names_every_flag_and_the_full_command():
    scratch = pod_spec(volumes=[{"name": "tmp", "emptyDir": {}}])
    daemons, web = running("DaemonSet", "logs", ["n0", "n1", "n2"]), running("Deployment", "web", ["n0", "n1"], scratch)
    result = rehearse([*nodes(3), *daemons, *web, pod("solo", "n0")], {"drain": {"nodes": ["n0"]}})
    found = finding(result, "drain-refuses-pod")
    assert all(word in found.summary for word in ("logs-0", "web-0", "solo"))
    [fix] = [each for each in found.fixes if each.verified]
    assert fix.loses_data
    assert all(flag in fix.command for flag in ("--ignore-daemonsets", "--delete-emptydir-data", "--force"))


def test_daemons_alone_lose_nothing():
    objects = [*nodes(2), *running("DaemonSet", "logs", ["n0", "n1"])]
    [fix] = finding(rehearse(objects, {"drain": {"nodes": ["n0"]}}), "drain-refuses-pod").fixes
    assert (fix.verified, fix.loses_data) == (True, False)
    assert not causes(rehearse(objects, drain("n0")))


def test_bare_pod_is_lost_to_force_or_with_its_node():
    objects = [*nodes(2), pod("solo", "n0")]
    assert causes(rehearse(objects, drain("n0", force=True))) == {"drain-refuses-pod"}
    assert causes(rehearse(objects, {"fail": {"nodes": ["n0"], "deleted": True}})) == {"disruption-takes-all-replicas"}
    assert causes(rehearse(objects, fail("n0"))) == {"disruption-takes-all-replicas"}


def test_job_fails_only_past_its_backoff_limit():
    def job(limit):
        return [*nodes(2), *running("Job", "once", ["n0"], backoffLimit=limit)]

    found = finding(rehearse(job(0), fail("n0")), "disruption-takes-all-replicas")
    assert "backoffLimit of 0" in found.summary
    assert verified(found) == ["Raise the backoffLimit of job/once to 2"]
    assert not causes(rehearse(job(1), fail("n0")))


def test_finalizer_holds_the_drain():
    web = terminating(running("Deployment", "web", ["n1", "n2", "n0"]), finalizers=["example.test/hold"])
    found = finding(rehearse([*nodes(3), *web], drain("n0")), "pod-stuck-terminating")
    assert "example.test/hold" in found.summary
    assert verified(found)[0] == "Drain with --skip-wait-for-delete-timeout=60"


def test_pod_within_its_grace_period_is_not_stuck():
    web = terminating(running("Deployment", "web", ["n1", "n2", "n0"]), deletionTimestamp="2025-01-02T00:00:20Z")
    assert "pod-stuck-terminating" not in causes(rehearse([*nodes(3), *web], drain("n0")))


@pytest.mark.parametrize(
    ("version", "fix"), [("1.34.3", "taint it out-of-service"), ("1.24.0", "delete its Node object")]
)
def test_stateful_set_waits_for_its_pod_on_a_dead_node(version, fix):
    objects = [*nodes(2), node("dead", status=DOWN), *terminating(running("StatefulSet", "db", ["n0", "dead"]))]
    objects[2]["spec"]["taints"] = [{"key": "node.kubernetes.io/unreachable", "effect": "NoSchedule"}]
    found = finding(rehearse(objects, kube_version=version), "pod-stuck-terminating")
    assert "dead is down" in found.summary
    assert any(each.endswith(fix) for each in verified(found))
    assert not found.fixes[0].loses_data


def test_pod_that_tolerates_everything_is_stranded():
    tolerant = pod_spec(tolerations=[{"operator": "Exists"}])
    result = rehearse([*nodes(3), *running("Deployment", "web", ["n0", "n1"], tolerant)], fail("n0"))
    assert causes(result) == {"pod-stranded-on-lost-node"}
    assert not causes(rehearse([*nodes(3), *running("Deployment", "web", ["n0", "n1"])], fail("n0")))


def test_budget_helps_against_a_drain_but_not_a_failure():
    objects = [*nodes(3), *running("Deployment", "web", ["n0", "n0"])]
    drained = finding(rehearse(objects, drain("n0")), "disruption-takes-all-replicas")
    assert "Give deployment/web a budget with maxUnavailable 1" in verified(drained)
    objects.append(budget("web", maxUnavailable=1))
    assert "disruption-takes-all-replicas" not in causes(rehearse(objects, drain("n0")))
    lost = finding(rehearse(objects, fail("n0")), "disruption-takes-all-replicas")
    assert verified(lost) == ["Give deployment/web a hard spread by node"]


def test_zone_loss_asks_for_a_spread_by_zone():
    objects = [*nodes(4, zones=2), *running("Deployment", "web", ["n0", "n2"])]
    found = finding(rehearse(objects, {"fail": {"zone": "z0"}}), "disruption-takes-all-replicas")
    assert "in z0" in found.summary
    assert verified(found) == ["Give deployment/web a hard spread by zone"]


@pytest.mark.parametrize(
    ("spec", "words", "fix"),
    [
        (
            {"selector": {"matchLabels": {"name": "web"}}, "minAvailable": 1},
            "selects no pod",
            "the selector of deployment/web",
        ),
        ({"maxUnavailable": 2}, "lets them go", "maxUnavailable 1"),
    ],
)
def test_budget_that_does_not_protect_is_mended(spec, words, fix):
    objects = [*nodes(3), *running("Deployment", "web", ["n0", "n0"]), budget("web", **spec)]
    found = finding(rehearse(objects, drain("n0")), "disruption-takes-all-replicas")
    assert words in found.summary
    assert f"Give pdb/web {fix}" in verified(found)


def test_single_replica():
    result = rehearse([*nodes(3), *running("Deployment", "web", ["n0"])], drain("n0"))
    assert (result.verdict, causes(result)) == ("risky", {"disruption-takes-all-replicas"})
    assert "Give deployment/web 2 replicas and a budget with maxUnavailable 1" in verified(result.findings[0])


def test_drain_that_bypasses_the_budget():
    objects = [*nodes(3), *running("Deployment", "web", ["n0", "n0"]), budget("web", maxUnavailable=1)]
    found = finding(rehearse(objects, drain("n0", disableEviction=True)), "disruption-takes-all-replicas")
    assert "Drain without --disable-eviction" in verified(found)


def test_rollout_that_stops_every_pod_at_once():
    web = running("Deployment", "web", ["n0", "n1"], strategy={"rollingUpdate": {"maxUnavailable": "100%"}})
    found = finding(rehearse([*nodes(3), *web], restart()), "disruption-takes-all-replicas")
    assert verified(found) == ["Set maxUnavailable to 0 and maxSurge to 1"]
