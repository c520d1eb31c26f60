"""podplan's own format, and what holds for every format."""

import copy
import json
import random

import jsonschema
import msgspec
import pytest
import yaml

from podplan.objects.errors import InputError
from podplan.objects.node import Taint
from podplan.objects.node_groups import GroupOptions, Late, NodeGroup, Told
from podplan.objects.real_node import real_node
from tests.sources.groups.support import DATA, asg, live_node, read, written

FROZEN = DATA.parent / "frozen/node-groups-v1.yaml"
SAMPLES = ["asg.json", "eks.json", "aks.json", "vmss.json", "gke.json", "eksctl.yaml", "cluster-api.yaml", FROZEN]


def without_origins(groups):
    return [msgspec.structs.replace(group, source=None) for group in groups.values()]


def own(**fields):
    return {"apiVersion": "podplan/v1", "kind": "NodeGroups", "groups": [{"name": "g", "maxSize": 2, **fields}]}


def test_the_frozen_sample_still_reads():
    general, builders, metal = read(FROZEN)[0].values()
    assert (general.provider, general.min_size, general.desired_size, general.max_size) == ("aws", 1, 2, 10)
    assert general.told.labels == {"kubernetes.io/os": "linux", "pool": "general"}
    assert general.late == (Late("label", "topology.ebs.csi.aws.com/zone", 5),)
    assert general.options == GroupOptions(0.6, 0.4, 300, 3600, True)
    assert builders.told == Told({"kubernetes.io/os": "windows"})
    assert builders.owns(live_node("n", {"pool": "builders"}))
    assert metal.told == Told({"rack": "r1"}, (Taint("slow", "", "PreferNoSchedule"),), {"pods": 100})
    assert (metal.autoscaled, metal.owns(live_node("metal-1"))) == (False, True)
    offered = {
        "cpu": "15500m",
        "memory": "62Gi",
        "pods": "200",
        "ephemeral-storage": "500Gi",
        "example.com/dongle": "2",
    }
    assert real_node(metal, "n").allocatable == offered


def test_the_published_schema_accepts_the_sample():
    published = json.loads((DATA.parents[2] / "docs/schemas/node-groups.json").read_text())
    jsonschema.validate(yaml.safe_load(FROZEN.read_text()), published)


def test_a_group_finds_its_nodes_by_pool_name_and_takes_their_size(tmp_path):
    groups, reading = read(written(tmp_path, own()), nodes=[live_node("n", {"agentpool": "g"})])
    assert real_node(groups["g"], "new").allocatable["cpu"] == "3900m"
    assert not reading.unknowns


def test_a_node_that_two_groups_claim_is_unknown(tmp_path):
    path = written(tmp_path, [own(name=name, labels={"team": "a"}) for name in ("one", "two")])
    _, reading = read(path, nodes=[live_node("n", {"team": "a"})])
    assert "both group one and group two" in reading.unknowns[0].summary


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (own(maxsize=3), r":8: groups\[0\].maxsize: unknown field"),
        (own(minSize=3), "above the maximum"),
        (own(cpu=4), "give both cpu and memory"),
        (own(cpu=4, memory=16), "give it a unit"),
        (own(taints=["a=b"]), "not a taint"),
        (own(late=["label:a"]), "what is late"),
        (own() | {"apiVersion": "podplan/v2"}, "reads NodeGroups of podplan/v1"),
        ([own(), asg("g")], "another group is named g"),
        ({"apiVersion": "v1", "kind": "Pod"}, "kind 'Pod' of 'v1' is not a node group"),
        ({"AutoScalingGroups": []}, "holds no node group"),
        ("", "holds no node group"),
    ],
)
def test_bad_files(tmp_path, content, problem):
    with pytest.raises(InputError, match=problem):
        read(written(tmp_path, content))


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_file_saved_by_powershell_gives_the_same_groups(tmp_path, sample):
    path = tmp_path / "saved.txt"
    path.write_text((DATA / sample).read_text(), encoding="utf-16", newline="\r\n")
    assert without_origins(read(path)[0]) == without_origins(read(sample)[0])


@pytest.mark.parametrize("sample", SAMPLES)
def test_groups_can_be_stored(sample):
    groups = without_origins(read(sample)[0])
    assert msgspec.json.decode(msgspec.json.encode(groups), type=list[NodeGroup]) == groups


def places(value):
    if isinstance(value, dict | list):
        for step in value if isinstance(value, dict) else range(len(value)):
            yield value, step
            yield from places(value[step])


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_damaged_file_gives_groups_or_an_input_error(tmp_path, sample):
    chance, refused = random.Random(3), 0
    clean = list(yaml.safe_load_all((DATA / sample).read_text()))
    for _ in range(120):
        damaged = copy.deepcopy(clean)
        parent, step = chance.choice(list(places(damaged)))
        parent[step] = chance.choice([None, "", "é x", -1, 1.5, 10**30, True, [], [None], {}, {"a": []}, "-5", "5%"])
        try:
            groups, _ = read(written(tmp_path, damaged))
        except InputError:
            refused += 1
            continue
        for group in groups.values():
            assert 0 <= group.min_size <= group.max_size
            assert group.owns(real_node(group, "n"))
    assert 0 < refused < 120
