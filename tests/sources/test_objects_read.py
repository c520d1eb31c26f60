import pickle
import subprocess
import sys

import pytest
import yaml

from podplan.objects.errors import InputError
from podplan.objects.pod import Pod
from podplan.objects.policies import ConfigMap
from podplan.sources.documents import parse_documents
from podplan.sources.files import manifests_from, read_cluster, read_manifests
from podplan.sources.patching import why_not_editable
from tests.sources.samples import as_json, as_yaml, install_program, listing, node, pod, write

WEB = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
        tier: front
    spec:
      containers:
      - name: main
        image: web:1
"""


def read(tmp_path, *values, reader=read_cluster):
    return reader([write(tmp_path / "file", as_json(listing(*values)))])


def custom(kind, api_version, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": "x", "uid": "u"}, **fields}


def test_only_namespaced_objects_get_the_namespace(tmp_path):
    stray = node() | {"metadata": {"name": "node-a", "namespace": "shop"}}
    path = write(tmp_path / "file", f"{WEB}---\n{as_yaml(stray)}---\n{as_yaml(pod())}")
    assert [obj.ref for obj in read_manifests([path], [], "team")] == [
        "Deployment/team/web",
        "Node/node-a",
        "Pod/shop/web",
    ]
    assert read_cluster([path]).find("Deployment/default/web")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("replicas: 2", 'replicas: "2"', ':6: {}: spec.replicas: expected a whole number, got "2"; write it without'),
        ("tier: front", "tier: 1.5", ":14: {}: spec.template.metadata.labels.tier: expected text, got 1.5; put it in"),
        (
            "      app: web\n  t",
            "      app: yes\n  t",
            ":9: {}: spec.selector.matchLabels.app: expected text, got true",
        ),
        ("- name: main", "  name: main", ":16: {}: spec.template.spec.containers: expected a list, got a mapping"),
        ("image: web:1", "image: [a]", ":18: {}: spec.template.spec.containers[0].image: expected text, got a list"),
    ],
)
def test_a_type_error_names_file_line_object_and_field(tmp_path, old, new, message):
    with pytest.raises(InputError) as caught:
        read_manifests([write(tmp_path / "web.yaml", WEB.replace(old, new))])
    assert "web.yaml" + message.format("Deployment/default/web") in str(caught.value)


def test_nulls_act_as_absent():
    value = yaml.safe_load(WEB) | {"status": None}
    value["spec"] |= {"replicas": 3.0, "strategy": {"type": None}}
    value["spec"]["selector"]["matchLabels"]["gone"] = None
    value["spec"]["template"]["spec"] |= {"tolerations": [None], "nodeSelector": None}
    [web] = manifests_from(value, "shop")
    assert (web.replicas, web.spec.strategy.type, web.spec.template.spec.tolerations) == (3, "RollingUpdate", ())
    assert web.selector.match_labels == {"app": "web"}


def test_inline_objects_keep_their_lines():
    [scenario] = parse_documents("steps:\n- apply:\n    kind: Pod\n    metadata:\n      name: a\n", "scenario.yaml")
    [found] = manifests_from(scenario.at("steps", 0, "apply"), "shop")
    assert (found.ref, found.origin.file, found.origin.line(("metadata", "name"))) == ("Pod/shop/a", "scenario.yaml", 5)
    with pytest.raises(InputError, match=r"scenario\.yaml:1: is not a Kubernetes object"):
        manifests_from(scenario, "shop")


def test_other_kinds_are_skipped_but_a_manifest_that_makes_pods_is_an_unknown(tmp_path):
    template = {"template": {"spec": pod()["spec"]}}
    others = [
        custom("Service", "serving.knative.dev/v1", spec=template),
        custom("Rollout", "rollouts.kruise.io/v1beta1", spec={"workloadRef": {}}),
        custom("Node", "longhorn.io/v1beta2", spec={"taints": 7}),
        custom("Secret", "v1"),
    ]
    manifests, cluster = read(tmp_path, *others, reader=read_manifests), read(tmp_path, *others)
    assert list(manifests) == list(cluster) == cluster.unknowns == []
    assert [unknown.subjects for unknown in manifests.unknowns] == [
        ("Service.serving.knative.dev/default/x",),
        ("Rollout.rollouts.kruise.io/default/x",),
    ]


def test_only_the_config_maps_of_add_ons_are_kept(tmp_path):
    def config_map(name, **data):
        return {"kind": "ConfigMap", "metadata": {"name": name, "uid": "u"}, "data": data}

    policy = {"apiVersion": "descheduler/v1alpha2", "kind": "DeschedulerPolicy", "profiles": [{"name": "all"}]}
    inventory = read(
        tmp_path,
        config_map("cluster-autoscaler-priority-expander", priorities="10: [a]"),
        config_map("mine", policy=as_yaml(policy)),
        config_map("passwords", root="hunter2"),
        policy,
    )
    names = [each.name for each in inventory.all(ConfigMap)]
    assert names == ["cluster-autoscaler-priority-expander", "mine", "descheduler-policy"]
    assert yaml.safe_load(inventory.find("ConfigMap/kube-system/descheduler-policy").data["policy.yaml"]) == policy


def test_command_lines_of_add_ons_only(tmp_path):
    def spec(image):
        return {
            "containers": [{"image": "proxy", "args": ["no"]}, {"image": image, "command": ["run"], "args": ["-v"]}]
        }

    inventory = read(
        tmp_path,
        custom("Deployment", "apps/v1", spec={"template": {"spec": spec("a.io/autoscaling/cluster-autoscaler:v1")}}),
        custom("CronJob", "batch/v1", spec={"jobTemplate": {"spec": {"template": {"spec": spec("descheduler")}}}}),
        pod("scheduler") | {"spec": spec("a.io/kube-scheduler-amd64@sha256:00")},
        pod("dns") | {"spec": spec("a.io/cluster-autoscaler/cluster-proportional-autoscaler:1")},
    )
    refs = ["Deployment/default/x", "CronJob/default/x", "Pod/shop/scheduler"]
    assert inventory.arguments == dict.fromkeys(refs, ("run", "-v"))


def test_the_later_of_two_versions_wins_with_a_note(tmp_path):
    inventory = read_cluster([write(tmp_path / name, as_yaml(pod(image=name))) for name in ("old", "new")])
    assert inventory.all(Pod)[0].spec.containers[0].image == "new"
    assert inventory.notes == [
        f"Pod/shop/web differs between {tmp_path}/old:1 and {tmp_path}/new:1; the second is used."
    ]


def test_generated_names_differ(tmp_path):
    job = {"kind": "Job", "metadata": {"generateName": "run-"}}
    assert [obj.name for obj in read(tmp_path, job, job)] == ["run-00001", "run-00002"]


def test_the_server_version_and_one_page_of_a_list(tmp_path):
    versions = {key: {"major": "1", "gitVersion": key} for key in ("clientVersion", "serverVersion")}
    page = listing(pod()) | {"metadata": {"continue": "more"}}
    inventory = read_cluster([write(tmp_path / "file", as_json(versions) + as_json(page))])
    assert inventory.server_version == "serverVersion"
    assert "one page" in inventory.unknowns[0].summary


def test_hand_written_objects_are_checked_for_slips(tmp_path):
    text = WEB + "      topologySpreadConstraint: []\n"
    assert "web.yaml:19" in read_manifests([write(tmp_path / "web.yaml", text)]).notes[0]
    dumped = text.replace("  name: web\n", "  name: web\n  uid: u\n")
    assert read_manifests([write(tmp_path / "web.yaml", dumped)]).notes == []


def test_origins_survive_pickling(tmp_path):
    [web] = pickle.loads(pickle.dumps(read_manifests([write(tmp_path / "web.yaml", WEB)])))
    assert web.origin.line(("spec", "replicas")) == 6


def test_json_needs_no_yaml_library(tmp_path):
    code = "import sys; from podplan.sources.files import *; print(len(list(read_cluster(sys.argv[1:]))), *sys.modules)"
    path = write(tmp_path / "folder" / "a.json", as_json(pod())).parent
    count, *modules = subprocess.check_output([sys.executable, "-c", code, path], text=True).split()
    assert count == "1"
    assert not {"yaml", "ryml", "tarfile", "subprocess", "numpy"} & set(modules)


@pytest.mark.parametrize(("program", "verb"), [("kubectl", "kustomize"), ("kustomize", "build")])
def test_kustomize(tmp_path, monkeypatch, program, verb):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="needs kubectl or kustomize"):
        read_manifests([], [tmp_path])
    install_program(tmp_path, program, f"assert sys.argv[1:] == {[verb, str(tmp_path)]}; print({WEB!r})")
    [web] = read_manifests([], [tmp_path], "shop")
    assert web.ref == "Deployment/shop/web"
    assert "kustomize" in why_not_editable(web)
    install_program(tmp_path, program, "sys.exit('no kustomization.yaml')")
    with pytest.raises(InputError, match="kustomize failed: no kustomization"):
        read_manifests([], [tmp_path])
