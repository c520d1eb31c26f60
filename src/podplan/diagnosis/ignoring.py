"""Findings and unknowns that a user has accepted, with a reason: in an annotation, or in a file."""

from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal, NamedTuple, get_args

import msgspec
from msgspec.structs import replace

from podplan.diagnosis.causes.expectation_failed import ExpectationNotMet
from podplan.diagnosis.location import Location
from podplan.diagnosis.model import Finding
from podplan.objects import labels
from podplan.objects.caveats import Assumption, Unknown, UnknownId
from podplan.objects.errors import InputError, field_error
from podplan.objects.meta import KubeObject
from podplan.objects.origin import dotted, place
from podplan.objects.refs import parse_ref
from podplan.simulation.symptoms import DrainBlocked
from podplan.sources.disk.opening import PathLike
from podplan.sources.documents import Document, read_documents

ANNOTATION = labels.PODPLAN_PREFIX + "ignore"
_HEAD = "an ignore file starts with `apiVersion: podplan/v1` and `kind: IgnoreList`"


class IgnoreEntry(msgspec.Struct, forbid_unknown_fields=True):
    cause: Annotated[str, msgspec.Meta(description="The id of a cause or of an unknown, such as pdb-never-allows.")]
    reason: Annotated[str, msgspec.Meta(pattern=r"\S", description="Why this is acceptable.")]
    subject: Annotated[str, msgspec.Meta(description="Kind/namespace/name; * stands for any text.")] = "*"


class IgnoreList(msgspec.Struct, rename="camel", forbid_unknown_fields=True):
    """A file for podplan's --ignore-file option."""

    api_version: Literal["podplan/v1"]
    kind: Literal["IgnoreList"]
    ignore: tuple[IgnoreEntry, ...]


class Waiver(NamedTuple):
    cause: str
    # A ref, or a pattern of refs.
    subject: str
    reason: str
    place: Location
    annotated: bool


def ignore_list_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(IgnoreList)}


def cause_ids() -> set[str]:
    """Return the causes and unknowns that can be ignored. A scenario's own expectation cannot."""
    # The catalog loads the autoscaler's causes, which most answers do not need.
    from podplan.diagnosis.causes.catalog import TITLES

    return (TITLES.keys() - {ExpectationNotMet.id}) | set(get_args(UnknownId))


def read_waivers(paths: Iterable[PathLike]) -> list[Waiver]:
    waivers: list[Waiver] = []
    for path in paths:
        documents = read_documents(path)
        if not documents:
            raise InputError(f"{path}: is empty; {_HEAD}")
        for document in documents:
            waivers += _listed(document)
    return waivers


def annotated_waivers(objects: Iterable[KubeObject], manifests: Sequence[KubeObject] = ()) -> list[Waiver]:
    """Read the waivers in annotations. A manifest replaces the live object, so a change can take one away."""
    replaced = {obj.ref for obj in manifests}
    live = [obj for obj in objects if ANNOTATION in obj.metadata.annotations and obj.ref not in replaced]
    carriers = [*live, *(obj for obj in manifests if ANNOTATION in obj.metadata.annotations)]
    return [waiver for obj in carriers if not _inherits_annotations(obj) for waiver in _annotated(obj)]


def _inherits_annotations(obj: KubeObject) -> bool:
    """Whether an owner wrote the annotations. A Deployment's linger on its old ReplicaSets."""
    ref = parse_ref(obj.ref)
    return bool(obj.controller_ref) and (ref.is_replica_set or ref.is_pod)


def waived(findings: Iterable[Finding], waivers: Sequence[Waiver]) -> dict[Finding, Waiver]:
    """Match findings to waivers: one for the finding's subject, or else one for each workload that suffers."""
    by_cause: dict[str, list[Waiver]] = {}
    for waiver in waivers:
        by_cause.setdefault(waiver.cause, []).append(waiver)
    found: dict[Finding, Waiver] = {}
    for finding in findings:
        candidates = by_cause.get(finding.cause.id, [])
        sufferers = [each.workload if isinstance(each, DrainBlocked) else each.subject for each in finding.symptoms]
        for refs in ([finding.cause.subject], sufferers):
            covering = [each for ref in refs if (each := _covering(ref, candidates))]
            if covering and len(covering) == len(refs):
                found.setdefault(finding, covering[0])
    return found


def accept_unknowns(unknowns: Iterable[Unknown], waivers: Sequence[Waiver]) -> tuple[list[Unknown], list[Assumption]]:
    """Return the unknowns that are left, and an assumption for each that a waiver accepts.

    A waiver with a subject accepts an unknown for that subject alone.
    """
    left, accepted = [], []
    for unknown in unknowns:
        candidates = [waiver for waiver in waivers if waiver.cause == unknown.id]
        covering = {ref: _covering(ref, candidates) for ref in unknown.subjects or ("",)}
        if uncovered := tuple(ref for ref, waiver in covering.items() if waiver is None):
            left.append(replace(unknown, subjects=tuple(filter(None, uncovered))))
        reasons = dict.fromkeys(waiver.reason for waiver in covering.values() if waiver)
        accepted += [Assumption(f"Accepted {unknown.id}: {reason}") for reason in reasons]
    return left, accepted


def _covering(ref: str, waivers: list[Waiver]) -> Waiver | None:
    return next((waiver for waiver in waivers if fnmatchcase(ref, waiver.subject)), None)


def _listed(document: Document) -> Iterator[Waiver]:
    value = document.value
    if not isinstance(value, dict) or (value.get("apiVersion"), value.get("kind")) != ("podplan/v1", "IgnoreList"):
        raise InputError(f"{place(document.origin)}: {_HEAD}")
    if value.keys() != {"apiVersion", "kind", "ignore"} or not isinstance(value["ignore"], list):
        raise InputError(f"{place(document.origin)}: needs a list under `ignore`, and has no other fields")
    for index, written in enumerate(value["ignore"]):
        path = ("ignore", index)
        try:
            entry = _checked(written)
        except ValueError as error:
            raise InputError(f"{place(document.origin, path)}: {dotted(path)}: {error}") from None
        yield Waiver(entry.cause, entry.subject, entry.reason.strip(), Location(document.origin, path), annotated=False)


def _annotated(obj: KubeObject) -> Iterator[Waiver]:
    path = ("metadata", "annotations", ANNOTATION)
    for line in filter(str.strip, obj.metadata.annotations[ANNOTATION].splitlines()):
        cause, _, reason = line.partition(":")
        try:
            entry = _checked({"cause": cause.strip(), "reason": reason.strip()})
        except ValueError as error:
            raise field_error(obj, path, f"{error}; each line is `CAUSE-ID: reason`") from None
        yield Waiver(entry.cause, obj.ref, entry.reason, Location(obj.origin, path), annotated=True)


def _checked(written: Any) -> IgnoreEntry:
    if isinstance(written, dict) and not str(written.get("reason") or "").strip():
        raise ValueError("needs a reason")
    try:
        entry = msgspec.convert(written, IgnoreEntry)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)[:1].lower() + str(error)[1:]) from None
    if entry.cause not in cause_ids():
        close = get_close_matches(entry.cause, sorted(cause_ids()), 1)
        raise ValueError(f"{entry.cause!r} is not a cause id" + (f" (did you mean {close[0]}?)" if close else ""))
    kind = parse_ref(entry.subject).qualified_kind
    if "*" not in kind and ("/" not in entry.subject or not kind[:1].isupper()):
        raise ValueError(f"the subject {entry.subject!r} can match nothing; write it like Deployment/shop/web")
    return entry
