"""What a real kubectl printed for known objects gives those objects back."""

import pytest

from podplan.objects.quantity import MIB, amounts
from podplan.objects.releases import NEWEST, Release
from podplan.objects.requests import demand_of
from podplan.objects.selectors import from_label_selector
from tests.sources.text.texts import HERE, TEXTS, objects_in, read, summaries, unknown_of

TRUTH = {obj.ref: obj for obj in objects_in((HERE / "recorded/cluster.yaml").read_text())}
WEB = "Pod/shop/web-6b7f9c54d8-k2xvw"
releases = pytest.mark.parametrize("release", ["1.21", "1.34"])


def requests_of(pod):
    return demand_of(pod.spec, Release(NEWEST)).real


@releases
@pytest.mark.parametrize("ref", ["Node/gpu-1", "Node/old-1"])
def test_a_described_node(release, ref):
    inventory = read(TEXTS[f"describe-nodes-{release}"])
    node, truth = inventory.find(ref), TRUTH[ref]
    assert (node.spec, node.ready) == (truth.spec, truth.ready)
    assert (node.metadata.labels, node.metadata.annotations) == (truth.metadata.labels, truth.metadata.annotations)
    assert amounts(node.status.allocatable) == amounts(truth.allocatable)
    assert [each.last_transition_time for each in node.status.conditions] == [
        each.last_transition_time for each in truth.status.conditions
    ]
    assert "images" in unknown_of(inventory, ref)
    assert inventory.server_version == "v1.21.9-eks-0d102a7"


@releases
def test_a_described_pod_whose_command_and_environment_look_like_fields(release):
    inventory = read(TEXTS[f"describe-pods-{release}"])
    pod, truth = inventory.find(WEB), TRUTH[WEB]
    assert requests_of(pod) == requests_of(truth) == {"cpu": 2000, "memory": 1088 * MIB, "nvidia.com/gpu": 1}
    assert [(each.name, each.image, each.ports) for each in pod.spec.containers] == [
        (each.name, each.image, each.ports) for each in truth.spec.containers
    ]
    assert [(each.key, each.operator == "Exists", each.value, each.effect) for each in pod.spec.tolerations] == sorted(
        (each.key, each.operator == "Exists", each.value, each.effect) for each in truth.spec.tolerations
    )
    assert (pod.spec.node_name, pod.spec.priority, pod.spec.node_selector) == ("gpu-1", 1000, truth.spec.node_selector)
    assert pod.spec.volumes == truth.spec.volumes[:4]
    assert pod.metadata.labels == truth.metadata.labels
    assert pod.metadata.annotations == {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}
    assert (pod.metadata.controller.kind, pod.metadata.controller.name) == ("ReplicaSet", "web-6b7f9c54d8")
    assert (pod.status.phase, pod.status.start_time) == ("Running", truth.status.start_time)
    # The text does not show the size of its ephemeral volume.
    assert "volumes" in unknown_of(inventory, WEB)
    assert "affinity" in unknown_of(inventory, WEB)
    assert "pod template" in unknown_of(inventory, "ReplicaSet/shop/web-6b7f9c54d8")


def test_only_a_newer_kubectl_shows_spread_rules():
    def rules(pod):
        return {
            (each.topology_key, each.max_skew, each.when_unsatisfiable, from_label_selector(each.label_selector))
            for each in pod.spec.topology_spread_constraints
        }

    newer, older = read(TEXTS["describe-pods-1.34"]), read(TEXTS["describe-pods-1.21"])
    assert rules(newer.find(WEB)) == rules(TRUTH[WEB])
    assert "spread rules" not in unknown_of(newer, WEB)
    assert "spread rules" in unknown_of(older, WEB)


@releases
def test_a_pending_pod_carries_the_schedulers_message(release):
    pod = read(TEXTS[f"describe-pods-{release}"]).find("Pod/shop/waiting")
    (condition,) = pod.status.conditions
    assert (condition.type, condition.status, condition.reason) == ("PodScheduled", "False", "Unschedulable")
    assert condition.message == "0/2 nodes are available: 2 Insufficient cpu."
    assert (pod.spec.node_name, pod.status.nominated_node_name) == ("", "gpu-1")
    assert pod.spec.tolerations == TRUTH[pod.ref].spec.tolerations


@releases
@pytest.mark.parametrize("form", ["describe-pods", "get-pods"])
def test_every_pod_is_on_its_node_and_in_its_state(release, form):
    inventory = read(TEXTS[f"{form}-{release}"])
    pods = [obj for obj in inventory if obj.kind == "Pod"]
    assert len(pods) == {"1.21": 5, "1.34": 8}[release]
    for pod in pods:
        truth = TRUTH[pod.ref]
        assert (pod.spec.node_name, pod.finished) == (truth.spec.node_name, truth.finished)
        assert pod.metadata.labels == truth.metadata.labels
        assert (pod.metadata.deletion_timestamp is not None) == (pod.name == "leaving")
    assert inventory.partial == {obj.ref for obj in inventory}


@releases
def test_a_node_table_gives_no_size(release):
    inventory = read(TEXTS[f"get-nodes-{release}"])
    node = inventory.find("Node/old-1")
    assert node.metadata.labels == TRUTH[node.ref].metadata.labels
    assert (node.allocatable, node.ready, node.spec.unschedulable) == ({}, False, True)
    assert {taint.key.partition("/")[2] for taint in node.spec.taints} == {"not-ready", "unschedulable"}
    assert "size, taints" in unknown_of(inventory, node.ref)
    assert "all the pods" in unknown_of(inventory, node.ref)


@pytest.mark.parametrize("order", [1, -1])
def test_a_nodes_table_adds_the_overhead_and_sidecars_that_a_pod_does_not_show(order):
    inventory = read(*[TEXTS["describe-nodes-1.34"], TEXTS["describe-pods-1.34"]][::order])
    assert requests_of(inventory.find("Pod/shop/sandboxed")) == {"cpu": 350, "memory": 220 * MIB}
    for ref in ("Pod/shop/meshed", "Pod/shop/modern", WEB):
        assert requests_of(inventory.find(ref)) == requests_of(TRUTH[ref])
    assert "unlisted" not in summaries(inventory.unknowns)
    assert "all the pods" not in summaries(inventory.unknowns)


def test_a_gpu_that_only_the_totals_show_is_not_free():
    inventory = read(TEXTS["describe-nodes-1.34"])
    assert requests_of(inventory.find("Pod/default/unlisted-on-gpu-1")) == {"nvidia.com/gpu": 1}
    assert "stands in" in unknown_of(inventory, "Node/gpu-1")
