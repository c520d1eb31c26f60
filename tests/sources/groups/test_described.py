"""`--nodes`, and the table of instance types behind it."""

import json
import random
from pathlib import Path

import pytest

from podplan.objects.errors import InputError
from podplan.objects.node import Node, Taint
from podplan.objects.quantity import GIB, MIB, amounts
from podplan.sources.groups import instance_types
from podplan.sources.groups.described import described_nodes
from podplan.sources.groups.instance_types import find_instance_type

DATA = Path(__file__).parents[2] / "data/groups"


def nodes(*specs, taken=()):
    return described_nodes(specs, set(taken)).all(Node)


def test_a_size_is_all_allocatable():
    first, _ = nodes("2x8cpu/32Gi,os=windows")
    assert first.ready
    assert first.allocatable == {"cpu": "8", "memory": "32Gi", "pods": "110", "ephemeral-storage": "100Gi"}
    assert first.metadata.labels["kubernetes.io/os"] == "windows"
    assert first.metadata.labels["kubernetes.io/hostname"] == first.name
    assert first.zone == ""


def test_an_instance_type_loses_its_reserved_amounts():
    made = nodes("4xm5.large,zones=3")
    assert [node.zone for node in made] == ["zone-a", "zone-b", "zone-c", "zone-a"]
    assert (made[0].allocatable["cpu"], made[0].allocatable["pods"]) == ("1930m", "29")


def test_names_avoid_the_cluster_and_each_other():
    made = nodes("2x1cpu/1Gi", "1cpu/1Gi", "1x1cpu/1Gi,name=db", taken={"node-2"})
    assert [node.name for node in made] == ["node-1", "node-3", "node-4", "db-1"]


def test_options():
    options = "zones=x+y,arch=arm64,pods=8,gpu=2,disk=10Gi,label=a=b,label=c,taint=d=e:NoExecute,resource=x.io/y=3"
    first, second = nodes(f"2x500mcpu/1Gi,{options}")
    assert (first.zone, second.zone) == ("x", "y")
    assert first.metadata.labels.items() >= {"a": "b", "c": "", "kubernetes.io/arch": "arm64"}.items()
    assert first.spec.taints == (Taint("d", "e", "NoExecute"),)
    expected = {"cpu": 500, "memory": GIB, "pods": 8, "nvidia.com/gpu": 2, "ephemeral-storage": 10 * GIB, "x.io/y": 3}
    assert amounts(first.allocatable) == expected


def test_an_unknown_type_is_not_guessed():
    inventory = described_nodes(["3xm5.larg"], set())
    assert not inventory.all(Node)
    assert "the nearest name is m5.large" in inventory.unknowns[0].summary


@pytest.mark.parametrize(
    ("specs", "problem"),
    [
        ([""], "neither an instance type nor a size"),
        (["3x8cpu"], "neither an instance type nor a size"),
        (["0x8cpu/1Gi"], "the count must be"),
        (["99999999999x8cpu/1Gi"], "the count must be"),
        (["1x1cpu/1Gi", "20000x1cpu/1Gi"], "at most 20,000"),
        (["1x0cpu/1Gi"], "needs some CPU"),
        (["1x8cpu/32"], "give it a unit"),
        (["1x8cpu/32GB"], "not a quantity"),
        (["m5.large,zones=a,b"], "Join zones with"),
        (["m5.large,zones=0"], "zones must be"),
        (["m5.large,os=plan9"], "one of linux, windows"),
        (["m5.large,os=linux,os=windows"], "given twice"),
        (["m5.large,taint=a=b"], "not a taint"),
        (["m5.large,name=Big"], "cannot start a node's name"),
        (["m5.large,label=kubernetes.io/hostname=a"], "own name"),
    ],
)
def test_bad_specs(specs, problem):
    with pytest.raises(InputError, match=f"^--nodes .*{problem}"):
        nodes(*specs)


def test_any_spec_gives_sound_nodes_or_an_input_error():
    chance, made = random.Random(2), 0
    pieces = [*",=x/+:-.0 é\0²", "9" * 5000, "1e999", "zones", "pods", "gpu", "label", "taint", "disk", "resource"]
    for _ in range(1500):
        parts = ["2", "x", *chance.choice([["8", "cpu", "/", "32", "Gi"], ["m5.large"]]), ",", "zones", "=", "2"]
        for _ in range(chance.randint(1, 2)):
            start = chance.randrange(len(parts))
            parts[start : start + chance.randint(0, 1)] = [chance.choice(pieces)]
        try:
            result = nodes("".join(parts))
        except InputError:
            continue
        made += len(result)
        assert all(min(amounts(node.allocatable).values()) >= 0 for node in result)
    assert made > 50


def test_the_table_agrees_with_the_real_autoscaler():
    for name, recorded in json.loads((DATA / "recorded-instance-types.json").read_text()).items():
        size = find_instance_type(name).size
        own = {"vcpu": size.cpu / 1000, "memoryMiB": size.memory / MIB, "gpu": size.gpus, "architecture": size.arch}
        assert own == recorded, name


def test_every_row_has_cpu_and_memory():
    rows = Path(instance_types.__file__).with_suffix(".csv").read_text().splitlines()[1:]
    sizes = [find_instance_type(row.split(",")[1]).size for row in rows]
    assert len(sizes) > 3000
    assert all(size.cpu >= 1000 and size.memory >= 256 * MIB for size in sizes)


@pytest.mark.parametrize(
    ("name", "resource", "quantity"),
    [
        ("p3.8xlarge", "nvidia.com/gpu", "4"),
        ("g4ad.xlarge", "amd.com/gpu", "1"),
        ("g2-standard-24", "nvidia.com/gpu", "2"),
        ("n2-custom-6-12288", "cpu", "6"),
        ("standard_d8s_v3", "cpu", "8"),
        ("Standard_E8-2s_v5", "cpu", "2"),
        ("m5.large,os=windows", "vpc.amazonaws.com/PrivateIPv4Address", "9"),
    ],
)
def test_capacity_of_a_type(name, resource, quantity):
    assert nodes(name)[0].status.capacity[resource] == quantity
