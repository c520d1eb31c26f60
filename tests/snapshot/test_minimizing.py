"""Shrinking a cluster to a bug report."""

import copy
import json
import shlex

import yaml

from podplan.sources.snapshot.format import Header, Snapshot
from podplan.sources.snapshot.pruning import OwnerTree
from tests.recorded import cases
from tests.snapshot.answers import answer, run, take, write_list


def crowd(number):
    """A Linux node with a Deployment of two pods."""
    name, labels = f"other-{number}", {"app": f"other-{number}"}
    spec = {"containers": [{"name": "main", "image": "other:1", "resources": {"requests": {"cpu": "100m"}}}]}
    workload = {
        "replicas": 2,
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": spec},
    }

    def metadata(own, owner=None):
        owners = [{"apiVersion": "apps/v1", "kind": owner, "name": name, "controller": True}] if owner else []
        return {"name": own, "uid": f"{own}-{owner}", "labels": labels, "ownerReferences": owners}

    node_labels = {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux"}
    size = {"allocatable": {"cpu": "4", "memory": "16Gi", "pods": "110"}}
    yield {"kind": "Node", "metadata": {"name": name, "labels": node_labels}, "status": size}
    yield {"kind": "Deployment", "metadata": metadata(name), "spec": workload}
    yield {"kind": "ReplicaSet", "metadata": metadata(name, "Deployment"), "spec": copy.deepcopy(workload)}
    for pod in "ab":
        yield {"kind": "Pod", "metadata": metadata(f"{name}-{pod}", "ReplicaSet"), "spec": spec | {"nodeName": name}}


def test_the_windows_incident_is_dug_out_of_200_nodes(tmp_path, monkeypatch):
    case = cases("operations")["v1.21-windows-selector-typo"]
    others = [
        each
        for number in range(200 - sum(each["kind"] == "Node" for each in case["objects"]))
        for each in crowd(number)
    ]
    # An image draws pods in proportion to the nodes that hold it.
    images = next(each["status"]["images"] for each in case["objects"] if each.get("status", {}).get("images"))
    for node in (each for each in others if each["kind"] == "Node"):
        node["status"]["images"] = images
    monkeypatch.chdir(tmp_path)
    dump = write_list(tmp_path / "dump.json", [*others[:400], *case["objects"], *others[400:]])
    command = ["apply", "-f", write_list(tmp_path / "site.json", case["manifests"]), "--kube-version=1.21", "--runs=8"]
    code, _, err = run("snapshot", "--minimize", "--from", dump, "--complete", "-O", "bug.yaml", "--", *command)
    assert code == 0, err

    text = (tmp_path / "bug.yaml").read_text()
    objects = yaml.safe_load(text)["items"] + yaml.safe_load(text)["manifests"]
    assert sum(each["kind"] == "Node" for each in objects) <= 3
    assert len(objects) <= 10
    assert len(text.splitlines()) <= 50
    [finding, *_] = answer(*shlex.split(text.splitlines()[0])[2:])["findings"]
    assert (finding["cause"], finding["severity"]) == ("selector-matches-nothing", "error")


def test_the_command_gets_the_new_names_too(acme, tmp_path):
    dump = write_list(tmp_path / "dump.json", acme)
    code, out, err = run(
        "snapshot",
        "--minimize",
        "--anonymize",
        "--from",
        dump,
        "--complete",
        "--",
        "explain",
        "pod/acme-huge",
        "-n",
        "acme-shop",
    )
    assert code == 0, err
    assert out.startswith("# podplan explain pod/pod001 -n ns001 --from bug.yaml\n")
    assert "acme" not in out


def test_a_cause_that_is_not_shown_is_refused(acme, tmp_path):
    dump = write_list(tmp_path / "dump.json", acme)
    code, out, err = run("snapshot", "--minimize", "--cause=rollout-deadlock", "--from", dump, "--", "explain")
    assert (code, out) == (2, "")
    assert "shows no rollout-deadlock" in err


def test_out_of_time_it_writes_what_it_has(acme, tmp_path):
    dump = write_list(tmp_path / "dump.json", acme)
    code, out, err = run("snapshot", "--minimize", "--time-limit=0", "--from", dump, "--", "explain")
    assert code == 0
    assert "the time ran out" in err
    assert (
        yaml.safe_load(out)["items"] == yaml.safe_load(take(tmp_path / "s.yaml", "--from", dump).read_text())["items"]
    )


def test_workloads_shrink_with_their_pods():
    objects = [json.dumps(each).encode() for each in crowd(1)]
    tree = OwnerTree(Snapshot(Header("podplan/v1", "Snapshot", "1.34", "2025-01-01"), [], objects))

    def left(*places):
        return [
            (each["kind"], each.get("spec", {}).get("replicas"))
            for each in map(json.loads, tree.without(set(places)).items)
        ]

    assert left(4) == [("Node", None), ("Deployment", 1), ("ReplicaSet", 1), ("Pod", None)]
    assert left(0) == [("Deployment", 0), ("ReplicaSet", 0)]
    assert left(1) == [("Node", None)]
