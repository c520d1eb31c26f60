"""What a pod's spec says about its start and its end: delays, gates, finalizers and the configuration that it needs."""

import pytest

from tests.builders import container, drain, nodes, pod, pod_spec, running, simulate, times, workload


def with_container(**fields):
    return pod_spec(containers=[container(**fields)])


def assumed(result):
    return " ".join(each.summary for each in result.assumptions)


@pytest.mark.parametrize(
    ("hook", "grace", "verdict"),
    [
        ({"sleep": {"seconds": 60}}, 120, "unsafe"),
        ({"exec": {"command": ["/bin/sleep", "60"]}}, 120, "unsafe"),
        ({"exec": {"command": ["sh", "-c", "sleep 60 && nginx -s quit"]}}, 120, "unsafe"),
        ({"exec": {"command": ["sh", "-c", "test -f busy && sleep 60"]}}, 120, "safe"),
        ({"exec": {"command": ["sleep", "60"]}}, 20, "safe"),
        ({"sleep": {"seconds": 15}}, 120, "safe"),
    ],
)
def test_a_pod_sleeps_before_it_stops(hook, grace, verdict):
    pods = with_container(lifecycle={"preStop": hook}) | {"terminationGracePeriodSeconds": grace}
    web = running("Deployment", "web", ["n0", "n1", "n2"], pods)
    assert simulate([*nodes(4), *web], drain("n0", timeout="30s")).verdict == verdict


@pytest.mark.parametrize(
    ("probe", "delays"), [("readinessProbe", True), ("startupProbe", True), ("livenessProbe", False)]
)
def test_a_pod_is_not_ready_before_its_probes_begin(probe, delays):
    pods = with_container(**{probe: {"tcpSocket": {"port": 80}, "initialDelaySeconds": 200}})
    [ready] = times(simulate(nodes(1), manifests=[workload("Deployment", "web", 1, pods)]), "Ready")
    assert (200 <= ready < 230) == delays


@pytest.mark.parametrize(
    ("gate", "live", "unknowns"),
    [
        ("example.test/warm", False, ["readiness-gate"]),
        ("example.test/warm", True, []),
        ("target-health.elbv2.k8s.aws/web", False, []),
    ],
)
def test_a_readiness_gate_needs_a_sign_that_something_sets_it(gate, live, unknowns):
    gates = {"readinessGates": [{"conditionType": gate}]}
    other = pod("other", "n0", **gates if live else {})
    result = simulate([*nodes(1), other], manifests=[workload("Deployment", "web", 1, pod_spec(**gates))])
    assert [each.id for each in result.unknowns] == unknowns
    assert ("readiness gate" in assumed(result)) == (not unknowns)


@pytest.mark.parametrize(("stuck", "verdict"), [("example.test/hold", "unknown"), ("example.test/other", "safe")])
def test_a_finalizer_is_removed_unless_it_holds_another_pod(stuck, verdict):
    web = running("Deployment", "web", ["n1", "n2", "n0"])
    web[-1]["metadata"]["finalizers"] = ["example.test/hold"]
    held = pod("held", "n1", metadata={"deletionTimestamp": "2025-01-01T12:00:00Z", "finalizers": [stuck]})
    result = simulate([*nodes(4), *web, held], drain("n0"))
    assert (result.verdict, "finalizers on the pods of Deployment/default/web" in assumed(result)) == (
        verdict,
        verdict == "safe",
    )


def test_the_configuration_that_a_manifest_newly_requires_is_named():
    old = [{"configMapRef": {"name": "old"}}]
    new = [*old, {"configMapRef": {"name": "flags"}}, {"secretRef": {"name": "extra", "optional": True}}]
    pods = with_container(envFrom=new) | {"volumes": [{"name": "tls", "secret": {"secretName": "tls"}}]}
    web = running("Deployment", "web", ["n0"], with_container(envFrom=old))
    result = simulate([*nodes(2), *web], manifests=[workload("Deployment", "web", 1, pods)])
    assert result.verdict == "safe"
    assert "in time: ConfigMap flags and Secret tls." in assumed(result)
