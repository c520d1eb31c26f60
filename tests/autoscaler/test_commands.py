"""The autoscaler as users meet it, through the Python API."""

import json
import re
import shlex
from pathlib import Path

import pytest
import yaml

import podplan
from podplan.objects.errors import InputError
from podplan.report.rendering import render
from tests.autoscaler.recorded import cases, late_words, write_inputs

ADDRESSES = "vpc.amazonaws.com/PrivateIPv4Address"
QUICKLY = {"runs": 3, "search": 0}
GROUPS = """
apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata: {name: shop, region: us-west-1}
nodeGroups:
  - {name: db, instanceType: m5.xlarge, minSize: 1, maxSize: 8, taints: [{key: db, effect: NoSchedule}]}
  - {name: apps, instanceType: m5.xlarge, minSize: 2, maxSize: 8}
"""


def load(name, folder, **options):
    case = cases()[name]
    cluster, groups = write_inputs(case, folder)
    usual = {
        "node_groups": groups,
        "complete": True,
        "kube_version": case["kubernetesVersion"],
        "now": case["now"],
        "autoscaler_args": shlex.join(case["flags"]),
        "autoscaler_version": case["autoscalerVersion"],
        "late": list(late_words(case)),
    }
    return podplan.load(cluster, **usual | options)


def deployment(name, replicas, spec):
    template = {"metadata": {"labels": {"app": name}}, "spec": spec}
    body = {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": template}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": body}


def web(replicas):
    container = {"name": "main", "image": "app", "resources": {"requests": {"cpu": "1"}}}
    return {"apply": {"objects": [deployment("web", replicas, {"containers": [container]})]}}


def text(result):
    return " ".join(render(result, "text", colour=False, width=120).decode().split())


def write(path, content):
    path.write_text(content)
    return path


@pytest.mark.parametrize("name", [name for name, case in cases().items() if "later" in case])
def test_a_pod_that_comes_after_the_group_has_emptied(name, tmp_path):
    real = cases()[name]["expected"]
    scenario = {"steps": [{"at": "30s", "apply": {"objects": cases()[name]["later"]}}], "for": "60s"}
    result = podplan.simulate(load(name, tmp_path), scenario, **QUICKLY)
    (outcome,) = result.to_dict()["outcomes"]
    assert (outcome["scaleUps"], outcome["removedNodes"]) == (real["scaleUps"], real["removedNodes"])
    said = [event.detail for event in result.timeline if event.event == "NotTriggerScaleUp"]
    assert said == list(real["notTriggerScaleUp"].values())


def test_the_documented_story_of_the_group_that_stops_waking(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "autoscaler.md").read_text()
    scenario = yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1])
    spec = cases()["windows-ip-remembered-node"]["later"][0]["spec"]
    manifest = write(tmp_path / "win.json", json.dumps(deployment("win", 0, spec)))
    cluster = load("windows-ip-remembered-node", tmp_path, manifests=manifest, autoscaler_args="--scan-interval=10s")
    # Here the Deployment is applied first, and waiting for rest after that would empty the group too soon.
    scenario["steps"][0]["at"] = 1
    result = podplan.simulate(cluster, scenario, **QUICKLY)
    told = ("Scheduled", "NodeRemoved", "ScaleUp", "AutoscalerRestarted", "NotTriggerScaleUp")
    assert [event.event for event in result.timeline if event.event in told] == [
        *("Scheduled", "NodeRemoved"),
        *("ScaleUp", "Scheduled", "NodeRemoved"),
        *("AutoscalerRestarted", "NotTriggerScaleUp"),
    ]
    assert result.verdict == "unsafe"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("windows-ip-no-resource-tag", f"the empty group's template lacks {ADDRESSES}"),
        ("windows-ip-own-label-only-ca-1.14.7", "1.14.7 reads no resource tag but ephemeral-storage; 1.14.8 reads"),
        ("windows-ip-own-label-only-ca-1.14.8", "would add a node to windows."),
        ("windows-ip-resource-tag-ca-1.14.8", "loses to a built-in label"),
        ("edge-zero-memory-16gi", "in vain: the pod fits its template, but not a real node"),
        ("limit-cores-total-reached", "exceed the cluster's cpu limit"),
        ("volume-zone-multi-zone-group", "a template names one zone"),
        ("upcoming-nodes-enough", "on its way"),
        ("unhealthy-cluster", "too few nodes are ready"),
        ("expendable-priority-minus-11", "below the cutoff"),
    ],
)
def test_explain_says_why(name, words, tmp_path):
    assert words in podplan.explain(load(name, tmp_path)).pods[0].summary


def test_explain_sets_the_template_beside_the_real_node(tmp_path):
    result = podplan.explain(load("windows-ip-no-resource-tag", tmp_path))
    windows = result.to_dict()["pods"][0]["scaleUp"]["groups"][0]
    assert (windows["fits"], windows["reasons"]) == (False, [f"Insufficient {ADDRESSES}"])
    lacking = {"kind": "resource", "key": ADDRESSES, "template": None, "real": "14", "decides": True}
    assert windows["differences"][0] == lacking
    assert f"TEMPLATE REAL NODE {ADDRESSES} - 14" in text(result)


@pytest.mark.parametrize(
    ("name", "in_vain", "details"),
    [
        ("csi-zone-label-late", True, ["2 to 3, for 1 pod", "3 to 4, again .* only 5s after Ready"]),
        ("csi-zone-label-late-startup-taint", False, ["2 to 3"]),
        ("csi-zone-label-static", False, ["2 to 3"]),
    ],
)
def test_a_late_label(name, in_vain, details, tmp_path):
    result = podplan.simulate(load(name, tmp_path), **QUICKLY)
    said = [event.detail for event in result.timeline if event.event == "ScaleUp"]
    assert len(said) == len(details)
    assert all(re.search(pattern, each) for pattern, each in zip(details, said, strict=True))
    assert any(each.problems for each in result.outcomes) == in_vain


def test_the_text_says_what_holds_each_node(tmp_path):
    said = text(podplan.simulate(load("down-budgets", tmp_path), **QUICKLY))
    assert "The autoscaler removes work-2." in said
    assert "work-1: a budget allows no eviction" in said


def test_groups_alone_are_the_whole_cluster(tmp_path):
    cluster = podplan.load(node_groups=write(tmp_path / "groups.yaml", GROUPS))
    assert podplan.simulate(cluster, [web(6)], **QUICKLY).outcomes[0].scale_ups == []
    result = podplan.simulate(cluster, [web(12)], **QUICKLY)
    assert result.to_dict()["outcomes"][0]["scaleUps"] == [{"group": "apps", "from": 2, "to": 4}]
    assert re.search(r"apps grows from 2 to 4\. 6 pods waited up to \dm", text(result))


def test_only_a_scenario_or_a_time_limit_brings_scale_down(tmp_path):
    cluster = load("down-empty-nodes", tmp_path)
    step = {"cordon": {"nodes": ["work-1"]}}

    def removes(*scenario, **options):
        return bool(podplan.simulate(cluster, *scenario, **options, **QUICKLY).outcomes[0].removed_nodes)

    assert (removes([step]), removes([step], duration="1m"), removes({"steps": [step]})) == (False, True, True)


def test_groups_are_inferred_where_the_cluster_runs_an_autoscaler(tmp_path):
    container = {"name": "main", "image": "example.com/cluster-autoscaler:v1.30.1", "args": ["--max-nodes-total=2"]}
    scaler = deployment("cluster-autoscaler", 1, {"containers": [container]})
    sizes = {"cpu": "2", "memory": "8Gi", "pods": "20"}
    metadata = {"name": "first", "labels": {"eks.amazonaws.com/nodegroup": "apps"}}
    node = {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": {"capacity": sizes}}
    cluster = podplan.load(write(tmp_path / "cluster.yaml", yaml.safe_dump_all([scaler, node])), complete=True)
    result = podplan.simulate(cluster, [web(6)], **QUICKLY)
    assert result.to_dict()["outcomes"][0]["scaleUps"] == [{"group": "apps", "from": 1, "to": 2}]
    assert any(each.option == "--node-groups" for each in result.assumptions)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"late": "label:a@5s"}, "give the groups with --node-groups"),
        ({"late": "a"}, "--late: 'a' does not say"),
        ({"autoscaler_args": "--v=2"}, "need node groups"),
    ],
)
def test_options_without_groups(options, words):
    with pytest.raises(InputError, match=words):
        podplan.load(nodes="1x2cpu/4Gi", **options)


def test_a_taint_tag_that_the_autoscaler_drops_gets_a_note(tmp_path):
    assert any("has no valid effect" in note for note in load("taint-tag-no-effect", tmp_path).notes)
