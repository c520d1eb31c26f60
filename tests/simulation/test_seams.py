"""A new workload kind, provisioner or plugin needs its own classes and its table entries, and nothing else."""

import msgspec
import pytest

import podplan
from podplan.cluster.cloning import clone_node
from podplan.objects.kinds import KINDS, Kind
from podplan.objects.node_groups import Increase
from podplan.objects.workloads import Workload
from podplan.scheduler.equivalence import node_key
from podplan.simulation.addons import registry
from podplan.simulation.addons.addon import Addon
from podplan.simulation.clock import Lane
from podplan.simulation.controllers.registry import CONTROLLERS
from podplan.simulation.controllers.replica_set import ReplicationManager
from podplan.simulation.engine.provisioner import NodeProvisioner, ScalingSummary
from tests import builders as b

FLEET = "Fleet.toys.example.com/default/web"


class Fleet(Workload):
    group = "toys.example.com"


class FleetController(ReplicationManager):
    pass


class Copier(Addon):
    """Copies the first node for each pod that fits nowhere."""

    adds_nodes = True

    @classmethod
    def find(cls, start, applied):
        return cls()

    def start(self, world, options):
        world.add_actor(Copying(world))


class Copying(NodeProvisioner):
    pools = ("copies",)

    def __init__(self, world):
        self.world, self.helped = world, set()

    def pod_unschedulable(self, pod):
        if pod.id not in self.helped and self.world.cloud.can_launch("copies", ""):
            self.helped.add(pod.id)
            self.world.clock.after(self.world.cloud.boot_time(), Lane.CLIENT, self.register, f"copy-{len(self.helped)}")

    def register(self, name):
        model = self.world.state.nodes.objects[0]
        self.world.register_nodes([clone_node(model, name)], like=model.name)

    def summary(self):
        return ScalingSummary(scale_ups=(Increase("copies", 0, len(self.helped)),) if self.helped else ())


@pytest.fixture
def toy_kind(monkeypatch):
    monkeypatch.setitem(KINDS, Fleet.kind_key, Kind(Fleet, "fleets", ("toys.example.com/v1",)))
    monkeypatch.setitem(CONTROLLERS, Fleet.kind_key, FleetController)


@pytest.fixture
def toy_provisioner(monkeypatch):
    monkeypatch.setattr(registry, "ADDONS", [*registry.ADDONS, Copier])


def full_cluster():
    """Two nodes, each filled by one pod of a Fleet, under a budget that needs the Fleet's scale."""
    fleet = b.workload("Fleet", "web", 2, b.pod_spec("3")) | {"apiVersion": "toys.example.com/v1"}
    owned = b.owned_by("Fleet", "web", "toys.example.com/v1")
    pods = [b.pod(f"web-{n}", f"n{n}", {"app": "web"}, "3", owned) for n in range(2)]
    return [*b.nodes(2), fleet, *pods, b.budget("web", maxUnavailable="50%")]


def test_a_drain_works_with_a_toy_kind_and_a_toy_provisioner(toy_kind, toy_provisioner):
    result = b.simulate(full_cluster(), b.drain("n0"))
    assert (result.verdict, result.unknowns) == ("safe", [])
    (outcome,) = result.outcomes
    assert (outcome.drained, outcome.placement[FLEET]) == (True, {"n1": 1, "copy-1": 1})
    assert msgspec.to_builtins(outcome.scale_ups) == [{"group": "copies", "from": 0, "to": 1}]


def test_without_the_provisioner_the_toy_kinds_pod_stays_pending(toy_kind):
    result = b.simulate(full_cluster(), b.drain("n0"))
    assert (result.verdict, result.outcomes[0].pending) == ("unsafe", {FLEET: 1})


def test_without_its_entries_the_toy_kind_cannot_be_scaled(toy_provisioner):
    with pytest.raises(podplan.InputError, match="not the object itself"):
        b.simulate(full_cluster(), {"scale": {"workload": "fleet/web", "replicas": 3}})


def test_the_toy_kind_can_be_scaled(toy_kind, toy_provisioner):
    result = b.simulate(full_cluster(), {"scale": {"workload": "fleet/web", "replicas": 3}})
    assert result.outcomes[0].placement[FLEET] == {"n0": 1, "n1": 1, "copy-1": 1}


def test_a_stock_out_of_the_shared_cloud_reaches_the_toy_provisioner(toy_kind, toy_provisioner):
    result = b.simulate(full_cluster(), {"stock-out": {"group": "copies"}}, b.drain("n0"))
    assert (result.verdict, result.outcomes[0].pending) == ("unsafe", {FLEET: 1})


def csi_node(name, limit):
    return b.thing(
        "CSINode", name, "storage.k8s.io/v1", spec={"drivers": [{"name": "d", "allocatable": {"count": limit}}]}
    )


@pytest.mark.parametrize(
    "other",
    [
        [b.node("n1", cpu="8")],
        [b.node("n1", labels={"disk": "ssd"})],
        [b.node("n1", unschedulable=True)],
        [b.node("n1", taints=[{"key": "gpu", "effect": "NoSchedule"}])],
        [b.node("n1", status={"declaredFeatures": ["UserNamespacesHostNetworkSupport"]})],
        [b.node("n1", status={"images": [{"names": ["app:1"], "sizeBytes": 10**9}]})],
        [b.node("n1"), csi_node("n1", 3)],
    ],
)
def test_nodes_that_a_plugin_can_tell_apart_have_other_keys(other):
    start = b.load([b.node("n0"), b.node("twin"), *other])._start
    keys = {node.name: node_key(node, start.setup, start.state) for node in start.state.nodes.objects}
    assert keys["n0"] == keys["twin"] != keys["n1"]


@pytest.mark.parametrize(
    ("taint", "kept"),
    [
        ("ToBeDeletedByClusterAutoscaler", False),
        ("karpenter.sh/disrupted", False),
        ("node.kubernetes.io/disk-pressure", False),
        ("dedicated", True),
    ],
)
def test_an_upgraded_node_keeps_only_the_taints_of_its_pool(taint, kept):
    objects = [b.node("n0", taints=[{"key": taint, "effect": "NoSchedule"}]), *b.running("Deployment", "web", ["n0"])]
    result = b.simulate(objects, {"upgrade": {"nodes": ["n0"]}})
    assert result.outcomes[0].pending == ({"Deployment/default/web": 1} if kept else {})


@pytest.mark.parametrize(("version", "verdict"), [("1.25.3", "unsafe"), ("1.26.0", "safe")])
def test_two_default_classes_refuse_a_claim_before_1_26(version, verdict):
    default = {"annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}
    classes = [b.thing("StorageClass", name, "storage.k8s.io/v1", metadata=default, provisioner="p") for name in "ab"]
    claim = {
        "metadata": {"name": "data"},
        "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
    }
    manifests = [b.workload("StatefulSet", "db", 1, volumeClaimTemplates=[claim])]
    assert b.simulate([b.node("n0"), *classes], manifests=manifests, kube_version=version).verdict == verdict
