import json
import re

import jsonschema
import pytest

from tests.report.samples import NAMES, sample, with_chain
from tools.schemas import FOLDER, schema_files

SCHEMA = json.loads((FOLDER / "result.json").read_text())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)


def test_every_published_schema_is_current():
    published = {path.name: path.read_text() for path in FOLDER.iterdir()}
    assert published == schema_files(), "run python -m tools.schemas"
    for text in published.values():
        jsonschema.Draft202012Validator.check_schema(json.loads(text))
        assert "_picture" not in text


@pytest.mark.parametrize("name", NAMES)
def test_real_results_are_valid(name):
    VALIDATOR.validate(sample(name).to_dict())


def test_the_samples_hold_every_kind():
    assert {f"#/$defs/{sample(name).kind}" for name in NAMES} == {each["$ref"] for each in SCHEMA["oneOf"]}


def test_fixes_and_chains_are_valid():
    VALIDATOR.validate(with_chain(sample.__wrapped__("drain"), "text", "patch").to_dict())


@pytest.mark.parametrize("change", [{"verdict": "fine"}, {"kind": "Explanation"}, {"outcomes": [{"share": 1}]}])
def test_a_wrong_result_is_invalid(change):
    assert not VALIDATOR.is_valid(sample("drain").to_dict() | change)


def test_the_reference_names_every_field():
    spans = re.findall(r"`([^`\n]+)`", (FOLDER.parent / "json.md").read_text())
    fields = {field for definition in SCHEMA["$defs"].values() for field in definition["properties"]}
    assert fields - set(re.findall(r"\w+", " ".join(spans))) == set()
