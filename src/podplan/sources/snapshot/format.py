"""The parts of a snapshot. Stored files must stay readable, so fields may be added here but never changed."""

from dataclasses import dataclass
from typing import Any

from msgspec import field, json

from podplan.objects.caveats import Assumption, Unknown
from podplan.objects.meta import Fields
from podplan.objects.node_groups import NodeGroup
from podplan.objects.recorded_options import RecordedOptions

API_VERSION, KIND = "podplan/v1", "Snapshot"

Plain = dict[str, Any]


class Header(Fields, forbid_unknown_fields=True):
    api_version: str
    kind: str
    kubernetes_version: str
    taken_at: str
    anonymized: bool = False
    # The kinds that were listed in full. `complete` stands for those of `COMPLETE_KINDS`.
    listed: tuple[str, ...] = ()
    complete: bool = False
    refused: dict[str, str] = {}
    partial: tuple[str, ...] = ()
    arguments: dict[str, tuple[str, ...]] = {}
    # The replicas of the custom resources that own pods, by ref, and the kinds among them that have no scale.
    scales: dict[str, int] = {}
    kinds_without_scale: tuple[str, ...] = ()
    assumptions: tuple[Assumption, ...] = ()
    unknowns: tuple[Unknown, ...] = ()
    options: RecordedOptions = field(default_factory=RecordedOptions)
    # The manifests whose pod templates equal the live ones, in the fields that were left out too.
    same_templates: tuple[str, ...] = ()
    # Set where a namespace enforces Pod Security. Without it, the pods lack the fields that it reads.
    security_contexts: bool = False

    @property
    def node_groups(self) -> tuple[NodeGroup, ...]:
        return self.options.autoscaler.groups if self.options.autoscaler else ()


@dataclass(frozen=True)
class Snapshot:
    """Each object is held as JSON, which takes a tenth of the memory that plain values do."""

    header: Header
    manifests: list[bytes]
    items: list[bytes]


def as_plain(value: Any) -> Any:
    """Convert to plain JSON values, with lists where `msgspec.to_builtins` leaves tuples."""
    return json.decode(json.encode(value))


def is_snapshot(value: Any) -> bool:
    """Recognise a snapshot, even one whose first lines are damaged, so that its reader can say so."""
    if not isinstance(value, dict):
        return False
    is_declared = value.get("kind") == KIND and str(value.get("apiVersion")).startswith("podplan/")
    return is_declared or ("takenAt" in value and "kubernetesVersion" in value)
