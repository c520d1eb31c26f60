"""Walks a document beside the table, and finds the fields that podplan cannot answer for."""

from typing import Any, NamedTuple

from podplan.objects import labels
from podplan.objects.fields.table import UNKNOWN, Block, Field, block_of
from podplan.objects.meta import KubeObject
from podplan.objects.origin import FieldPath

# A snapshot lacks such fields, so it names them here.
UNACCOUNTED = labels.PODPLAN_PREFIX + "unaccounted-fields"
# A value with which a field has no effect.
_IDLE = {"managedBy": "kubernetes.io/job-controller"}


class Entry(NamedTuple):
    """A field as it is written."""

    path: FieldPath
    value: Any
    block: Block
    # None if the block has no field of that name.
    field: Field | None

    @property
    def name(self) -> str:
        return str(self.path[-1])

    @property
    def place(self) -> str:
        """Its path without positions: `spec.volumes[].cinder`."""
        return "".join("[]" if isinstance(step, int) else f".{step}" for step in self.path)[1:]


def unaccounted_fields(obj: KubeObject) -> list[str]:
    """Return the places in the object's spec that use a field which is classed as unknown, or is not classed."""
    document = obj.origin.document() if obj.origin else None
    if document is None:
        return obj.metadata.annotations.get(UNACCOUNTED, "").split()
    places = (
        each.place
        for each in entries({"spec": document.get("spec")}, obj.qualified_kind, obj.api_version)
        if (each.field.role == UNKNOWN if each.field else not each.block.is_open)
        if each.value not in (None, "", [], _IDLE.get(each.name))
    )
    return list(dict.fromkeys(places))


def entries(document: dict[str, Any], kind: str, api_version: str = "") -> list[Entry]:
    """Return the fields of a document of a kind in `KINDS`, to any depth. It need not be valid."""
    found: list[Entry] = []

    def visit(value: Any, block: Block, path: FieldPath) -> None:
        if isinstance(value, list):
            for index, item in enumerate(value):
                visit(item, block, (*path, index))
        elif isinstance(value, dict):
            for name, inner in value.items():
                field, at = block.fields.get(name), (*path, str(name))
                found.append(Entry(at, inner, block, field))
                if field and isinstance(field.holds, Block):
                    visit(inner, field.holds, at)

    if root := block_of(kind, api_version):
        visit(document, root, ())
    return found
