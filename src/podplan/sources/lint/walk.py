"""Walks an object as it was written, beside the shape of its kind."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from podplan.objects import labels
from podplan.objects.kinds import KINDS
from podplan.objects.origin import FieldPath, Origin, dotted, place
from podplan.objects.values import dig
from podplan.sources.lint.intent import likely_intent
from podplan.sources.lint.shapes import Shape, shape_of_kind
from podplan.sources.lint.units import odd_unit

_QUANTITIES = {"requests", "limits", "allocatable", "capacity", "hard", "default", "defaultRequest", "min", "max"}
_POD_ANNOTATIONS = (f"{labels.AUTOSCALER_PREFIX}safe-to-evict", labels.DELETION_COST)


class FieldWarning(NamedTuple):
    path: FieldPath
    problem: str
    # Otherwise the API server accepts it, and only its meaning is in doubt.
    no_such_field: bool = False

    def located(self, origin: Origin) -> str:
        return f"{place(origin, self.path)}: {dotted(self.path)}: {self.problem}"


def suspicious_fields(document: dict[str, Any]) -> list[FieldWarning]:
    """Return one warning for each suspicious field. The mapping need not be valid."""
    kind = document.get("kind")
    if not isinstance(kind, str) or kind not in KINDS:
        return []
    return [*_walk(kind, document, shape_of_kind(kind), ()), *_stray_annotations(kind, document)]


def _walk(kind: str, block: Any, shape: Shape, path: FieldPath) -> Iterator[FieldWarning]:
    if not isinstance(block, dict):
        return
    for field, value in block.items():
        if field not in shape.fields:
            if intent := likely_intent(kind, _without_indexes(path), shape, str(field)):
                yield FieldWarning((*path, str(field)), intent, no_such_field=True)
        elif child := shape.fields[field]:
            if isinstance(value, list):
                for index, item in enumerate(value):
                    yield from _walk(kind, item, child, (*path, field, index))
            else:
                yield from _walk(kind, value, child, (*path, field))
        elif field in _QUANTITIES and isinstance(value, dict):
            for resource, quantity in value.items():
                if warning := odd_unit(str(resource), quantity, of_container=shape.name == "ResourceRequirements"):
                    yield FieldWarning((*path, field, str(resource)), warning)


def _without_indexes(path: FieldPath) -> tuple[str, ...]:
    steps: list[str] = []
    for step in path:
        steps.append(f"{steps.pop()}[]" if isinstance(step, int) else step)
    return tuple(steps)


def _stray_annotations(kind: str, document: dict[str, Any]) -> Iterator[FieldWarning]:
    """Find pod annotations that were put on the pod's owner or among its labels, where they have no effect."""
    spec = shape_of_kind(kind).fields.get("spec")
    owns_pods = spec is not None and "template" in spec.fields
    if not owns_pods and kind != "Pod":
        return
    pod_metadata = ("spec", "template", "metadata") if owns_pods else ("metadata",)
    home = (*pod_metadata, "annotations")
    for path in dict.fromkeys([("metadata", "annotations"), ("metadata", "labels"), (*pod_metadata, "labels")]):
        for key in _POD_ANNOTATIONS:
            if key in _mapping_at(document, path) and key not in _mapping_at(document, home):
                yield FieldWarning((*path, key), f"has no effect here; it belongs under {dotted(home)}")


def _mapping_at(document: dict[str, Any], path: tuple[str, ...]) -> dict[str, Any]:
    block = dig(document, *path)
    return block if isinstance(block, dict) else {}
