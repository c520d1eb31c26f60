"""The bundled table, as each provider makes instance types of it."""

import pytest

from podplan.objects.karpenter import NodePool
from podplan.objects.quantity import GIB, MIB, as_quantities
from podplan.sources.groups.instance_types import hourly_price, price_list
from podplan.sources.karpenter.building import Estimates
from podplan.sources.karpenter.catalogue import instance_types_for
from tests.builders import load
from tests.sources.karpenter.pools import by_name, catalogue, inventory_of, need, node_class, pool, pool_node

DISK, ZONE = "ephemeral-storage", "topology.kubernetes.io/zone"
AL2023 = {"amiSelectorTerms": [{"alias": "al2023@latest"}]}


def allocatable(found, name):
    each = by_name(found)[name]
    return as_quantities({key: value - each.overhead.get(key, 0) for key, value in each.capacity.items()})


def test_a_type_has_the_size_and_labels_of_the_providers_reference():
    found = catalogue(pool(), node_class(**AL2023))
    devices = {"nvidia.com/gpu": "1", "vpc.amazonaws.com/pod-eni": "4"}
    assert (
        allocatable(found, "g5.xlarge") == {"cpu": "3920m", "memory": "14162Mi", "pods": "58", DISK: "17Gi"} | devices
    )
    facts = {key.rpartition("/")[2]: value for key, value in by_name(found)["g5.xlarge"].labels.items()}
    wanted = {"instance-category": "g", "instance-generation": "5", "instance-gpu-name": "a10g", "arch": "amd64"}
    assert wanted.items() <= facts.items()
    assert by_name(found)["m7g.xlarge"].capacity["memory"] == 15096 * MIB
    assert "a1.large" not in by_name(found)
    assert not found.unknowns


@pytest.mark.parametrize(
    ("spec", "wanted"),
    [
        (AL2023 | {"kubelet": {"maxPods": 110}}, {"pods": "110", "memory": "6903Mi"}),
        ({"amiFamily": "Bottlerocket", "kubelet": {"maxPods": 110, "podsPerCore": 1}}, {"memory": "6012Mi"}),
        (AL2023 | {"kubelet": {"podsPerCore": 5}}, {"pods": "10"}),
        ({"kubelet": {"kubeReserved": {"cpu": "200m"}, "systemReserved": {"cpu": "100m"}}}, {"cpu": "1700m"}),
        ({"kubelet": {"evictionHard": {"memory.available": "1Gi"}}}, {"memory": "5979Mi"}),
        (
            AL2023 | {"blockDeviceMappings": [{"deviceName": "/dev/xvda", "ebs": {"volumeSize": "100Gi"}}]},
            {DISK: "89Gi"},
        ),
        (
            AL2023 | {"blockDeviceMappings": [{"deviceName": "/dev/xvdb", "ebs": {"volumeSize": "100Gi"}}]},
            {DISK: "17Gi"},
        ),
        ({"instanceStorePolicy": "RAID0"}, {DISK: str(67_500_000_000 - GIB)}),
        ({"amiFamily": "Windows2022"}, {"pods": "110", DISK: "44Gi", "vpc.amazonaws.com/PrivateIPv4Address": "9"}),
    ],
)
def test_the_class_changes_the_size(spec, wanted):
    found = allocatable(catalogue(pool(), node_class(**spec)), "m5d.large")
    assert {key: found[key] for key in wanted} == wanted


def test_auto_mode_has_its_own_labels_and_fewer_types():
    types = by_name(catalogue(pool(kind="NodeClass")))
    assert types["m5.4xlarge"].labels["eks.amazonaws.com/instance-cpu"] == "16"
    assert (types["m5.4xlarge"].capacity["pods"], types["m5.4xlarge"].capacity[DISK]) == (110, 80 * GIB)
    assert {"t3.small", "m6g.medium", "m3.large"}.isdisjoint(types)


def test_azure_reserves_by_tiers():
    found = catalogue(pool(kind="AKSNodeClass"), node_class("AKSNodeClass", maxPods=50))
    each = by_name(found)["Standard_D4ps_v5"]
    assert (each.overhead, each.capacity["pods"]) == ({"cpu": 140, "memory": (2662 + 750) * MIB}, 50)
    facts = [each.labels[f"karpenter.azure.com/sku-{name}"] for name in ("family", "series", "version")]
    assert (facts, each.labels["kubernetes.io/arch"]) == (["D", "Dps_v5", "5"], "arm64")
    assert {"Standard_B1s", "Standard_E8-2s_v5", "Standard_DC2s_v3"}.isdisjoint(by_name(found))
    assert found.offering_labels["eastus-1", "spot"]["kubernetes.azure.com/scalesetpriority"] == "spot"


def test_zones_come_from_the_subnets_or_else_from_nodes_and_pools():
    node, wide = pool_node("m5.large", {}, {"cpu": "1"}), pool("general", need(ZONE, "eu-west-1b"))
    subnets = {"subnets": [{"id": "subnet-1", "zone": "eu-west-1c", "zoneID": "euw1-az3"}]}
    guessed, stated = catalogue(wide, node), catalogue(wide, node, node_class(status=subnets))
    assert {each.zone for each in guessed.types[0].offerings} == {"eu-west-1a", "eu-west-1b"}
    assert by_name(stated)["m5.large"].offerings == (("eu-west-1c", "on-demand", 0.096), ("eu-west-1c", "spot", 0.0384))
    assert stated.offering_labels["eu-west-1c", "spot"]["topology.k8s.aws/zone-id"] == "euw1-az3"
    assert [any("no other zone" in each.summary for each in one.assumptions) for one in (guessed, stated)] == [1, 0]


def test_a_live_node_corrects_its_type():
    node = pool_node(
        "m5.large", {"memory": "7800Mi", "pods": "110"}, {"cpu": "1800m", "memory": "7126Mi", "pods": "110"}
    )
    planned = allocatable(catalogue(pool(), node, node_class(**AL2023)), "m5.large")
    # Karpenter learns the memory. It does not see the pods that user data allows, and cannot get CPU that is not there.
    assert [planned[key] for key in ("memory", "pods", "cpu")] == ["7126Mi", "29", "1800m"]
    assert allocatable(catalogue(pool(), node), "m5.large")["pods"] == "110"
    newer = node_class(kubelet={"kubeReserved": {"cpu": "50m"}})
    assert allocatable(catalogue(pool(), node, newer), "m5.large")["cpu"] == "1950m"


def test_karpenters_own_estimates_count():
    inventory = inventory_of(load([pool()]))
    found = instance_types_for(inventory.all(NodePool)[0], inventory, Estimates(0.05, reserved_enis=1))
    capacity = by_name(found)["m5.large"].capacity
    assert (capacity["memory"], capacity["pods"]) == (7782 * MIB, 20)


def test_pools_of_one_class_share_their_types():
    inventory = inventory_of(load([pool("a", need(ZONE, "z1")), pool("b", need(ZONE, "z2"))]))
    first, second = (instance_types_for(each, inventory).types for each in inventory.all(NodePool))
    assert first is second


@pytest.mark.parametrize(
    ("objects", "words"),
    [
        ([pool(kind="OtherClass")], "no instance types for a OtherClass"),
        ([pool("p", need("karpenter.k8s.aws/instance-family", "m99"))], "asks for m99"),
        ([pool(), pool_node("m99.large", {}, {"cpu": "2"})], "runs nodes of m99.large"),
        ([pool(), node_class(kubelet={"maxPods": "vcpus * 8"})], "expression in kubelet's maxPods"),
        ([pool(), node_class() | {"metadata": {"name": "other"}}], "launches nothing"),
    ],
)
def test_what_the_table_cannot_say_is_unknown(objects, words):
    [unknown] = catalogue(*objects).unknowns
    assert words in unknown.summary


def test_prices_have_one_lookup_and_a_source():
    assert [hourly_price(name) for name in ("m5.large", "standard_d2s_v3", "z9.vast")] == [0.096, 0.096, None]
    assert hourly_price("n2-standard-4") == pytest.approx(0.1942, abs=1e-4)
    assert [price_list(cloud).region for cloud in ("aws", "azure", "gce")] == ["us-east-1", "eastus", "us-central1"]
