"""What the previous manifest of a live object stated. An apply removes those fields unless it states them again."""

import json
from contextlib import suppress
from functools import reduce
from typing import Any, NamedTuple

from podplan.objects import labels
from podplan.objects.values import dig
from podplan.objects.workloads import Workload

Plain = dict[str, Any]

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
# A snapshot keeps this in its place: the names of the fields of `spec` that the previous manifest stated.
APPLIED_FIELDS = labels.PODPLAN_PREFIX + "applied-fields"
# The labels and annotations of tools that keep their own record of what they applied.
_TOOL_MARKS = {
    "meta.helm.sh/release-name": "Helm",
    "helm.sh/chart": "Helm",
    "argocd.argoproj.io/tracking-id": "Argo CD",
    "argocd.argoproj.io/instance": "Argo CD",
    "kustomize.toolkit.fluxcd.io/name": "Flux",
}
# Parts of the keys of pod annotations that are put on the live object to restart it.
_RESTART_MARKS = ("restartedAt", "reloader.stakater.com/")
# The server or a controller sets these, whatever the manifest said.
_NOT_FROM_MANIFESTS = frozenset({"replicas", "selector", "completions", "clusterIP", "volumeName", "storageClassName"})
_JOB_LABELS = ("controller-uid", "job-name")


class Previous(NamedTuple):
    document: Plain
    # Whether the object records it. Otherwise it is a guess.
    recorded: bool
    # The tool that manages the object, or "" for kubectl's client-side apply.
    tool: str = ""


def previous_manifest(live: Plain, *, stored: bool) -> Previous:
    """`stored` says that `live` is whole and comes from a server, so that a missing record means that there is none."""
    annotations = dig(live, "metadata", "annotations") or {}
    with suppress(ValueError, RecursionError):
        if isinstance(document := json.loads(annotations.get(LAST_APPLIED, "")), dict):
            return Previous(document, recorded=True)
    if APPLIED_FIELDS in annotations:
        stated = {"replicas": 1} | presumed_manifest(live)["spec"]
        names = annotations[APPLIED_FIELDS].split(",")
        return Previous({"spec": {name: stated[name] for name in names if name in stated}}, recorded=True)
    if (owned := _applied_fields(live)) is not None:
        return Previous(_projected(live, owned) if owned else {}, recorded=True, tool="server-side apply")
    tool = managing_tool(dig(live, "metadata", "labels") or {}, annotations)
    return Previous(presumed_manifest(live) if tool or not stored else {}, recorded=False, tool=tool)


def is_applied_server_side(live: Plain) -> bool:
    entries = dig(live, "metadata", "managedFields")
    return isinstance(entries, list) and any(
        dig(entry, "operation") == "Apply" and dig(entry, "fieldsV1", "f:spec", "f:template") for entry in entries
    )


def applied_field_names(workload: Workload) -> str:
    """Return the value for `APPLIED_FIELDS`, or "" if the workload has no record. It has only the API's own words."""
    annotations = workload.metadata.annotations
    if LAST_APPLIED not in annotations:
        return ""
    stated = dig(previous_manifest({"metadata": {"annotations": annotations}}, stored=True).document, "spec")
    return ",".join(name for name in workload.spec.__struct_encode_fields__ if dig(stated, name) is not None)


def managing_tool(object_labels: Plain, annotations: Plain) -> str:
    if "Helm" in (object_labels.get("app.kubernetes.io/managed-by"), object_labels.get("heritage")):
        return "Helm"
    return next((tool for key, tool in _TOOL_MARKS.items() if key in annotations or key in object_labels), "")


def reverting_tool(object_labels: Plain, annotations: Plain) -> str:
    """Return the tool that would undo a patch. Argo CD and Flux install charts too, and act sooner than Helm."""
    marks = _TOOL_MARKS | {"helm.toolkit.fluxcd.io/name": "Flux"}
    tools = (tool for key, tool in marks.items() if tool != "Helm" and (key in annotations or key in object_labels))
    return next(tools, "") or managing_tool(object_labels, annotations)


def presumed_manifest(live: Plain) -> Plain:
    """Take all of the object to come from its manifest, but for what is usually set by something else."""

    def stated(value: Any, field: str) -> Any:
        if isinstance(value, list):
            return [stated(item, field) for item in value]
        if not isinstance(value, dict):
            return value
        others = {"annotations": _RESTART_MARKS, "labels": _JOB_LABELS}.get(field, ("imagePullPolicy",))
        return {key: stated(item, key) for key, item in value.items() if not any(each in key for each in others)}

    spec = {key: value for key, value in (live.get("spec") or {}).items() if key not in _NOT_FROM_MANIFESTS}
    if "template" not in spec and "selector" in (live.get("spec") or {}):
        spec["selector"] = live["spec"]["selector"]
    metadata = {key: dig(live, "metadata", key) for key in ("labels", "annotations")}
    document: Plain = stated(live | {"metadata": metadata, "spec": spec}, "")
    return document


def _applied_fields(live: Plain) -> Plain | None:
    """Return the fields that the manager which applies the object can drop, or None if it has no such manager.

    Controllers that apply a field or two own fewer. A server-side apply leaves a field that another manager owns too.
    """
    entries = dig(live, "metadata", "managedFields")
    owners = [each for each in (entries if isinstance(entries, list) else ()) if dig(each, "fieldsV1")]
    appliers = [
        each
        for each in owners
        if each.get("operation") == "Apply" or each.get("manager") in ("helm", "helm-controller")
        if isinstance(each["fieldsV1"], dict) and not each.get("subresource")
    ]
    if not appliers:
        return None
    applier = max(appliers, key=lambda each: len(str(each["fieldsV1"])))
    others = [each["fieldsV1"] for each in owners if each is not applier and applier.get("operation") == "Apply"]
    owned: Plain = applier["fieldsV1"]
    return reduce(_without, others, owned)


def _without(fields: Plain, shared: Any) -> Plain:
    """Return a managed field set less the fields of another. An empty set of inner fields stands for a whole value."""
    left = {}
    for name, inner in fields.items():
        if not (isinstance(shared, dict) and name in shared):
            left[name] = inner
        elif isinstance(inner, dict) and (rest := _without(inner, shared[name])):
            left[name] = rest
    return left


def _projected(value: Any, fields: Any) -> Any:
    """Return the parts of the value that a managed field set names."""
    if not isinstance(fields, dict) or not fields:
        return value
    if isinstance(value, dict):
        return {key: _projected(item, fields[f"f:{key}"]) for key, item in value.items() if f"f:{key}" in fields}
    if not isinstance(value, list):
        return value
    items = []
    for name, inner in fields.items():
        with suppress(ValueError, AttributeError, TypeError):
            key = json.loads(name.removeprefix("k:"))
            matching = (item for item in value if key.items() <= (key | item).items())
            items += [key | _projected(item, inner) for item in matching]
    return items
