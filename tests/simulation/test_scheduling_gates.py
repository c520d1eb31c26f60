"""A gated pod is not scheduled and asks for no node. Who lifts the gate, and when, is unknown."""

import pytest

from tests.builders import explain, nodes, pod, pod_spec, simulate, times, workload

WEB = "Deployment/default/web"
GATES = [{"name": "example.test/quota"}]
GROUPS = "{apiVersion: podplan/v1, kind: NodeGroups, groups: [{name: work, instanceType: m5.xlarge, maxSize: 3}]}"


def test_a_gated_pod_stays_pending_and_makes_the_verdict_unknown():
    result = simulate(nodes(2), manifests=[workload("Deployment", "web", 2, pod_spec(schedulingGates=GATES))])
    assert (result.verdict, result.outcomes[0].pending, times(result, "Scheduled")) == ("unknown", {WEB: 2}, [])
    assert [list(each.subjects) for each in result.unknowns if "scheduling gate" in each.summary] == [[WEB]]


@pytest.mark.parametrize(("version", "placed"), [("1.26.3", 1), ("1.27.3", 0)])
def test_gates_hold_from_1_27(version, placed):
    result = simulate([*nodes(2), pod("held", schedulingGates=GATES)], kube_version=version)
    assert len(times(result, "Scheduled")) == placed


def test_explain_names_the_gate_and_says_where_the_pod_would_go():
    [held] = explain([*nodes(1), pod("held", schedulingGates=GATES)], "held").pods
    assert "held by its scheduling gate example.test/quota" in held.summary
    assert (held.node, held.best) == (None, ["n0"])


@pytest.mark.parametrize(("gates", "scale_ups"), [([], 1), (GATES, 0)])
def test_no_group_grows_for_a_gated_pod(gates, scale_ups, tmp_path):
    (tmp_path / "groups.yaml").write_text(GROUPS)
    objects = [*nodes(1, cpu="1"), pod("held", cpu="2", schedulingGates=gates)]
    assert len(simulate(objects, node_groups=tmp_path / "groups.yaml").outcomes[0].scale_ups) == scale_ups
    [held] = explain(objects, "held", node_groups=tmp_path / "groups.yaml").pods
    assert ("no scheduler has marked it" in held.scale_up.summary) is bool(gates)
