"""The file: its spellings, its frozen sample, and what is refused."""

import gzip
import json
import os
from pathlib import Path

import pytest
import yaml

import podplan
from podplan.objects.pod import Pod
from podplan.sources import file_reader
from podplan.sources.files import read_cluster
from podplan.sources.snapshot import writer
from tests.snapshot.answers import answer, assert_same_answers, run, take, write_list

FROZEN = Path(__file__).parents[1] / "data" / "frozen" / "snapshot-v1.yaml"


def test_the_frozen_sample_keeps_its_meaning():
    result = answer("apply", "--from", FROZEN, "--runs=3", "--search=0", "--group-by=placement")
    assert result["kubernetesVersion"] == "1.31.2"
    assert result["outcomes"][0]["placement"]["Deployment/shop/web"] == {"a": 1, "general-new-1": 1}
    assert result["outcomes"][0]["scaleUps"] == [{"group": "general", "from": 1, "to": 2}]


def test_options_win_over_the_snapshot(tmp_path):
    pod = {"kind": "Pod", "metadata": {"name": "solo"}, "spec": {"containers": [{"name": "a", "image": "a"}]}}
    manifests = write_list(tmp_path / "pod.json", [pod])
    result = answer("apply", "--from", FROZEN, "-f", manifests, "--kube-version=1.33.1", "--group-by=placement")
    assert result["kubernetesVersion"] == "1.33.1"
    assert result["outcomes"][0]["placement"] == {"Pod/default/solo": {"a": 1}}


def test_a_snapshot_of_a_snapshot_is_the_same(acme, tmp_path):
    first = take(tmp_path / "1.yaml", "--from", write_list(tmp_path / "dump.json", acme))
    assert take(tmp_path / "2.yaml", "--from", first).read_text() == first.read_text()


def test_the_name_picks_the_spelling(tmp_path):
    as_json = json.loads(gzip.decompress(take(tmp_path / "s.json.gz", "--from", FROZEN).read_bytes()))
    assert yaml.safe_load(take(tmp_path / "s.yaml", "--from", FROZEN).read_text()) == as_json
    assert json.loads(run("snapshot", "--from", tmp_path / "s.json.gz", "-o", "json")[1]) == as_json


@pytest.mark.parametrize("name", ["s.yaml", "s.json"])
def test_the_fast_route_reads_the_same(acme, name, tmp_path, monkeypatch):
    dump = write_list(tmp_path / "dump.json", acme)
    expected = take(tmp_path / "expected.json", "--from", dump).read_text()
    with monkeypatch.context() as patch:
        patch.setattr(writer, "_MOST_LAID_OUT", 0)
        snapshot = take(tmp_path / name, "--from", dump)
    assert run("snapshot", "--from", snapshot, "-o", "json")[1] == expected
    monkeypatch.setattr(file_reader, "LARGE_BYTES", 0)
    assert run("snapshot", "--from", snapshot, "-o", "json")[1] == expected
    pod = read_cluster([snapshot]).all(Pod)[0]
    assert isinstance(pod.origin.at, int)
    assert pod.name in snapshot.read_text().splitlines()[pod.origin.line() - 1]


def test_objects_know_their_lines_and_have_no_document():
    [node] = read_cluster([FROZEN])
    assert node.origin.document() is None
    assert "allocatable" in FROZEN.read_text().splitlines()[node.origin.line(("status", "allocatable")) - 1]


@pytest.mark.parametrize("name", ["aks.json", "cluster-api.yaml", "gke.json"])
def test_a_cluster_of_described_groups_gives_the_same_answer(name, tmp_path):
    inputs = ["--node-groups", FROZEN.parents[1] / "groups" / name]
    assert_same_answers(["simulate", "--runs=1", "--search=0", "--for=30s"], inputs, tmp_path)


def test_a_kind_that_was_not_listed_stays_unknown(acme, tmp_path):
    snapshot = take(tmp_path / "s.yaml", "--from", write_list(tmp_path / "dump.json", acme))
    assert "poddisruptionbudgets" in str(
        answer("drain", "acme-a", "--from", snapshot, "--runs=1", "--search=0", "--for=1s")["unknowns"]
    )


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("podplan/v1", "podplan/v2", r"s.yaml:1: apiVersion: .* not podplan/v2; upgrade podplan"),
        ("kind: Snapshot", "kind: SNAPSHOT", "a snapshot starts with"),
        ("end: true\n", "", "was it cut off"),
        ("takenAt:", "takenOn:", r"s.yaml:4: takenOn: is not a field here"),
        ("2025-03-01T12:00:00Z", "noon", r"s.yaml:4: takenAt: 'noon' is not a time"),
        ("30s", "soon", r"options.nodeStartup: 'soon' is not a duration"),
        ("maxSize: 3", "maxSize: many", r"options.autoscaler.groups\[0\].maxSize: expected `int`"),
        ("maxSize: 3", "maxSize: -3", r"options.autoscaler.groups\[0\]: .*size"),
        ("{pool: general}", "{pool: general}, resources: {cpu: lots}", r"groups\[0\]: 'lots' is not a quantity"),
        ("[Node,", "[Nodes,", r"listed\[0\]: there is no kind 'Nodes'"),
        ("items:\n", "items:\n- 7\n", r"items\[0\]: expected an object"),
    ],
)
def test_a_damaged_snapshot_is_refused(old, new, complaint, tmp_path):
    (tmp_path / "s.yaml").write_text(FROZEN.read_text().replace(old, new, 1))
    with pytest.raises(podplan.InputError, match=complaint):
        podplan.load(tmp_path / "s.yaml")


def test_a_snapshot_is_no_manifest():
    assert "give it with --from" in run("apply", "--nodes=1x1cpu/1Gi", "-f", FROZEN)[2]


def test_a_failure_leaves_the_old_file_alone(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "s.yaml").write_text("old")
    monkeypatch.setattr(os, "fsync", disk_full)
    code, _, err = run("snapshot", "--from", FROZEN, "-O", tmp_path / "s.yaml")
    assert code == 2
    assert "No space left" in err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
