"""No field that a real API server publishes in its schema draws a warning."""

import pytest

from podplan.objects.kinds import KINDS
from podplan.sources.lint import suspicious_fields
from testbed.control_plane import control_plane
from testbed.releases import NEWEST


def with_every_field(schema, definitions):
    if "$ref" in schema:
        return with_every_field(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "items" in schema:
        return [with_every_field(schema["items"], definitions)]
    return {name: with_every_field(field, definitions) for name, field in schema.get("properties", {}).items()}


@pytest.mark.real
def test_no_published_field_is_suspicious():
    with control_plane(NEWEST) as plane:
        definitions = plane.api.request("GET", "/openapi/v2")["definitions"]
    kinds, warnings = set(), []
    for name, schema in definitions.items():
        kind = name.rpartition(".")[2]
        if kind in KINDS:
            kinds.add(kind)
            warnings += suspicious_fields(with_every_field(schema, definitions) | {"kind": kind})
    assert kinds == {name for name, kind in KINDS.items() if not kind.type.group}
    assert warnings == []
