"""Finds what is suspicious in an object as it was written."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from podplan.objects import labels
from podplan.objects.fields.table import MAP
from podplan.objects.fields.walk import Entry, entries
from podplan.objects.kinds import KINDS
from podplan.objects.origin import FieldPath, Origin, dotted, place
from podplan.objects.values import dig
from podplan.objects.workloads import Workload
from podplan.sources.lint.intent import likely_intent
from podplan.sources.lint.units import odd_unit

_POD_ANNOTATIONS = (f"{labels.AUTOSCALER_PREFIX}safe-to-evict", labels.DELETION_COST)


class FieldWarning(NamedTuple):
    path: FieldPath
    problem: str

    def located(self, origin: Origin) -> str:
        return f"{place(origin, self.path)}: {dotted(self.path)}: {self.problem}"


def suspicious_fields(document: dict[str, Any]) -> list[FieldWarning]:
    """Return one warning for each suspicious field. The mapping need not be valid."""
    kind = document.get("kind")
    if not isinstance(kind, str) or kind not in KINDS:
        return []
    written = entries(document, kind, str(document.get("apiVersion", "")))
    return [*(each for entry in written for each in _doubts(kind, entry)), *_stray_annotations(kind, document)]


def _doubts(kind: str, entry: Entry) -> Iterator[FieldWarning]:
    if entry.field is None:
        if intent := likely_intent(kind, entry.place, entry.block):
            yield FieldWarning(entry.path, intent)
    elif (entry.field.holds, entry.field.many) == ("quantity", MAP) and isinstance(entry.value, dict):
        for resource, quantity in entry.value.items():
            if warning := odd_unit(str(resource), quantity, of_container=entry.block.name == "ResourceRequirements"):
                yield FieldWarning((*entry.path, str(resource)), warning)


def _stray_annotations(kind: str, document: dict[str, Any]) -> Iterator[FieldWarning]:
    """Find pod annotations that were put on the pod's owner or among its labels, where they have no effect."""
    typed = KINDS[kind].type
    if not issubclass(typed, Workload) and kind != "Pod":
        return
    pod_metadata = (*typed.template_path, "metadata") if issubclass(typed, Workload) else ("metadata",)
    home = (*pod_metadata, "annotations")
    for path in dict.fromkeys([("metadata", "annotations"), ("metadata", "labels"), (*pod_metadata, "labels")]):
        for key in _POD_ANNOTATIONS:
            if key in _mapping_at(document, path) and key not in _mapping_at(document, home):
                yield FieldWarning((*path, key), f"has no effect here; it belongs under {dotted(home)}")


def _mapping_at(document: dict[str, Any], path: tuple[str, ...]) -> dict[str, Any]:
    block = dig(document, *path)
    return block if isinstance(block, dict) else {}
