import gzip
import io
import json
import sys
import tarfile
import textwrap
import zipfile

import pytest

from podplan.objects.errors import InputError
from podplan.objects.pod import Pod
from podplan.sources.files import read_cluster, read_manifests
from tests.sources.samples import as_json, as_yaml, contents, listing, node, pod, typed_list, without_kind, write

OBJECTS = [node(), pod()]
WARNINGS = (
    "Warning: v1 Endpoints is deprecated: use discovery.k8s.io/v1\n"
    "E0102 10:11:12.000001  77 memcache.go:287] couldn't get resource list for metrics.k8s.io/v1beta1: no\n"
)
SAVED = {
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "utf-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "warnings": lambda text: WARNINGS + text + "No resources found in shop namespace.\n",
    "prompts": lambda text: f"me@box:~/work$ kubectl get all -o x\n{text}me@box:~/work$ ",
    "powershell prompt": lambda text: f"PS C:\\Users\\me> kubectl get all\n{text}",
    "fence": lambda text: f"Here it is: my dump: all\n\n```yaml\n{text}```\nAny idea?\n",
    "half a fence": lambda text: f"{text}```\n",
    "indent": lambda text: textwrap.indent(f"---\n{text}---\n", "    "),
    "tab indent": lambda text: textwrap.indent(text, "\t"),
    "quoted": lambda text: textwrap.indent(text, "> "),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "colours": lambda text: text.replace("web", "\x1b[0;32mweb\x1b[0m"),
    "twice": lambda text: f"{text}---\n---\n{text}",
    "appended with marks": lambda text: f"\ufeff{text}\ufeff{text}",
}
SHAPES = {
    "documents": "---\n".join(map(as_yaml, OBJECTS)),
    "concatenated json": "".join(map(as_json, OBJECTS)),
    "json lines": "\n".join(map(json.dumps, OBJECTS)),
    "bare array": as_json(OBJECTS),
    "bare yaml array": as_yaml(OBJECTS),
    "array without kinds": as_json([without_kind(item) for item in OBJECTS]),
    "typed lists": as_json(typed_list("Node", node())) + as_json(typed_list("Pod", pod())),
    "nested lists": as_json(listing(listing(node()), pod())),
    "appended yaml lists": as_yaml(listing(node())) + as_yaml(listing(pod())),
    "json then yaml": f"$ kubectl get no -o json\n{as_json(node())}$ kubectl get po -o yaml\n{as_yaml(pod())}",
    "trailing comma": json.dumps(OBJECTS)[:-1] + ",]",
    "flow yaml": "# one line\n" + json.dumps(listing(*OBJECTS)),
}


@pytest.fixture
def clean(tmp_path):
    found = contents(read_cluster([write(tmp_path / "clean.json", as_json(listing(*OBJECTS)))]))
    assert list(found) == ["Node/node-a", "Pod/shop/web"]
    return found


@pytest.mark.parametrize("render", [as_json, as_yaml])
@pytest.mark.parametrize("how", SAVED)
def test_a_saved_file_gives_the_clean_answer(tmp_path, clean, render, how):
    inventory = read_cluster([write(tmp_path / "dump.txt", SAVED[how](render(listing(*OBJECTS))))])
    assert contents(inventory) == clean
    assert inventory.notes == []
    assert inventory.all(Pod)[0].origin.document() == pod()


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_clean_answer(tmp_path, clean, shape):
    assert contents(read_cluster([write(tmp_path / "dump", SHAPES[shape])])) == clean


@pytest.mark.parametrize("render", [as_json, as_yaml])
@pytest.mark.parametrize("how", ["warnings", "fence", "indent", "prompts"])
def test_lines_count_the_clutter(tmp_path, render, how):
    text = SAVED[how](render(listing(*OBJECTS)))
    [found] = read_cluster([write(tmp_path / "dump", text)]).all(Pod)
    assert "web:1" in text.split("\n")[found.origin.line(("spec", "containers", 0, "image")) - 1]


def test_stdin(monkeypatch, clean):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(as_json(OBJECTS).encode()))))
    inventory = read_cluster(["-"])
    assert contents(inventory) == clean
    assert inventory.all(Pod)[0].origin.file == "<stdin>"


BUNDLE = {
    "bundle/cluster-info/cluster_version.json": as_json({"info": {"major": "1", "gitVersion": "v1.23.5"}}),
    "bundle/cluster-resources/nodes.json": as_json(typed_list("Node", node())),
    "bundle/namespaces/shop/core/pods.yaml": "---\n" + as_yaml(typed_list("Pod", pod())),
    "bundle/namespaces/empty/core/pods.yaml": "---\napiVersion: v1\nitems: null\nkind: PodList\n",
    "bundle/logs/web.log": '2024-01-02T10:11:12Z {"kind": "Pod", broken\n' * 9,
    "bundle/logs/old.log.gz": gzip.compress(b"I0102 10:11:12.0 1 main.go:1] up\n"),
    "bundle/core": b"\x7fELF\0\0\0\x01",
    "bundle/README.md": f"An example:\n\n```yaml\n{as_yaml(pod('example'))}```\n",
    "bundle/.git/old.yaml": as_yaml(pod("old")),
}


def packed(tmp_path, form):
    path = tmp_path / "packed"
    for name, content in BUNDLE.items():
        write(tmp_path / "folder" / name, content)
    if form == "folder":
        return tmp_path / "folder"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) if form == "zip" else tarfile.open(path, form) as archive:
        for name in reversed(BUNDLE):
            (archive.write if form == "zip" else archive.add)(tmp_path / "folder" / name, name)
    return path


@pytest.mark.parametrize("form", ["folder", "w", "w:gz", "zip"])
def test_a_bundle_in_any_packing(tmp_path, clean, form):
    inventory = read_cluster([packed(tmp_path, form)])
    assert list(contents(inventory).items()) == list(clean.items())
    assert (inventory.server_version, inventory.listed) == ("v1.23.5", set())
    [note] = inventory.notes
    assert note.endswith("bundle/README.md, bundle/core, bundle/logs/old.log.gz and 1 more")
    assert inventory.all(Pod)[0].origin.file.endswith("bundle/namespaces/shop/core/pods.yaml")


@pytest.mark.parametrize("form", ["w:gz", "zip"])
def test_a_cut_off_archive_is_an_error(tmp_path, form):
    data = packed(tmp_path, form).read_bytes()
    for size in (20, len(data) // 2, len(data) - 5):
        with pytest.raises(InputError, match="cannot be unpacked"):
            read_cluster([write(tmp_path / "cut", data[:size])])


def cluster_info_dump(namespaces, render):
    parts = [render(typed_list("Node", node()))]
    for index in range(namespaces):
        parts += [render(typed_list(kind)) for kind in ("Event", "ReplicationController")]
        parts.append(render(typed_list("Pod", *[pod()] * (index == 0))))
        parts.append(f"==== START logs for container main of pod shop/web ====\n---\n{as_yaml(pod('logged'))}")
        parts.append("no line end==== END logs for container main of pod shop/web ====\n")
    return "".join(parts) + "Cluster info dumped to standard output\n"


@pytest.mark.parametrize("render", [as_json, lambda value: "---\n" + as_yaml(value)])
@pytest.mark.parametrize(("namespaces", "unknowns"), [(2, 1), (4, 0)])
def test_cluster_info_dump(tmp_path, clean, render, namespaces, unknowns):
    inventory = read_cluster([write(tmp_path / "dump", cluster_info_dump(namespaces, render))])
    assert contents(inventory) == clean
    assert len(inventory.unknowns) == unknowns


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "is not text"),
        ("I0102 10:11:12.0 1 main.go:1] up\n" * 3, "is a log.*kubectl get"),
        ('{"level":"info","kind":"Pod"}\n' * 3, "is a log"),
        ("kind: Pod\n{{- if .Values.on }}\nmetadata: {}\n", ":2: is a Helm template.*helm template"),
        ("kind: Pod\nmetadata:\n  name: web-{{ .Release.Name }}\n", ":3: is a Helm template"),
        ("replicaCount: 3\n", "holds no Kubernetes objects"),
        ("kind: Kustomization\nresources: []\n", "-k"),
        (as_yaml(listing(pod())).partition("kind: List")[0], "cut off"),
        (as_yaml(pod("one")) + as_yaml(pod("two")), "put a --- line"),
        (as_yaml(pod()).replace("spec:", "---\nspec:"), ":10: this part of an object has no kind"),
        (as_yaml(pod()).replace("kind: Pod\n", ""), "web: kind: is missing"),
        (as_yaml(pod()).replace("Pod", "pod"), ":2: kind: there is no kind 'pod'; write Pod"),
        (as_yaml(listing(pod())).replace("List", "list"), "there is no kind 'list'; write List"),
        ("kind: Deploymnet\nmetadata: {name: a}\n", "write Deployment"),
        ("kind: \uff30\uff4f\uff44\nmetadata: {name: a}\n", "write Pod"),
        ("// mine\n" + as_json(pod()), ":1: not valid JSON: it cannot have comments"),
        ("kind: Pod\nspec: {}\n", "metadata.name: is missing"),
    ],
)
def test_the_wrong_file_is_named_for_what_it_is(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_manifests([write(tmp_path / "file", content)])


def test_a_missing_file_and_a_broken_manifest_in_a_folder_are_errors(tmp_path):
    with pytest.raises(InputError, match="gone: no such file"):
        read_cluster([tmp_path / "gone"])
    write(tmp_path / "good.yaml", as_yaml(pod()))
    write(tmp_path / "bad.yaml", "kind: Pod\nmetadata: [\n")
    with pytest.raises(InputError, match=r"bad\.yaml:2: not valid YAML"):
        read_cluster([tmp_path])


def test_a_folder_is_read_once_and_without_backups(tmp_path):
    write(tmp_path / "web.yaml", as_yaml(pod()))
    write(tmp_path / "web.yaml.orig", as_yaml(pod(image="old")))
    (tmp_path / "loop").symlink_to(tmp_path)
    [found] = read_cluster([tmp_path]).all(Pod)
    assert found.spec.containers[0].image == "web:1"


def test_a_history_that_mixes_tables_and_objects(tmp_path):
    table = (
        "$ kubectl get nodes\n"
        "NAME     STATUS   ROLES    AGE   VERSION\n"
        "node-a   Ready    <none>   1d    v1.30.2\n"
        "node-b   Ready    <none>   1d    v1.30.2\n"
    )
    path = write(tmp_path / "history", f"$ kubectl get node node-a -o yaml\n{as_yaml(node())}{table}")
    inventory = read_cluster([path])
    assert sorted(contents(inventory)) == ["Node/node-a", "Node/node-b"]
    assert inventory.partial == {"Node/node-b"}
