"""Reads podplan's format `kind: InstanceTypes`."""

import os
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from podplan.objects import labels
from podplan.objects.errors import InputError
from podplan.objects.instance_types import InstanceType, Offering, WrittenType
from podplan.objects.karpenter import CAPACITY_TYPE, NODE_POOL
from podplan.objects.meta import Fields, Labels, Resources
from podplan.objects.node_groups import check_label
from podplan.objects.quantity import MIB, Amounts, amount
from podplan.sources.disk.opening import PathLike
from podplan.sources.documents import read_documents
from podplan.sources.groups.entry import Entry, as_text

_LEAST_CAPACITY = {"cpu": 1, "memory": MIB, "pods": 1}
_SET_ELSEWHERE = {
    labels.ZONE: "comes from the offerings",
    CAPACITY_TYPE: "comes from the offerings",
    labels.HOSTNAME: "differs from node to node",
    NODE_POOL: "comes from the NodePool",
}


class InstanceTypes(Fields, forbid_unknown_fields=True):
    """A file of instance types for podplan's --instance-types option."""

    api_version: Literal["podplan/v1"]
    kind: Literal["InstanceTypes"]
    instance_types: Annotated[tuple[WrittenType, ...], Meta(min_length=1)]


def json_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(InstanceTypes)}


def read_instance_types(path: PathLike) -> tuple[InstanceType, ...]:
    documents = read_documents(path)
    if len(documents) != 1:
        raise InputError(f"{os.fspath(path)}: expected one document of kind InstanceTypes, found {len(documents)}")
    entry = Entry(documents[0].value, documents[0].origin)
    if entry.text("kind") != "InstanceTypes":
        raise entry.error((), "--instance-types takes a file with `apiVersion: podplan/v1` and `kind: InstanceTypes`")
    if entry.text("apiVersion") != "podplan/v1":
        raise entry.error(("apiVersion",), "this podplan reads InstanceTypes of podplan/v1")
    return checked_types(entry, entry.shaped(InstanceTypes).instance_types)


def checked_types(holder: Entry, written: Sequence[WrittenType]) -> tuple[InstanceType, ...]:
    """`written` is the field `instanceTypes` of the holder, which is a file or a snapshot's options."""
    types: dict[str, InstanceType] = {}
    for index, given in enumerate(written):
        entry = Entry(None, holder.document_origin, (*holder.path, "instanceTypes", index))
        if not given.name or given.name in types:
            raise entry.error(("name",), f"{given.name!r} appears twice" if given.name else "is required")
        entry.checked(("name",), check_label, labels.INSTANCE_TYPE, given.name)
        types[given.name] = InstanceType(
            given.name, *_sizes(entry, given), _labels(entry, given), _offers(entry, given)
        )
    return tuple(types.values())


def _sizes(entry: Entry, given: WrittenType) -> tuple[Amounts, Amounts]:
    capacity, overhead = _amounts(entry, "capacity", given.capacity), _amounts(entry, "overhead", given.overhead)
    for name, least in _LEAST_CAPACITY.items():
        if name not in capacity:
            raise entry.error(("capacity",), f"needs {name}, or no pod could run there")
        if capacity[name] < least:
            hint = "; give it a unit, as in 8Gi" if least == MIB else ""
            raise entry.error(("capacity", name), f"{given.capacity[name]!r} is too little{hint}")
    for name, value in overhead.items():
        if value > capacity.get(name, 0):
            problem = f"{given.overhead[name]} is above the capacity of {given.capacity.get(name, 0)}"
            raise entry.error(("overhead", name), problem)
    return capacity, overhead


def _amounts(entry: Entry, field: str, resources: Resources) -> Amounts:
    values = {name: entry.checked((field, name), amount, name, quantity) for name, quantity in resources.items()}
    for name, value in values.items():
        if value < 0:
            raise entry.error((field, name), f"must not be negative, and is {resources[name]}")
    return values


def _labels(entry: Entry, given: WrittenType) -> Labels:
    own = as_text(given.labels)
    for key, value in own.items():
        entry.checked(("labels", key), check_label, key, value)
        if key in _SET_ELSEWHERE:
            raise entry.error(("labels", key), f"{_SET_ELSEWHERE[key]}; leave it out")
    if own.get(labels.INSTANCE_TYPE, given.name) != given.name:
        raise entry.error(("labels", labels.INSTANCE_TYPE), f"must be the type's name, {given.name}; leave it out")
    return own


def _offers(entry: Entry, given: WrittenType) -> tuple[Offering, ...]:
    offerings: dict[tuple[str, str], Offering] = {}
    for index, each in enumerate(given.offerings):
        if not each.zone:
            raise entry.error(("offerings", index, "zone"), "is required")
        entry.checked(("offerings", index, "zone"), check_label, labels.ZONE, each.zone)
        if (each.zone, each.capacity_type) in offerings:
            raise entry.error(("offerings", index), f"is a second {each.capacity_type} offering in {each.zone}")
        offerings[each.zone, each.capacity_type] = Offering(each.zone, each.capacity_type, each.price)
    return tuple(offerings.values())
