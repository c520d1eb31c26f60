import gzip
import json
import pickle
import random
import sys
import textwrap

import pytest

from podplan.objects.errors import InputError
from podplan.objects.pod import Pod
from podplan.sources import file_reader
from podplan.sources.bulk import json_list, yaml_list
from podplan.sources.bulk.rapid import RapidYaml
from podplan.sources.bulk.spans import SpanOrigin
from podplan.sources.disk import opening
from podplan.sources.documents import parse_documents
from podplan.sources.files import read_cluster
from tests.sources.samples import as_json, as_yaml, contents, listing, node, pod, typed_list, write

ITEMS = [
    node(),
    *[pod(f"web-{index}") for index in range(20)],
    pod("nulls", nodeSelector=None),
    pod("scheduler", image="kube-scheduler:v1"),
    {"apiVersion": "v1", "kind": "Event", "metadata": {"name": "event"}},
    {"apiVersion": "serving.knative.dev/v1", "kind": "Service", "metadata": {"name": "knative"}},
    {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "other"}},
    dict(reversed(pod("last", namespace="").items())),
]
YAML = as_yaml(listing(*ITEMS))
FORMS = {
    "json": as_json(listing(*ITEMS)),
    "compact": json.dumps(listing(*ITEMS), separators=(",", ":")),
    "array": as_json(ITEMS),
    "typed": as_json(typed_list("Pod", pod("first"), pod("last"))),
    "clutter": f"\ufeffWarning: old\n{as_json(listing(*ITEMS))}$ exit\n",
    "utf-16": as_json(listing(*ITEMS)).encode("utf-16"),
    "gzip": gzip.compress(YAML.encode()),
    "yaml": YAML,
    "crlf": YAML.replace("\n", "\r\n"),
    "odd scalars": YAML.replace("  spec:\n", "  spec:\n    hostNetwork: yes\n    priority: 010\n", 3),
    "indented items": f"kind: List\nitems:\n{textwrap.indent(as_yaml(ITEMS), '  ')}",
}


@pytest.fixture
def read_as_large(monkeypatch):
    def read(path):
        with monkeypatch.context() as patch:
            for module in (file_reader, opening):
                patch.setattr(module, "LARGE_BYTES", 64)
            patch.setattr(yaml_list, "_BATCH_BYTES", 1500)
            patch.setattr(json_list, "LARGEST_LOOSE_JSON", 0)
            return read_cluster([path])

    return read


@pytest.mark.parametrize("form", FORMS)
def test_the_fast_route_equals_the_general_one(tmp_path, read_as_large, form):
    path = write(tmp_path / "dump", FORMS[form])
    general, fast = read_cluster([path]), pickle.loads(pickle.dumps(read_as_large(path)))
    assert (contents(fast), fast.arguments) == (contents(general), general.arguments)
    assert len(fast.all(Pod)) >= 2
    for slow, quick in zip(general, fast, strict=True):
        assert isinstance(quick.origin, SpanOrigin)
        assert quick.origin.document() == slow.origin.document()
        for field in ((), ("metadata", "name"), ("spec", "containers", 0, "image")):
            assert quick.origin.line(field) == slow.origin.line(field)


@pytest.mark.parametrize(
    "text",
    [
        as_json(listing(node())) + as_json(listing(pod())),
        as_yaml(listing(node())) + as_yaml(listing(pod())),
        as_yaml(listing(node())) + "---\n" + as_yaml(pod()),
        "kind: List\nitems:\n- kind: Node\n  metadata: &same {name: a}\n- kind: Pod\n  metadata: *same\n",
    ],
)
def test_other_shapes_fall_back(tmp_path, read_as_large, text):
    path = write(tmp_path / "dump", text)
    fast = read_as_large(path)
    assert contents(fast) == contents(read_cluster([path]))
    assert (len(list(fast)), fast.notes) == (2, [])


def test_it_works_without_rapidyaml(tmp_path, read_as_large, monkeypatch):
    monkeypatch.setitem(sys.modules, "ryml", None)
    path = write(tmp_path / "dump", YAML)
    assert contents(read_as_large(path)) == contents(read_cluster([path]))


@pytest.mark.parametrize(
    ("form", "old", "new", "problem"),
    [
        ("json", '"web-7"', "[7]", "Pod/shop/.*metadata.name: expected text"),
        ("json", '"web-7"', "web", "not valid JSON"),
        ("yaml", " web-7", " [7]", "Pod/shop/.*metadata.name: expected text"),
        ("yaml", " web-7", " a: b", "not valid YAML"),
    ],
)
def test_errors_name_the_line(tmp_path, read_as_large, capfd, form, old, new, problem):
    line = FORMS[form].partition(old)[0].count("\n") + 1
    with pytest.raises(InputError, match=f"dump:{line}: {problem}"):
        read_as_large(write(tmp_path / "dump", FORMS[form].replace(old, new)))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("form", ["json", "yaml"])
def test_a_cut_off_dump_is_refused(tmp_path, read_as_large, form):
    with pytest.raises(InputError, match="cut off"):
        read_as_large(write(tmp_path / "dump", FORMS[form].partition("web-7")[0]))


def test_a_changed_file_gives_no_line_rather_than_a_wrong_one(tmp_path, read_as_large):
    origin = read_as_large(write(tmp_path / "dump", YAML)).all(Pod)[0].origin
    write(tmp_path / "dump", "\n" + YAML)
    assert (origin.line(), origin.document()) == (None, None)


def test_a_fault_that_only_the_reference_sees_costs_the_line_and_no_more(tmp_path, read_as_large):
    origin = read_as_large(write(tmp_path / "dump", YAML.replace("uid: uid-web-0", "]uid: x"))).all(Pod)[0].origin
    assert origin.line() is None


PIECES = [*"0011789_..+-eExXobf", *": #'\"\\,[]{}&*!|>~?<ynN\t\n\x85\u2028é", "\n  ", "\n    ", "<<", "- ", ": "]
PIECES += ["on", "Null", "null", "true", "TRUE", "inf", "nan", "infinity", "\\u00e9", "\\x41", "99999999999"]
PLACES = ["- a: {}\n", "- {}: a\n", "- a:\n  - {}\n", "- a: [{}]\n", '- a: "{}"\n', "- a: '{}'\n", "- a: |\n    {}\n"]


def disagreements(seed, count):
    chance, rapid, compared, found = random.Random(seed), RapidYaml(), 0, []
    for _ in range(count):
        scalar = "".join(chance.choices(PIECES[: chance.choice((19, 99))], k=chance.randint(1, 5)))
        text = chance.choice(PLACES).format(scalar)
        raws = rapid.to_json_items(text.encode())
        try:
            expected = parse_documents(text, "fuzz")[0].value
        except InputError:
            continue
        if raws is not None:
            compared += 1
            if [json.loads(bytes(raw), strict=False) for raw in raws] != expected:
                found.append(text)
    assert compared > count / 4
    return found


@pytest.mark.parametrize("text", ["- -0: a\n", "- a: [?b]\n", "- a: infinity\n", "- a: 12e34567\n", "- on: a\n"])
def test_rapidyaml_is_not_trusted_with_what_it_misreads(text):
    assert RapidYaml().to_json_items(text.encode()) is None


def test_managed_fields_do_not_need_the_slow_reader():
    [raw] = RapidYaml().to_json_items(b"- f:labels:\n    .: {}\n    f:app: {}\n")
    assert json.loads(bytes(raw)) == {"f:labels": {".": {}, "f:app": {}}}


def test_whatever_rapidyaml_is_trusted_with_it_reads_as_the_reference_does():
    assert disagreements(seed=1, count=5000) == []
