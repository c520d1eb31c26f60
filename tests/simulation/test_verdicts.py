import pytest

from tests.builders import HOSTNAME, REQUIRED, drain, node, nodes, pod, pod_spec, running, simulate, workload

TOGETHER = {"podAffinity": {REQUIRED: [{"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {"app": "web"}}}]}}
ONE_ROOMY_NODE = [node("n0"), node("n1", cpu="50m")]


@pytest.mark.parametrize(
    ("objects", "manifest", "verdict"),
    [
        (ONE_ROOMY_NODE, workload("Deployment", "web", 3), "unsafe"),
        (ONE_ROOMY_NODE, workload("Deployment", "web", 2), "risky"),
        (nodes(1), workload("Deployment", "web", 3), "safe"),
        (nodes(2), workload("Deployment", "web", 3, pod_spec(affinity=TOGETHER)), "safe"),
        (nodes(2), workload("Deployment", "web", 3, pod_spec(nodeSelector={HOSTNAME: "n0"})), "safe"),
    ],
)
def test_replicas_on_one_node(objects, manifest, verdict):
    assert simulate(objects, manifests=[manifest]).verdict == verdict


@pytest.mark.parametrize(("on", "verdict"), [(["n0"], "risky"), (["n0", "n0"], "unsafe"), (["n0", "n1"], "safe")])
def test_losing_the_last_ready_pod(on, verdict):
    assert simulate([*nodes(4), *running("Deployment", "web", on)], drain("n0")).verdict == verdict


def test_scaling_to_zero_is_asked_for():
    objects = [*nodes(2), *running("Deployment", "web", ["n0", "n1"])]
    assert simulate(objects, {"scale": {"workload": "deploy/web", "replicas": 0}}).verdict == "safe"


def test_what_was_wrong_before_counts_only_when_the_cluster_itself_is_judged():
    objects = [*nodes(2), pod("huge", cpu="64")]
    drained, left_alone = simulate(objects, drain("n0")), simulate(objects)
    assert (drained.verdict, {each.severity for each in drained.findings}) == ("safe", {"info"})
    assert left_alone.verdict == "unsafe"


def test_an_absent_kind_is_never_taken_for_empty():
    result = simulate([*nodes(3), *running("Deployment", "web", ["n0", "n1"])], drain("n0"), complete=False)
    assert result.verdict == "unknown"
    assert "PodDisruptionBudget" in result.unknowns[0].subjects
    assert "kubectl get" in result.unknowns[0].remedy


@pytest.mark.parametrize(("complete", "verdict"), [(True, "unsafe"), (False, "unknown")])
def test_an_error_that_rests_on_an_absent_kind_is_unknown(complete, verdict):
    web = workload(
        "Deployment", "web", 1, pod_spec(volumes=[{"name": "d", "persistentVolumeClaim": {"claimName": "d"}}])
    )
    assert simulate(nodes(2), manifests=[web], complete=complete).verdict == verdict


def test_a_certain_error_outranks_an_unknown():
    assert (
        simulate(nodes(2), manifests=[workload("Deployment", "web", 1, pod_spec("64"))], complete=False).verdict
        == "unsafe"
    )


def test_a_pod_that_the_real_scheduler_refused_but_that_fits_here_is_an_unknown():
    refused = {"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]}
    assert simulate([*nodes(2), pod("odd", status=refused)]).verdict == "unknown"


def test_a_later_step_does_not_change_how_grave_an_outage_was():
    def verdict(on, replicas):
        scale = {"scale": {"workload": "deploy/web", "replicas": replicas}}
        return simulate([*nodes(4), *running("Deployment", "web", on)], drain("n0"), scale).verdict

    assert (verdict(["n0", "n0"], 1), verdict(["n0"], 2)) == ("unsafe", "risky")


def test_a_rollout_that_has_finished_is_not_stuck_after_a_later_loss():
    objects = [*nodes(3), *running("StatefulSet", "db", ["n0", "n1", "n2"])]
    assert simulate(objects, {"restart": {"workload": "sts/db"}}, {"fail": {"nodes": ["n0"]}}).verdict == "risky"


@pytest.mark.parametrize("pin", [{"nodeSelector": {HOSTNAME: "n5"}}, {"nodeName": "n5"}])
def test_the_search_tells_apart_a_node_that_a_later_pod_names(pin):
    first, second = workload("Deployment", "a", 1, pod_spec("3")), workload("Deployment", "b", 1, pod_spec("3", **pin))
    steps = [{"apply": {"objects": [each]}} for each in (first, second)]
    assert simulate(nodes(30), *steps, runs=1, search=500, group_by="consequence").verdict == "unsafe"
