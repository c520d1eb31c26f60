"""Decodes a plain value to a typed object, with errors that name the file, line, object and field."""

import json
from contextlib import suppress
from typing import Any

from msgspec import ValidationError, convert

from podplan.objects.custom import CustomResource
from podplan.objects.errors import InputError
from podplan.objects.kinds import Kind
from podplan.objects.meta import KubeObject, Labels, LabelSelector, ObjectMeta, OwnerReference
from podplan.objects.mismatches import Mismatch, find_mismatch
from podplan.objects.origin import Origin, dotted, place
from podplan.objects.refs import make_ref
from podplan.objects.values import dig
from podplan.objects.workloads import ReplicationController, Workload
from podplan.sources.syntax.yaml_scalars import whole_if_possible

_WORDS = {
    "str": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "object": "a mapping",
    "array": "a list",
}
# Annotations are left out, since they often hold a copy of the whole object.
_CUSTOM_METADATA = {
    "name": str,
    "namespace": str,
    "uid": str,
    "labels": Labels,
    "ownerReferences": tuple[OwnerReference, ...],
}


def decode_object(value: dict[str, Any], kind: Kind, origin: Origin, namespace: str) -> KubeObject:
    try:
        obj = convert(value, kind.type)
        if not has_sound_selector(obj):
            raise ValidationError
    except ValidationError:
        obj = _decode_leniently(as_the_server_reads(value), kind, origin, namespace)
    obj.source = origin
    obj.api_version = obj.api_version or kind.api_versions[0]
    obj.metadata.namespace = (obj.metadata.namespace or namespace) if kind.type.namespaced else ""
    if not obj.metadata.name and not obj.metadata.generate_name:
        raise InputError(f"{place(origin, ('metadata',))}: {kind.name}: metadata.name: is missing")
    return obj


def decode_custom(value: dict[str, Any], kind: str, api_version: str) -> CustomResource | None:
    """Read what any custom resource has. A field of an odd shape is left out, and an object without a name too."""
    fields: dict[str, Any] = {}
    for name, shape in _CUSTOM_METADATA.items():
        if written := dig(value, "metadata", name):
            with suppress(ValidationError):
                fields[name] = convert(as_the_server_reads(written), shape)
    if "name" not in fields:
        return None
    replicas = dig(value, "spec", "replicas")
    replicas = whole_if_possible(replicas) if isinstance(replicas, float) else replicas
    metadata = convert(fields, ObjectMeta)
    return CustomResource(api_version, metadata, kind_name=kind, replicas=replicas if type(replicas) is int else None)


def has_sound_selector(obj: KubeObject) -> bool:
    """Check a workload's selector. Decoding the object does not, because a selector has two shapes."""
    if not isinstance(obj, Workload) or obj.spec.selector is None:
        return True
    try:
        convert(obj.spec.selector, _selector_type(obj))
    except ValidationError:
        return False
    return True


def as_the_server_reads(value: Any) -> Any:
    """Drop nulls and turn 3.0 into 3, as the API server does."""
    if isinstance(value, dict):
        return {key: as_the_server_reads(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [as_the_server_reads(item) for item in value if item is not None]
    return whole_if_possible(value) if isinstance(value, float) else value


def _selector_type(workload: Workload) -> Any:
    return Labels if isinstance(workload, ReplicationController) else LabelSelector


def _decode_leniently(value: dict[str, Any], kind: Kind, origin: Origin, namespace: str) -> KubeObject:
    below: tuple[str, ...] = ()
    try:
        obj = convert(value, kind.type)
        if isinstance(obj, Workload) and obj.spec.selector is not None:
            below = ("spec", "selector")
            convert(obj.spec.selector, _selector_type(obj))
    except ValidationError as error:
        part = dig(value, *below)
        mismatch = find_mismatch(error, part)
        path, problem = (*below, *mismatch.path), in_plain_words(mismatch, part)
        own_namespace = (dig(value, "metadata", "namespace") or namespace) if kind.type.namespaced else ""
        ref = make_ref(kind.name, str(own_namespace), str(dig(value, "metadata", "name") or "?"))
        raise InputError(f"{place(origin, path)}: {ref}: {dotted(path)}: {problem}") from None
    return obj


def in_plain_words(mismatch: Mismatch, value: Any) -> str:
    if mismatch.got not in _WORDS:
        return mismatch.problem
    for step in mismatch.path:
        value = value[step]
    wanted = [name for name in mismatch.wanted if name in _WORDS]
    expected = " or ".join(_WORDS[name] for name in wanted if name != "int" or "float" not in wanted)
    shown = _WORDS[mismatch.got] if mismatch.got in ("object", "array") else json.dumps(value, default=str)[:60]
    return f"expected {expected}, got {shown}{_advice(wanted, value)}"


def _advice(wanted: list[str], value: Any) -> str:
    if wanted == ["str"] and isinstance(value, int | float):
        return "; put it in quotes"
    if isinstance(value, str) and (("int" in wanted and value.isdigit()) or "bool" in wanted):
        return "; write it without quotes"
    return "; start each item with a dash" if wanted == ["array"] and isinstance(value, dict) else ""
