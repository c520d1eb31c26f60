import copy
import gzip
import json
import random
import textwrap

import pytest
import yaml

from podplan.objects.edits import Edit, set_field
from podplan.sources.files import manifests_from, read_manifests
from podplan.sources.patching import PatchRefused, patch_files, why_not_editable, write_patches
from tests.sources.samples import as_json, as_yaml, listing, pod, write

HEAD = "# grüß 🌍\nkind: Pod\nmetadata: {name: web}\nspec:\n"


def patches(path, *changes):
    obj = list(read_manifests([path]))[-1]
    return patch_files([(obj, Edit(obj.ref, ("spec", *field), value)) for field, value in changes])


def patched(tmp_path, content, *changes):
    [patch] = patches(write(tmp_path / "web.yaml", content), *changes)
    return patch.data


@pytest.mark.parametrize(
    ("before", "field", "value", "after"),
    [
        ("  a: 1   # why\n  b: 2\n", ("a",), 3, "  a: 3   # why\n  b: 2\n"),
        ("  a: 'x'\n", ("a",), "it's", "  a: 'it''s'\n"),
        ("  a: x\n", ("a",), "no", '  a: "no"\n'),
        ("  a: x\n", ("a",), "1\n#: *", '  a: "1\\n#: *"\n'),
        ("  a: 1\n", ("a",), True, "  a: true\n"),
        ("  a: |\n    x\n\n  b: 2\n", ("a",), "z", "  a: z\n\n  b: 2\n"),
        ("  a: 1 # why\n\n# next\n", ("b", "c"), [1], "  a: 1 # why\n  b:\n    c:\n    - 1\n\n# next\n"),
        ("    a:\n      - 1", ("b", 0, "c", "d"), 2, "    a:\n      - 1\n    b:\n      - c:\n            d: 2"),
        ("  a: {} # none\n", ("a", "b"), 1, "  a: # none\n    b: 1\n"),
        ("  a:\n  b: 2\n", ("a", "c"), 1, "  a:\n    c: 1\n  b: 2\n"),
        ("  a:\n  - x # one\n  b: 2\n", ("a", 1), {"k": 1, "l": 2}, "  a:\n  - x # one\n  - k: 1\n    l: 2\n  b: 2\n"),
        ("  a:\n  - k: 1\n    l: 2\n", ("a", 0, "k"), None, "  a:\n  - l: 2\n"),
        ("  a:\n  - x # one\n  - z # two\n", ("a", 0), None, "  a:\n  - z # two\n"),
        ("  a:\n    b: 1\n  c: 2\n", ("a", "b"), None, "  a: {}\n  c: 2\n"),
        ("  a:\n    old: x # keep\n    b: 1\n", ("a",), {"b": 1, "new": "x"}, "  a:\n    new: x # keep\n    b: 1\n"),
        ("  a: {b: 1}\n", ("a", "c"), ["x,z"], '  a: {b: 1, c: ["x,z"]}\n'),
        ("  a: [1, 2, 3]\n", ("a", 1), None, "  a: [1, 3]\n"),
        ("  a: [\n    1 # one\n  ]\n", ("a", 1), 2, "  a: [\n    1, # one\n    2\n  ]\n"),
        ("  a: &x {k: 1}\n  b: *x\n", ("b", "k"), 2, "  a: &x {k: 1}\n  b:\n    k: 2\n"),
        ("  a: &x 1\n  b: *x\n", ("a",), 2, "  a: &x 2\n  b: 1\n"),
        ("  a: &x {k: 1}\n  b:\n    <<: *x\n", ("b", "k"), 2, "  a: &x {k: 1}\n  b:\n    <<: *x\n    k: 2\n"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_intended_text_changes(tmp_path, before, field, value, after, newline):
    result = patched(tmp_path, (HEAD + before).replace("\n", newline), (field, value))
    assert result.decode() == (HEAD + after).replace("\n", newline)


@pytest.mark.parametrize("style", [{"indent": 2}, {"indent": "\t"}, {}, {"separators": (",", ":")}])
def test_json_keeps_its_layout(tmp_path, style):
    changes = [(("affinity", "a", 0), {"b": "é"}), (("containers", 0, "env"), None), (("containers", 0, "image"), "2")]
    value = listing(pod("other"), pod())
    before = json.dumps(value, **style)
    for field, new in changes:
        set_field(value, ("items", 1, "spec", *field), new)
    assert patched(tmp_path, before, *changes).decode() == json.dumps(value, **style)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-16"),
        lambda text: f"\ufeff{text}".encode("utf-16-be"),
        lambda text: text.encode("utf-16-le"),
        lambda text: text.encode("utf-32"),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("grüß 🌍", "設定、").encode("shift-jis"),
        lambda text: text.replace("🌍", "").encode("cp1252"),
        lambda text: f"Look:\n```yaml\n{text}```\n".encode(),
        lambda text: textwrap.indent(f"{as_yaml(pod('first'))}---\n{text}", "   ").encode(),
    ],
)
def test_encoding_and_surroundings_stay(tmp_path, save):
    assert patched(tmp_path, save(HEAD + "  a: 1\n"), (("b",), 2)) == save(HEAD + "  a: 1\n  b: 2\n")


def test_one_patch_for_several_documents_and_none_for_no_change(tmp_path):
    path = write(tmp_path / "web.yaml", f"{HEAD}  a: 1\n---\n{HEAD.replace('web', 'db')}  a: 1")
    objects = list(read_manifests([path]))
    [patch] = patch_files([(obj, Edit(obj.ref, ("spec", "a"), obj.name)) for obj in objects])
    changed = [line for line in patch.diff.splitlines() if line[0] in "+-"]
    assert changed == [f"--- {path}", f"+++ {path}", "-  a: 1", "+  a: web", "-  a: 1", "+  a: db"]
    assert patch.diff.endswith("\\ No newline at end of file\n")
    assert patches(path, (("a",), 1), (("absent",), None)) == []


@pytest.mark.parametrize(
    ("body", "field", "value"),
    [
        ("  a: &x {k: 1}\n  b:\n    <<: *x\n    l: 1\n", ("a", "new"), 1),
        ("  a: &x 1\n  b: *x\n", ("a",), None),
        ("  a: 1\n", ("a", "b"), 1),
        ("  a: [null, 1]\n", ("a", 0), 2),
        ("  a: [{}]\n", ("a", 2, "b"), 1),
    ],
)
def test_what_cannot_be_changed_alone_is_refused(tmp_path, body, field, value):
    with pytest.raises(PatchRefused, match=r"web\.yaml:\d"):
        patched(tmp_path, HEAD + body, (field, value))


def test_what_is_not_a_manifest_on_disk_is_not_editable(tmp_path):
    text = as_yaml(pod())
    files = {
        "plain": text,
        "helm": f"---\n# Source: shop/templates/web.yaml\n{text}",
        "gz": gzip.compress(text.encode()),
    }
    [plain], [helm], [packed] = (read_manifests([write(tmp_path / name, data)]) for name, data in files.items())
    assert why_not_editable(plain) is None
    assert "compressed" in why_not_editable(packed)
    assert "not read from a manifest" in why_not_editable(next(iter(manifests_from(pod()))))
    with pytest.raises(PatchRefused, match=r"template shop/templates/web\.yaml"):
        patch_files([(helm, Edit(helm.ref, ("spec", "priority"), 1))])


def test_writing_keeps_the_mode_and_the_link(tmp_path):
    real = write(tmp_path / "real" / "web.yaml", HEAD + "  a: 1\n")
    real.chmod(0o640)
    (link := tmp_path / "link.yaml").symlink_to(real)
    write_patches(patches(link, (("a",), 2)))
    assert (real.read_text(), real.stat().st_mode & 0o777) == (HEAD + "  a: 2\n", 0o640)
    assert link.is_symlink() and list(real.parent.iterdir()) == [real]


def test_nothing_is_written_if_any_file_has_changed_or_is_read_only(tmp_path):
    first, second = (write(tmp_path / name, HEAD + "  a: 1\n") for name in ("first", "second"))
    [obj] = read_manifests([second])
    both = patches(first, (("a",), 2)) + patches(second, (("a",), 2))
    second.chmod(0o444)
    with pytest.raises(PatchRefused, match="second: is read-only"):
        write_patches(both)
    second.chmod(0o644)
    write(second, HEAD + "  a: 7\n")
    with pytest.raises(PatchRefused, match="second: has changed"):
        write_patches(both)
    with pytest.raises(PatchRefused, match="second: has changed"):
        patch_files([(obj, Edit(obj.ref, ("spec", "a"), 2))])
    assert first.read_text() == HEAD + "  a: 1\n"


def random_value(chance, depth):
    shape = chance.randrange(3) if depth else 0
    if shape == 0:
        return chance.choice([1, True, "x", "yes", "a: b", "two\nlines\n", "long words " * 12, ""])
    items = [random_value(chance, depth - 1) for _ in range(chance.randrange(4))]
    return items if shape == 1 else dict(zip("abc", items, strict=False))


def random_field(chance, value):
    if not isinstance(value, dict | list):
        return ()
    step = chance.choice("abcd") if isinstance(value, dict) else chance.randrange(len(value) + 1)
    is_present = step in value if isinstance(value, dict) else step < len(value)
    return (step, *random_field(chance, value[step])) if is_present and chance.random() < 0.7 else (step,)


@pytest.mark.parametrize(
    "render",
    [
        as_json,
        as_yaml,
        lambda value: yaml.dump(value, Dumper=yaml.CSafeDumper, indent=4, default_flow_style=None),
        lambda value: yaml.dump(value, Dumper=yaml.CSafeDumper, default_flow_style=True, width=30),
        lambda value: yaml.dump(value, Dumper=yaml.CSafeDumper, default_style="|"),
    ],
)
def test_random_edits_give_the_edited_value(tmp_path, render):
    chance = random.Random(1)
    for _ in range(60):
        value = pod() | {"spec": {key: random_value(chance, 3) for key in "abc"}}
        expected, changes = copy.deepcopy(value), []
        for _ in range(chance.randint(1, 3)):
            changes.append((random_field(chance, expected["spec"]), chance.choice([None, random_value(chance, 2)])))
            set_field(expected["spec"], *changes[-1])
        write_patches(patches(path := write(tmp_path / "web", render(value)), *changes))
        assert yaml.load(path.read_text(), yaml.CSafeLoader) == expected
