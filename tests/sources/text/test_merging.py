"""Text beside other text, full objects and manifests."""

import pytest

from podplan.objects.errors import InputError
from podplan.objects.inventory import Inventory
from podplan.objects.node import Node
from podplan.objects.pod import Pod
from podplan.sources.text import merge_partial, read_kubectl_text
from tests.sources.text.texts import TEXTS, documents, objects_in, read, summaries, unknown_of

TERMINAL = TEXTS["paste-terminal"]
GATEWAY = "Pod/storage/gateway-6b7f9c54d8-k2xvw"
WORKLOAD = """
kind: {kind}
metadata: {{name: {name}, namespace: {namespace}}}
spec:
  selector: {{matchLabels: {{app: {name}}}}}
  volumeClaimTemplates: [{{metadata: {{name: data}}}}]
  template:
    metadata: {{labels: {{app: {name}}}}}
    spec:
      containers: [{{name: main, image: app, resources: {{limits: {{cpu: {cpu}}}}}}}]
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {{topologyKey: zone, labelSelector: {{}}, matchLabelKeys: [app]}}
"""


def workload(kind, name, namespace="storage", cpu="100m"):
    return WORKLOAD.format(kind=kind, name=name, namespace=namespace, cpu=cpu)


def test_two_files_give_what_one_gives():
    texts = TEXTS["describe-nodes-1.34"], TEXTS["describe-pods-1.34"]
    apart, together, at_once = read(*texts), read("".join(texts)), Inventory()
    merge_partial(at_once, *(read_kubectl_text(text, "paste.txt") for text in texts))
    assert documents(apart) == documents(together) == documents(at_once)
    assert apart.unknowns == together.unknowns == at_once.unknowns
    assert apart.assumptions == together.assumptions


def test_a_full_object_wins_and_settles_its_unknowns():
    full = "{kind: Node, metadata: {name: worker-a, uid: '1'}, status: {allocatable: {cpu: 8, memory: 1Gi}}}"
    inventory = read(TERMINAL, beside=full)
    assert inventory.get(Node, "worker-a") == objects_in(full)[0]
    assert "Node/worker-a" not in inventory.partial
    assert unknown_of(inventory, "Node/worker-a") == "The text may not show all the pods on worker-a."


def test_a_written_node_fills_in_and_the_text_still_counts():
    written = "{kind: Node, metadata: {name: worker-a, labels: {a: b}}, status: {capacity: {cpu: 8, memory: 1Gi}}}"
    node = read(TERMINAL, TEXTS["paste-pending-pod"], beside=written).get(Node, "worker-a")
    assert (node.allocatable["cpu"], node.metadata.labels, node.spec.unschedulable) == (8, {"a": "b"}, True)


def test_a_table_without_nodes_adds_no_unknown_to_a_dump_that_has_its_pods():
    dump = "{kind: Pod, metadata: {name: a, namespace: x, uid: '1'}, spec: {nodeName: b}}\n---\n"
    dump += "{kind: Node, metadata: {name: b, uid: '2'}}"
    assert read("a   1/1   Running   0   5d\n", beside=dump).unknowns == []


def test_a_deployment_gives_a_described_pod_its_affinity_and_its_replica_set():
    inventory = read(TEXTS["describe-pods-1.34"], beside=workload("Deployment", "web", "shop"))
    pod = inventory.find("Pod/shop/web-6b7f9c54d8-k2xvw")
    (term,) = pod.spec.affinity.pod_anti_affinity.required
    assert term.label_selector.match_expressions[0].values == ("web",)
    assert pod.spec.containers[0].image == "example.test/web:1"
    replica_set = inventory.find("ReplicaSet/shop/web-6b7f9c54d8")
    assert (pod.metadata.controller.uid, replica_set.metadata.controller.name) == (replica_set.metadata.uid, "web")
    assert (replica_set.replicas, replica_set.selector.match_labels) == (1, pod.metadata.labels)
    assert unknown_of(inventory, pod.ref) == unknown_of(inventory, replica_set.ref) == ""
    assert "Deployment/shop/web" in summaries(inventory.assumptions)


@pytest.mark.parametrize(("cpu", "request_", "overhead"), [("100m", "100m", "150m"), ("2", "250m", None)])
def test_the_nodes_table_decides_what_a_pod_from_a_manifest_requests(cpu, request_, overhead):
    spec = read(TERMINAL, beside=workload("Deployment", "gateway", cpu=cpu)).find(GATEWAY).spec
    assert (spec.containers[0].resources.requests["cpu"], spec.overhead.get("cpu")) == (request_, overhead)


def test_a_row_is_matched_to_its_stateful_set_by_name():
    pod = read(TERMINAL, beside=workload("StatefulSet", "ledger")).get(Pod, "ledger-1", "storage")
    assert (pod.metadata.controller.name, pod.metadata.labels) == ("ledger", {"app": "ledger"})
    assert pod.spec.volumes[0].persistent_volume_claim.claim_name == "data-ledger-1"


def test_a_daemon_is_tied_to_its_node():
    pod = read(TERMINAL, beside=workload("DaemonSet", "shipper", "logging")).get(Pod, "shipper-d9m2c", "logging")
    assert pod.spec.affinity.node_affinity.required.node_selector_terms[0].match_fields[0].values == ("worker-c",)


def test_a_workload_of_another_namespace_fills_in_nothing():
    assert "affinity" in unknown_of(read(TERMINAL, beside=workload("Deployment", "gateway", "other")), GATEWAY)


def test_a_manifest_that_arrives_later_is_taken_up():
    inventory = read(TERMINAL)
    inventory.add_all(objects_in(workload("Deployment", "gateway")))
    merge_partial(inventory)
    assert documents(inventory) == documents(read(TERMINAL, beside=workload("Deployment", "gateway")))


def test_a_bad_manifest_gets_its_usual_error():
    with pytest.raises(InputError, match=r"limits\.cpu: 'lots' is not a quantity"):
        read(TERMINAL, beside=workload("Deployment", "gateway", cpu="lots"))
