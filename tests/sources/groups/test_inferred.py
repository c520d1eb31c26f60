"""Groups inferred from a cluster that runs an autoscaler."""

import pytest

from podplan.objects.inventory import Inventory
from podplan.objects.meta import ObjectMeta
from podplan.objects.policies import ConfigMap
from podplan.objects.real_node import real_node
from podplan.sources.groups.inferred import infer_node_groups
from tests.sources.groups.support import assumed, live_node

POOL = "eks.amazonaws.com/nodegroup"
OLD_STATUS = """\
Cluster-autoscaler status at 2025-01-15 12:00:00 +0000 UTC:
Cluster-wide:
  Health:      Healthy (ready=2 unready=0 notStarted=0 longNotStarted=0 registered=2 longUnregistered=0)

NodeGroups:
  Name:        eks-web-1ac4
  Health:      Healthy (ready=1 registered=1 longUnregistered=0 cloudProviderTarget=2 (minSize=1, maxSize=8))
  ScaleUp:     InProgress (ready=1 cloudProviderTarget=2)

  Name:        eks-web-large-77aa
  Health:      Healthy (ready=0 registered=0 longUnregistered=0 cloudProviderTarget=0 (minSize=0, maxSize=3))
"""
NEW_STATUS = """\
time: 2025-01-15 12:00:00 +0000 UTC
autoscalerStatus: Running
nodeGroups:
- name: eks-web-1ac4
  health: {status: Healthy, cloudProviderTarget: 2, minSize: 1, maxSize: 8}
- name: eks-web-large-77aa
  health: {status: Healthy, cloudProviderTarget: 0, minSize: 0, maxSize: 3}
"""


def cluster(nodes, status=None, flags=None):
    inventory = Inventory()
    inventory.add_all(nodes)
    if status is not None:
        metadata = ObjectMeta(name="cluster-autoscaler-status", namespace="kube-system")
        inventory.add(ConfigMap(metadata=metadata, data={"status": status}))
    if flags is not None:
        inventory.arguments["Deployment/kube-system/cluster-autoscaler"] = tuple(flags)
    return inventory


def test_no_autoscaler_no_groups():
    inventory = cluster([live_node("a", {POOL: "web"})])
    inventory.arguments["Deployment/kube-system/descheduler"] = ("/bin/descheduler",)
    reading = infer_node_groups(inventory)
    assert (reading.groups, reading.assumptions, reading.unknowns) == ([], [], [])


@pytest.mark.parametrize("status", [OLD_STATUS, NEW_STATUS])
def test_the_status_gives_names_and_sizes(status):
    nodes = [live_node("a", {POOL: "web"}, "aws:///z/i-1"), live_node("b", {POOL: "static"})]
    reading = infer_node_groups(cluster(nodes, status))
    web, _ = reading.groups
    assert (web.name, web.provider, web.min_size, web.target_size(1), web.max_size) == ("eks-web-1ac4", "aws", 1, 2, 8)
    assert [web.owns(node) for node in nodes] == [True, False]
    assert real_node(web, "new").allocatable["cpu"] == "3900m"
    assert [unknown.subjects for unknown in reading.unknowns] == [("NodeGroup/eks-web-large-77aa",)]
    assert "inferred" in assumed(reading)


@pytest.mark.parametrize(
    ("name", "node"),
    [
        ("eksctl-prod-nodegroup-web-NodeGroup-1A2B", live_node("a", {"alpha.eksctl.io/nodegroup-name": "web"})),
        ("web.prod.example.com", live_node("a", {"kops.k8s.io/instancegroup": "web"})),
        ("aks-web-12-vmss", live_node("a", provider_id="azure:///x/virtualMachineScaleSets/aks-web-12-vmss/v/0")),
        ("https://example.com/zones/z/instanceGroups/gke-shop-web-1f2e-grp", live_node("gke-shop-web-1f2e-x7k2")),
    ],
)
def test_a_flag_names_a_group(name, node):
    other = live_node("b", {POOL: "prod"})
    (group,) = infer_node_groups(cluster([node, other], flags=[f"--nodes=0:4:{name}"])).groups
    assert (group.max_size, group.owns(node), group.owns(other)) == (4, True, False)


def test_without_a_status_each_pool_is_a_group_with_assumed_limits():
    nodes = [live_node("a", {POOL: "web"}), live_node("b", {"karpenter.sh/nodepool": "flex"})]
    reading = infer_node_groups(cluster(nodes, flags=[]))
    assert [(group.name, group.min_size, group.max_size) for group in reading.groups] == [("web", 1, 11)]
    assert "status was not read" in assumed(reading)


def test_an_autoscaler_whose_groups_do_not_show_is_unknown():
    reading = infer_node_groups(cluster([live_node("a")], "nodeGroups: [{name: a}]"))
    assert "passed over the autoscaler's status" in reading.notes[0]
    assert "show its groups" in reading.unknowns[0].summary
