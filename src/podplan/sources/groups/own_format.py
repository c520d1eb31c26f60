"""Reads podplan's own format, `kind: NodeGroups`."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from podplan.objects import labels
from podplan.objects.meta import Quantity, Resources
from podplan.objects.node import Node
from podplan.objects.node_groups import (
    Address,
    GroupOptions,
    InstanceSize,
    Members,
    NodeGroup,
    Provider,
    Registered,
    Told,
    check_label,
    parse_late,
)
from podplan.objects.origin import FieldPath
from podplan.objects.quantity import MIB, amount
from podplan.objects.reserved import DISK
from podplan.objects.times import parse_duration
from podplan.sources.groups import tags
from podplan.sources.groups.entry import Entry, Scalars, as_text
from podplan.sources.groups.instance_types import find_instance_type
from podplan.sources.groups.node_marks import read_labels, read_taints
from podplan.sources.groups.reading import Count, Found, Name, check_limits

Ratio = Annotated[float, Meta(ge=0, le=1)]


class _Strict(Struct, rename="camel", forbid_unknown_fields=True):
    pass


class Template(_Strict):
    """All that the autoscaler is told about the group while it is empty."""

    labels: Scalars = {}
    taints: tuple[str, ...] = ()
    resources: Resources = {}


class Options(_Strict):
    """Values in place of the autoscaler's flags, for this group."""

    scale_down_utilization_threshold: Ratio | None = None
    scale_down_gpu_utilization_threshold: Ratio | None = None
    scale_down_unneeded_time: str | None = None
    scale_down_unready_time: str | None = None
    ignore_daemon_sets_utilization: bool | None = None


class Group(_Strict):
    """A node group. It needs instanceType, or cpu and memory, or nodes in the cluster."""

    name: Name
    max_size: Count
    min_size: Count = 0
    desired_size: Count | None = None
    autoscaled: bool = True
    provider: Provider | None = None
    region: str = ""
    zones: tuple[Name, ...] = ()
    instance_type: str = ""
    cpu: Quantity | None = None
    memory: Quantity | None = None
    arch: Literal["amd64", "arm64", "arm", "ppc64le", "riscv64", "s390x"] | None = None
    os: Literal["linux", "windows"] = "linux"
    max_pods: Count | None = None
    disk: Quantity | None = None
    reserved: Resources = {}
    labels: Scalars = {}
    taints: tuple[str, ...] = ()
    resources: Resources = {}
    late: tuple[str, ...] = ()
    node_selector: Scalars = {}
    nodes: tuple[Name, ...] = ()
    tags: Scalars | None = None
    template: Template | None = None
    options: Options = field(default_factory=Options)


class NodeGroups(_Strict):
    """A file of node groups for podplan's --node-groups option."""

    api_version: Literal["podplan/v1"]
    kind: Literal["NodeGroups"]
    groups: tuple[Group, ...]


def json_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(NodeGroups)}


def recognise(entry: Entry) -> bool:
    looks_like_one = entry.has("groups") and entry.text("apiVersion").startswith("podplan/")
    return entry.text("kind") == "NodeGroups" or looks_like_one


def read(entries: list[Entry], nodes: Sequence[Node]) -> list[Found]:
    found = []
    for entry in entries:
        if entry.text("apiVersion") != "podplan/v1":
            raise entry.error(("apiVersion",), "this podplan reads NodeGroups of podplan/v1")
        for given, item in zip(entry.shaped(NodeGroups).groups, entry.items("groups"), strict=True):
            found.append(Found(_read_group(item, given, nodes)))
    return found


def _read_group(entry: Entry, given: Group, nodes: Sequence[Node]) -> NodeGroup:
    entry.checked(("minSize",), check_limits, given.min_size, given.max_size)
    if given.desired_size is not None and given.desired_size > given.max_size:
        raise entry.error(("desiredSize",), f"{given.desired_size} is above the maximum, {given.max_size}")
    for index, zone in enumerate(given.zones):
        entry.checked(("zones", index), check_label, labels.ZONE, zone)
    known = find_instance_type(given.instance_type) if given.instance_type else None
    group = NodeGroup(
        name=given.name,
        provider=given.provider or (known.provider if known else "generic"),
        min_size=given.min_size,
        max_size=given.max_size,
        desired_size=given.min_size if given.desired_size is None else given.desired_size,
        desired_is_current=given.desired_size is not None,
        autoscaled=given.autoscaled,
        zones=given.zones,
        region=given.region,
        instance_types=(given.instance_type,) if given.instance_type else (),
        size=_size(entry, given, known.size if known else None),
        os=given.os,
        tags=as_text(given.tags or {}),
        options=_options(entry, given.options),
        real=_registered(entry, given),
        late=tuple(entry.checked(("late", index), parse_late, text) for index, text in enumerate(given.late)),
        address=Address("podplan", pool=given.name),
        source=entry,
    )
    group.members = _members(entry, given, nodes)
    group.told = _told(entry, given, group)
    tags.apply_tags(group)
    return group


def _size(entry: Entry, given: Group, of_type: InstanceSize | None) -> InstanceSize | None:
    if (given.cpu is None) != (given.memory is None) and of_type is None:
        raise entry.error(("cpu" if given.memory is None else "memory",), "give both cpu and memory")
    size = of_type or InstanceSize(0, 0)
    cpu = size.cpu if given.cpu is None else _at_least(entry, ("cpu",), given.cpu, 1)
    memory = size.memory if given.memory is None else _at_least(entry, ("memory",), given.memory, MIB)
    return msgspec.structs.replace(size, cpu=cpu, memory=memory, arch=given.arch or size.arch) if cpu else None


def _registered(entry: Entry, given: Group) -> Registered:
    # `reserved` is the whole difference between capacity and allocatable, so the provider adds nothing to it.
    nothing: Resources = dict.fromkeys(given.reserved, 0)
    return Registered(
        labels=read_labels(entry, ("labels",), given.labels),
        taints=read_taints(entry, ("taints",), given.taints),
        resources=_resources(entry, ("resources",), given.resources),
        max_pods=given.max_pods,
        disk_bytes=None if given.disk is None else _at_least(entry, ("disk",), given.disk, MIB),
        kube_reserved=_resources(entry, ("reserved",), given.reserved),
        system_reserved=nothing,
        eviction_hard=nothing,
    )


def _members(entry: Entry, given: Group, nodes: Sequence[Node]) -> Members:
    if given.nodes or given.node_selector:
        return Members(given.nodes, labels=read_labels(entry, ("nodeSelector",), given.node_selector))
    for key in labels.POOL_LABELS:
        if any(node.metadata.labels.get(key) == given.name for node in nodes):
            return Members(labels={key: given.name})
    own = as_text(given.labels)
    # Twin groups, one a zone, have the same labels.
    in_zone = {labels.ZONE: given.zones[0]} if own and len(given.zones) == 1 else {}
    return Members(labels=own | in_zone)


def _told(entry: Entry, given: Group, group: NodeGroup) -> Told:
    if given.template is not None:
        return Told(
            read_labels(entry, ("template", "labels"), given.template.labels),
            read_taints(entry, ("template", "taints"), given.template.taints),
            _resources(entry, ("template", "resources"), given.template.resources),
        )
    if given.tags is not None:
        return Told()
    real = group.real
    limits = {name: value for name, value in (("pods", real.max_pods), (DISK, real.disk_bytes)) if value is not None}
    return Told({labels.OS: group.os} | group.members.labels | real.labels, real.taints, limits | real.resources)


def _options(entry: Entry, given: Options) -> GroupOptions:
    def seconds(name: str, text: str | None) -> float | None:
        return None if text is None else entry.checked(("options", name), parse_duration, text)

    return GroupOptions(
        given.scale_down_utilization_threshold,
        given.scale_down_gpu_utilization_threshold,
        seconds("scaleDownUnneededTime", given.scale_down_unneeded_time),
        seconds("scaleDownUnreadyTime", given.scale_down_unready_time),
        given.ignore_daemon_sets_utilization,
    )


def _resources(entry: Entry, path: FieldPath, resources: Resources) -> Resources:
    for name, quantity in resources.items():
        _at_least(entry, (*path, name), quantity, 0)
    return resources


def _at_least(entry: Entry, path: FieldPath, quantity: Quantity, least: int) -> int:
    value = entry.checked(path, amount, str(path[-1]), quantity)
    if value < least:
        hint = "; give it a unit, as in 32Gi" if least == MIB else ""
        raise entry.error(path, f"{quantity!r} is too little{hint}")
    return value
