"""Writes the JSON Schema of `kind: NodeGroups` from the types that read it."""

import json
from pathlib import Path

from podplan.sources.groups.own_format import json_schema

SCHEMA = Path(__file__).parents[1] / "docs/schemas/node-groups.json"

if __name__ == "__main__":
    SCHEMA.write_text(json.dumps(json_schema(), indent=2) + "\n", newline="\n")
