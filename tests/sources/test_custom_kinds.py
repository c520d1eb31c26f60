"""A custom kind with an entry in KINDS is typed, and any other is a CustomResource."""

import json
import pickle

import pytest

from podplan.objects.custom import CustomResource
from podplan.objects.kinds import KINDS, Kind
from podplan.objects.meta import owner_ref
from podplan.objects.pod import Pod
from podplan.objects.workloads import Workload
from podplan.sources import file_reader
from podplan.sources.disk import opening
from podplan.sources.files import read_cluster, read_manifests
from podplan.sources.kubectl import client
from podplan.sources.live import PAGE_SIZE, Connection, read_live
from podplan.sources.snapshot.format import Header, Snapshot
from podplan.sources.snapshot.pruning import OwnerTree
from tests.snapshot.answers import answer, take
from tests.sources.samples import as_json, as_yaml, contents, listing, node, pod, without_kind, write
from tests.sources.test_live import Server

VERSION, REF = "example.io/v1alpha1", "Rollout.example.io/shop/web"


class Rollout(Workload):
    group = "example.io"


def rollout(**spec):
    template = {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "main", "image": "web:1"}]}}
    spec = {"replicas": 3, "selector": {"matchLabels": {"app": "web"}}, "template": template, **spec}
    metadata = {"name": "web", "namespace": "shop", "uid": "uid-rollout"}
    return {"apiVersion": VERSION, "kind": "Rollout", "metadata": metadata, "spec": spec}


def owned_pod():
    owned = pod(nodeName="node-a")
    owner = {"apiVersion": VERSION, "kind": "Rollout", "name": "web", "uid": "uid-rollout", "controller": True}
    owned["metadata"]["ownerReferences"] = [owner]
    return owned


def owner_in(inventory):
    [owned] = inventory.all(Pod)
    return inventory.find(owner_ref(owned.metadata.controller, owned.namespace))


@pytest.fixture
def typed(monkeypatch):
    monkeypatch.setitem(KINDS, Rollout.kind_key, Kind(Rollout, "rollouts", (VERSION,)))


@pytest.fixture(params=[(as_json, False), (as_json, True), (as_yaml, False), (as_yaml, True)])
def read(request, tmp_path, monkeypatch):
    """Reads objects from either format, by the general route and by the one for large dumps."""
    render, is_large = request.param
    if is_large:
        monkeypatch.setattr(file_reader, "LARGE_BYTES", 64)
        monkeypatch.setattr(opening, "LARGE_BYTES", 64)
    return lambda *objects: read_cluster([write(tmp_path / "dump", render(listing(*objects)))])


def test_a_typed_kind_is_read_from_files(typed, read):
    namesake = rollout() | {"apiVersion": "other.io/v1"}
    inventory = read(owned_pod(), rollout(), namesake)
    [found] = inventory.all(Rollout)
    assert (found.ref, found.replicas, inventory.notes) == (REF, 3, [])
    assert owner_in(inventory) is found
    assert list(inventory.custom) == ["Rollout.other.io/shop/web"]


def test_a_typed_manifest_is_linted_and_is_no_unknown(typed, tmp_path):
    written = rollout(replica=2) | {"metadata": {"name": "web"}}
    manifests = read_manifests([write(tmp_path / "web.yaml", as_yaml(written))], namespace="shop")
    assert (list(contents(manifests)), manifests.unknowns) == ([REF], [])
    [note] = manifests.notes
    assert note.endswith("spec.replica: is not a field here; did you mean replicas?")


def test_a_typed_kind_is_read_from_a_live_cluster(typed, monkeypatch):
    server = Server()
    monkeypatch.setattr(client, "get", server.get)
    page = {"apiVersion": VERSION, "kind": "RolloutList", "items": [without_kind(rollout())]}
    server.answers[f"/apis/{VERSION}/rollouts?limit={PAGE_SIZE}"] = [page]
    inventory = read_live(Connection(), lambda _: None)
    assert (inventory.find(REF).replicas, Rollout.kind_key in inventory.listed) == (3, True)


@pytest.mark.parametrize("options", [[], ["--anonymize"]])
def test_a_typed_kind_survives_a_snapshot(typed, tmp_path, options):
    dump = write(tmp_path / "dump", as_json(listing(node(), owned_pod(), rollout())))
    owner = owner_in(read_cluster([take(tmp_path / "s.yaml", "--from", dump, *options)]))
    assert (type(owner), owner.replicas) == (Rollout, 3)


def test_minimizing_knows_what_a_typed_kind_owns(typed):
    items = [json.dumps(each).encode() for each in (rollout(), owned_pod())]
    tree = OwnerTree(Snapshot(Header("podplan/v1", "Snapshot", "1.34", ""), [], items))
    assert (tree.roots(), tree.without({0}).items) == ([0], [])


def test_any_other_kind_is_found_under_the_ref_that_its_pods_give(read):
    inventory = read(owned_pod(), rollout())
    owner = owner_in(inventory)
    assert isinstance(owner, CustomResource)
    assert (owner.ref, owner.kind, owner.group, owner.replicas) == (REF, "Rollout", "example.io", 3)
    assert owner.origin.document() == rollout()
    assert pickle.loads(pickle.dumps(inventory.copy())).find(REF).replicas == 3
    assert list(contents(inventory)) == ["Pod/shop/web"]


def test_a_cluster_scoped_owner_is_found_too(read):
    assert owner_in(read(owned_pod(), rollout() | {"metadata": {"name": "web"}})).ref == "Rollout.example.io/web"


@pytest.mark.parametrize("odd", [None, True, 1.5, "3", [7], {"a": [None]}])
def test_odd_shapes_in_other_kinds_do_no_harm(read, odd):
    metadata = {"name": "web", "namespace": "shop", "uid": odd, "labels": odd, "ownerReferences": odd}
    for written in (rollout(replicas=odd) | {"metadata": metadata}, rollout() | {"spec": odd}):
        inventory = read(owned_pod(), written, rollout() | {"metadata": odd}, rollout() | {"metadata": {"name": odd}})
        assert (owner_in(inventory).replicas, inventory.notes) == (None, [])


def test_other_kinds_change_no_answer_and_leave_only_their_scale_in_a_snapshot(tmp_path):
    def results(*objects):
        inputs = "--from", write(tmp_path / "dump", as_json(listing(*objects))), "--now=2025-01-01T00:00:00Z"
        return answer("drain", "node-a", *inputs, "--runs=1"), take(tmp_path / "s.yaml", *inputs).read_text()

    said, snapshot = results(node(), owned_pod(), rollout())
    scale = f"scales: {{{REF}: 3}}\n"
    assert scale in snapshot
    assert (said, snapshot.replace(scale, "")) == results(node(), owned_pod())


def test_a_manifest_of_another_kind_is_an_unknown_and_is_not_applied(tmp_path):
    manifests = read_manifests([write(tmp_path / "web.yaml", as_yaml(rollout()))])
    assert (manifests.find(REF), [each.subjects for each in manifests.unknowns]) == (None, [(REF,)])
