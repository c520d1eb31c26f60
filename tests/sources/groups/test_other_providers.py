"""AKS pools, scale sets, GKE pools and Cluster API."""

import pytest

from podplan.objects.errors import InputError
from podplan.objects.node import Taint
from podplan.objects.quantity import amounts
from podplan.objects.real_node import real_node
from tests.sources.groups.support import DATA, assumed, live_node, read, written

SPOT = Taint("kubernetes.azure.com/scalesetpriority", "spot", "NoSchedule")


def test_aks_pools():
    groups, reading = read("aks.json")
    system, spot = groups["system"], groups["spot"]
    assert (system.autoscaled, system.min_size, system.max_size) == (False, 2, 2)
    assert (spot.autoscaled, spot.max_size, spot.size.cpu) == (True, 5, 4000)
    assert (spot.address.cluster, spot.address.resource_group) == ("shop", "shop-rg")
    assert spot.told.taints == spot.real.taints == (SPOT,)
    assert [real_node(group, "n").status.capacity["ephemeral-storage"] for group in (system, spot)] == ["128Gi", "64Gi"]
    assert "region of spot is not in the input" in assumed(reading)


def test_the_nodes_give_aks_zones_their_region():
    live = live_node("n", {"topology.kubernetes.io/region": "eastus", "agentpool": "system"}, "azure:///x")
    groups, _ = read("aks.json", nodes=[live])
    assert groups["spot"].zones == ("eastus-1", "eastus-2")
    assert groups["system"].owns(live)


def test_scale_set_tags_use_their_own_escapes():
    group = read("vmss.json")[0]["aks-spot-123-vmss"]
    assert (group.max_size, group.zones) == (3, ("westeurope-1", "westeurope-2"))
    assert group.real.labels["example.com/cost_centre"] == "retail"
    assert group.told.taints == (Taint("example.com/slow", "true", "NoSchedule"),)
    assert amounts(group.told.resources) == {"example.com/dongle": 2, "ephemeral-storage": 64 * 2**30}
    machine = "/providers/Microsoft.Compute/virtualMachineScaleSets/aks-spot-123-vmss/virtualMachines/0"
    assert group.owns(live_node("n", provider_id=f"azure:///subscriptions/0000/resourceGroups/mc_shop{machine}"))


def test_an_aks_pool_joins_its_scale_set():
    groups, _ = read("aks.json", "vmss.json")
    group = groups["aks-spot-123-vmss"]
    assert len(groups) == 2
    assert (group.max_size, group.zones[0], group.real.max_pods, group.address.pool) == (5, "westeurope-1", 30, "spot")


def test_a_gke_pool_is_one_group_a_zone():
    groups, _ = read("gke.json")
    limits = {name: (group.min_size, group.max_size) for name, group in groups.items()}
    assert limits == {"web-europe-west4-a": (1, 3), "web-europe-west4-b": (0, 2), "gpu": (0, 2)}
    live = live_node("n", {"cloud.google.com/gke-nodepool": "web", "topology.kubernetes.io/zone": "europe-west4-b"})
    assert [name for name, group in groups.items() if group.owns(live)] == ["web-europe-west4-b"]
    address = groups["web-europe-west4-b"].address
    assert (address.project, address.cluster, address.scaling_group) == ("acme", "shop", "gke-shop-web-9c0d-grp")


def test_gke_tells_the_autoscaler_the_truth():
    gpu = read("gke.json")[0]["gpu"]
    told, reserved = amounts(gpu.told.resources), amounts(gpu.told.reserved)
    assert {name: told[name] - reserved.get(name, 0) for name in told} == amounts(real_node(gpu, "n").allocatable)
    assert (told["nvidia.com/gpu"], reserved["cpu"]) == (2, 90)
    assert gpu.told.taints == (Taint("team", "ml", "NoExecute"), Taint("nvidia.com/gpu", "present", "NoSchedule"))


def test_a_machine_deployment():
    groups, reading = read("cluster-api.yaml")
    workers = groups["workers"]
    assert (workers.min_size, workers.desired_size, workers.max_size) == (0, 2, 7)
    assert workers.told.resources == {"cpu": "4", "memory": "12Gi", "pods": 110}
    assert workers.real.labels == workers.told.labels | {"node-role.kubernetes.io/worker": ""}
    assert workers.told.taints == (Taint("dedicated", "web", "NoSchedule"),)
    assert workers.options.scale_down_utilization_threshold == 0.7
    assert "'broken=yes' is not a taint" in reading.notes[0]


def test_a_machine_deployment_owns_the_nodes_of_its_machine_sets():
    sets = ("workers-x7k2p", "workers-gpu-x7k2p")
    nodes = [live_node(f"{name}-n", annotations={"cluster.x-k8s.io/owner-name": name}) for name in sets]
    workers = read("cluster-api.yaml", nodes=nodes)[0]["workers"]
    assert [workers.owns(node) for node in nodes] == [True, False]


@pytest.mark.parametrize(
    ("sample", "old", "new", "problem"),
    [
        ("cluster-api.yaml", "12Gi", "12GB", ":10: .*not a quantity"),
        ("cluster-api.yaml", 'min-size: "0"', 'min-size: "9"', ":7: .*above the maximum"),
        ("aks.json", '"minCount": 0', '"minCount": 9', "minCount: .*above the maximum"),
        ("aks.json", "spot:NoSchedule", "spot", r"nodeTaints\[0\]: .*not a taint"),
        ("vmss.json", '"max": "3"', '"max": "many"', "tags.max: expected"),
        ("gke.json", '"totalMinNodeCount": 1', '"totalMinNodeCount": 9', "above the maximum"),
        ("asg.json", '"AutoScalingGroupName": "bastion",', "", "missing required field `AutoScalingGroupName`"),
        ("eks.json", '"nodegroupName": "batch",', "", "missing required field `nodegroupName`"),
        ("eks.json", "NO_SCHEDULE", "NEVER", "not a taint"),
        ("eksctl.yaml", "minSize: 0", "minSize: 10", ":10: .*above the maximum"),
        ("eksctl.yaml", "cpu: 300m", "cpu: some", "kubeReserved: .*not a quantity"),
    ],
)
def test_malformed_groups(tmp_path, sample, old, new, problem):
    with pytest.raises(InputError, match=problem):
        read(written(tmp_path, (DATA / sample).read_text().replace(old, new)))
