import json
from pathlib import Path

import jsonschema
import pytest
import yaml

import podplan
from podplan.diagnosis.causes.catalog import TITLES
from podplan.diagnosis.ignoring import cause_ids, ignore_list_schema
from podplan.report.rendering import render
from tests.builders import budget, drain, load, nodes, workload
from tests.checking.cases import causes, check, deployment

ROOT = Path(__file__).parents[2]
FROZEN = ROOT / "tests/data/frozen/ignore-list-v1.yaml"
HEAD = "apiVersion: podplan/v1\nkind: IgnoreList\n"
BLOCKED = [*nodes(3), *deployment("web", ["n0", "n1", "n2"]), budget("web", minAvailable=3)]


def annotated(objects, name, text):
    def mark(each):
        return each | {"metadata": each["metadata"] | {"annotations": {"podplan.dev/ignore": text}}}

    return [
        mark(each) if (each["kind"], each["metadata"]["name"]) == ("Deployment", name) else each for each in objects
    ]


def test_the_frozen_file_ignores_what_it_names_and_no_more():
    result = check([*BLOCKED, *deployment("solo", ["n0"]), *deployment("other", ["n1"])], ignore_files=FROZEN)
    assert (result.verdict, causes(result)) == ("risky", [("disruption-takes-all-replicas", "other", "warning")])
    assert [(each.cause, each.ignored_by, each.ignored_at.line) for each in result.ignored] == [
        ("pdb-never-allows", "file", 7),
        ("disruption-takes-all-replicas", "file", 4),
    ]
    assert b"Ignored (2)" in render(result, "text")


def test_the_schema_is_current_and_takes_the_frozen_file():
    published = json.loads((ROOT / "docs/schemas/ignore-list.json").read_text())
    assert published == ignore_list_schema()
    jsonschema.validate(yaml.safe_load(FROZEN.read_text()), published)


def test_an_annotation_on_the_workload_covers_its_budget():
    result = check(annotated(BLOCKED, "web", "pvc-cannot-bind: other\npdb-never-allows: by hand: see the runbook\n"))
    assert (result.verdict, [each.reason for each in result.ignored]) == ("safe", ["by hand: see the runbook"])
    assert check(annotated(BLOCKED, "web", "pvc-cannot-bind: another cause")).verdict == "unsafe"


def test_a_manifest_can_take_an_annotation_away():
    objects = annotated(BLOCKED[:-1], "web", "pdb-never-allows: by hand")
    assert check(objects, [BLOCKED[-1]]).verdict == "safe"
    assert check(objects, [BLOCKED[-1], workload("Deployment", "web", 3)]).verdict == "unsafe"


def test_a_rehearsal_ignores_too_and_does_not_claim_that_all_is_well():
    result = podplan.simulate(load(BLOCKED), [drain("n0")], ignore_files=FROZEN)
    assert (result.verdict, len(result.ignored), result.outcomes[0].drained) == ("safe", 1, False)
    assert result.summary == "Nothing goes wrong but what is ignored."


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pdb-never-allows", "needs a reason"),
        ("pdb-never-allows:  ", "needs a reason"),
        ("pdb-never-allow: typo", r"not a cause id \(did you mean pdb-never-allows\?\)"),
    ],
)
def test_a_bad_annotation_is_an_error(text, message):
    with pytest.raises(podplan.InputError, match=f"Deployment/default/web.*{message}"):
        check(annotated(BLOCKED, "web", text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("- a\n", "starts with `apiVersion"),
        (HEAD.replace("v1", "v2") + "ignore: []", "starts with `apiVersion"),
        (HEAD + "ignores: []", "needs a list"),
        (HEAD + "ignore:\n- cause: pdb-never-allows", r":4: ignore\[0\]: needs a reason"),
        (HEAD + "ignore:\n- {cause: nonsense, reason: x}", "not a cause id"),
        (HEAD + "ignore:\n- pdb-never-allows", "expected `object`"),
        (HEAD + "ignore:\n- {cause: pdb-never-allows, reason: x, subjects: y}", "unknown field `subjects`"),
        (HEAD + "ignore:\n- {cause: pdb-never-allows, reason: x, subject: deploy/web}", "can match nothing"),
    ],
)
def test_a_bad_file_is_an_error(tmp_path, text, message):
    (tmp_path / "i.yaml").write_text(text)
    with pytest.raises(podplan.InputError, match=f"i.yaml.*{message}"):
        check(BLOCKED, ignore_files=tmp_path / "i.yaml")


def test_every_cause_and_every_unknown_can_be_ignored():
    assert {"pdb-never-allows", "operator-may-act"} <= cause_ids()
    assert TITLES.keys() - cause_ids() == {"expectation-failed"}
