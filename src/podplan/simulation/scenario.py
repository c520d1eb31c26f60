"""The scenario file: timed steps, and what must hold."""

import re
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from podplan.objects.errors import InputError, error_at
from podplan.objects.inventory import Inventory
from podplan.objects.mismatches import find_mismatch
from podplan.objects.origin import FieldPath
from podplan.objects.releases import Release
from podplan.objects.times import parse_duration
from podplan.simulation.addons.horizontal.steps import Load
from podplan.simulation.judging.expectations import Apart, Expectation, MaxPending, MinReady
from podplan.simulation.operations.apply import applying
from podplan.simulation.operations.base import WorkloadOperation
from podplan.simulation.operations.drain import Drain
from podplan.simulation.operations.nodes import AddNodes, Cordon, Fail, LabelNodes, Recover, TaintNodes, Uncordon
from podplan.simulation.operations.scaling import Consolidate, Expire, RestartAutoscaler, SettleLate, StockOut
from podplan.simulation.operations.upgrade import Upgrade
from podplan.simulation.operations.workloads import Delete, Restart, Scale
from podplan.simulation.rehearsal import Step
from podplan.sources.documents import Document
from podplan.sources.files import manifests_from, read_manifests
from podplan.sources.syntax.yaml_scalars import whole_if_possible

# Any other field that is left empty is more likely a slip than a default.
_OPTIONAL = ("description", "expect", "namespace")


class _Strict(msgspec.Struct, rename="camel", forbid_unknown_fields=True, omit_defaults=True):
    pass


class ApplyStep(_Strict):
    """Paths are relative to the scenario file."""

    files: tuple[str, ...] = ()
    objects: tuple[dict[str, Any], ...] = ()
    namespace: str = ""


class WrittenStep(_Strict):
    """One verb. Without `at`, the step begins when all before it have come to rest."""

    at: str | float | None = None
    apply: ApplyStep | None = None
    scale: Scale | None = None
    load: Load | None = None
    restart: Restart | None = None
    delete: Delete | None = None
    drain: Drain | None = None
    upgrade: Upgrade | None = None
    fail: Fail | None = None
    recover: Recover | None = None
    cordon: Cordon | None = None
    uncordon: Uncordon | None = None
    taint: TaintNodes | None = None
    label: LabelNodes | None = None
    add_nodes: AddNodes | None = msgspec.field(default=None, name="add-nodes")
    restart_autoscaler: RestartAutoscaler | None = msgspec.field(default=None, name="restart-autoscaler")
    stock_out: StockOut | None = msgspec.field(default=None, name="stock-out")
    late: SettleLate | None = None
    consolidate: Consolidate | None = None
    expire: Expire | None = None


class WrittenExpectation(_Strict):
    min_ready: MinReady | None = None
    apart: Apart | None = None
    max_pending: MaxPending | None = None


class ScenarioFile(_Strict):
    """A podplan scenario."""

    api_version: Literal["podplan/v1"]
    kind: Literal["Scenario"]
    description: str = ""
    steps: tuple[WrittenStep, ...] = ()
    expect: tuple[WrittenExpectation, ...] = ()
    until: str | float | None = msgspec.field(default=None, name="for")


class Scenario(NamedTuple):
    steps: tuple[Step, ...] = ()
    expectations: tuple[Expectation, ...] = ()
    until: float | None = None
    # What was read for each `apply` step, for its notes and unknowns.
    manifests: tuple[Inventory, ...] = ()


def read_scenario(document: Document, folder: Path, namespace: str, release: Release) -> Scenario:
    """`namespace` is for the names that state none; "" lets all namespaces count."""
    try:
        written = msgspec.convert(_as_meant(document.value), ScenarioFile)
    except msgspec.ValidationError as error:
        raise _located(error, document) from None
    steps: list[Step] = []
    manifests = []
    for index, step in enumerate(written.steps):
        verb = _only_verb(step, document, ("steps", index))
        if isinstance(verb, ApplyStep):
            parts = _read_manifests(verb, document.at("steps", index, "apply"), folder, namespace)
            manifests += parts
            verb = applying(parts, release)
        at = _seconds(step.at, document, ("steps", index, "at"))
        if at is not None and at < max((each.at or 0 for each in steps), default=0):
            problem = "is before an earlier step; list the steps in order of time"
            raise error_at(document.origin, ("steps", index, "at"), problem)
        steps.append(Step(_in_namespace(verb, namespace), at))
    verbs = [_only_verb(each, document, ("expect", index)) for index, each in enumerate(written.expect)]
    expectations = tuple(_in_namespace(each, namespace) for each in verbs)
    return Scenario(tuple(steps), expectations, _seconds(written.until, document, ("for",)), tuple(manifests))


def scenario_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(ScenarioFile)}


def _as_meant(value: Any, field: str = "") -> Any:
    """With 3.0 as 3, and without the fields that were left empty. An empty label stays: it removes the label."""
    if isinstance(value, dict):
        return {
            key: _as_meant(item, key)
            for key, item in value.items()
            if item is not None or key not in _OPTIONAL or field == "labels"
        }
    if isinstance(value, list):
        return [_as_meant(item) for item in value]
    return whole_if_possible(value) if isinstance(value, float) else value


def _read_manifests(step: ApplyStep, document: Document, folder: Path, namespace: str) -> list[Inventory]:
    namespace = step.namespace or namespace or "default"
    inline = [manifests_from(document.at("objects", index), namespace) for index in range(len(step.objects))]
    if not step.files and not inline:
        raise error_at(document.origin, (), "apply needs files or objects")
    return [read_manifests([folder / name for name in step.files], (), namespace), *inline] if step.files else inline


def _only_verb(entry: WrittenStep | WrittenExpectation, document: Document, path: FieldPath) -> Any:
    fields = [field for field in msgspec.structs.fields(entry) if field.name != "at"]
    given = [value for field in fields if (value := getattr(entry, field.name)) is not None]
    if len(given) != 1:
        verbs = ", ".join(field.encode_name for field in fields)
        raise error_at(document.origin, path, f"needs exactly one of {verbs}")
    return given[0]


def _in_namespace(entry: Any, namespace: str) -> Any:
    if isinstance(entry, WorkloadOperation | Delete | MinReady | Apart) and not entry.namespace:
        return msgspec.structs.replace(entry, namespace=namespace)
    return entry


def _seconds(duration: str | float | None, document: Document, path: FieldPath) -> float | None:
    try:
        return None if duration is None else parse_duration(duration if isinstance(duration, str) else f"{duration:f}s")
    except ValueError as error:
        raise error_at(document.origin, path, str(error)) from None


def _located(error: msgspec.ValidationError, document: Document) -> InputError:
    path, problem, *_ = find_mismatch(error)
    if path in (("apiVersion",), ("kind",)) or re.search("missing required field `(apiVersion|kind)`", problem):
        problem = "a scenario starts with `apiVersion: podplan/v1` and `kind: Scenario`"
    return error_at(document.origin, path, problem)
