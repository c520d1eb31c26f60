import json

import pytest
import yaml

from podplan.cli.main import main
from tests.builders import explain, node, nodes, pod, pod_spec, running, workload, write

IMAGE = {"images": [{"names": ["app:1"], "sizeBytes": 900_000_000}]}
LATER = {"creationTimestamp": "2025-01-01T06:00:00Z"}


@pytest.fixture
def run(tmp_path, capsys):
    def run(objects, *words):
        code = main(["explain", "--from", write(tmp_path / "c.json", objects), "--complete", "--fixes", "none", *words])
        return code, *capsys.readouterr()

    return run


def test_a_pending_pod_gets_numbers_and_the_closest_node_first(run):
    objects = [node("far", cpu="100m"), node("near", cpu="1"), pod("old", "near", cpu="880m"), pod("web", cpu="500m")]
    code, out, _ = run(objects, "web")
    assert (code, out.splitlines()[0]) == (0, "default/web fits none of the 2 nodes: not enough cpu.")
    assert out.index("needs 500m, 120m free") < out.index("needs 500m, 100m free")


def test_json_and_yaml_say_the_same(run):
    objects = [*nodes(2), pod("web", labels={"on": "no"})]
    assert json.loads(run(objects, "-o", "json")[1]) == yaml.safe_load(run(objects, "-o", "yaml")[1])


def test_thousands_of_nodes_fit_a_screen(run):
    _, out, _ = run([*nodes(1500, zones=3), pod("web", cpu="64")], "web")
    assert "1,500 nodes" in out
    assert len(out.splitlines()) < 30


@pytest.mark.parametrize(
    ("asked", "answer"),
    [
        ("idle", "fits idle, which scores highest"),
        ("busy", "but idle scores"),
        ("tiny", "cannot go to tiny: not enough cpu (needs 100m"),
    ],
)
def test_why_not_there(run, asked, answer):
    objects = [node("idle"), node("busy"), node("tiny", cpu="50m"), pod("old", "busy", cpu="3"), pod("web")]
    assert answer in run(objects, "web", "--node", asked)[1].splitlines()[0]


def test_a_placed_pod_is_judged_without_younger_pods():
    objects = [*nodes(2), pod("older", "n1", cpu="1"), pod("web", "n0"), pod("younger", "n0", cpu="3", metadata=LATER)]
    [web] = explain(objects, "web").pods
    assert (web.node, web.best, web.decided_by) == ("n0", ["n0"], "NodeResourcesFit")


def test_no_plugin_is_named_when_the_image_may_have_come_with_the_pod():
    [web] = explain([node("n0", status=IMAGE), node("n1"), pod("web", "n0")], "web").pods
    assert (web.best, web.decided_by) == (["n0"], None)
    assert "by chance" in web.summary


@pytest.mark.parametrize(("recorded", "said"), [("1 Insufficient cpu", False), ("1 Insufficient memory", True)])
def test_a_recorded_message_that_differs_is_pointed_out(recorded, said):
    message = f"0/1 nodes are available: {recorded}. preemption: not eligible."
    status = {
        "conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message}]
    }
    [web] = explain([node("n0"), pod("web", cpu="64", status=status)]).pods
    assert any("recorded something else" in note for note in web.notes) is said


def test_a_workload_is_each_of_its_pods_or_its_first_new_one():
    objects = [*nodes(2), *running("Deployment", "web", ["n0", "n1"]), *running("Deployment", "idle", [])]
    assert [each.pod for each in explain(objects, "deploy/web").pods] == ["default/web-0", "default/web-1"]
    assert [each.node for each in explain(objects, "deploy/idle").pods] == [None]
    [new] = explain(objects, "deploy/big", manifests=[workload("Deployment", "big", 5, pod_spec("64"))]).pods
    assert new.message == "0/2 nodes are available: 2 Insufficient cpu."


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["wbe"], "no pod named 'wbe'"),
        (["web"], "Pod/a/web, Pod/b/web"),
        (["web", "-n", "c"], "not in namespace c"),
        (["a/web", "--node", "n7"], "no node named 'n7'"),
        (["-l", "app in web"], "selector"),
        (["--kube-version", "new"], "not a version"),
    ],
)
def test_bad_usage_gets_one_line_and_exit_2(run, words, complaint):
    objects = [*nodes(1), pod("web", metadata={"namespace": "a"}), pod("web", metadata={"namespace": "b"})]
    code, out, err = run(objects, *words)
    assert (code, out, len(err.splitlines())) == (2, "", 1)
    assert complaint in err


def test_a_name_cannot_steer_the_terminal(run):
    stored = {"uid": "1"}
    _, out, _ = run([node("n\x1b[2J0") | {"metadata": {"name": "n\x1b[2J0", **stored}}, pod("web")], "web")
    assert "\x1b" not in out
    assert r"n\x1b[2J0" in out


def test_without_nodes_the_recorded_message_is_the_answer():
    message = "0/3 nodes are available: 3 Insufficient cpu."
    refused = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": message}
    result = explain([pod("web", status={"conditions": [refused]})], complete=False)
    assert result.summary == f'default/web is Pending. The input shows no nodes; the scheduler recorded "{message}"'
    assert (result.findings, "Node" in result.unknowns[0].subjects) == ([], True)
