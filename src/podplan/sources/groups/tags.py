"""Reads a group's tags as the autoscaler does, and notes those that it drops silently."""

import math
import re
from collections.abc import Callable
from typing import Any

from podplan.objects import labels
from podplan.objects.meta import Labels
from podplan.objects.node import Taint
from podplan.objects.node_groups import EFFECTS, GroupOptions, NodeGroup, Registered, check_label
from podplan.objects.quantity import amount
from podplan.objects.reserved import DISK
from podplan.objects.times import parse_duration
from podplan.sources.groups.live_nodes import PER_NODE_LABELS
from podplan.sources.groups.reading import Found

AWS_PREFIX = "k8s.io/cluster-autoscaler/node-template/"
AZURE_PREFIX = "k8s.io_cluster-autoscaler_node-template_"
DISCOVERY_TAG = "k8s.io/cluster-autoscaler/enabled"
TAGS_ARE_TRUE = "A new node of {groups} is assumed to have the labels, taints and resources that its group's tags name."

_OS_LABELS = (labels.OS, "beta.kubernetes.io/os")
# A node finds these out for itself, whatever a tag says.
_OWN_LABELS = (*_OS_LABELS, labels.ARCH, *PER_NODE_LABELS)


def apply_tags(group: NodeGroup) -> None:
    """Fill in what `group.tags` tell the autoscaler."""
    azure = group.provider == "azure"
    prefix, separator = (AZURE_PREFIX, "_") if azure else (AWS_PREFIX, "/")
    for key, value in group.tags.items():
        _, found, rest = key.partition(prefix)
        section, _, name = rest.partition(separator)
        if azure:
            name = name.replace("_", "/").replace("~2", "/" if section == "resources" else "_")
        try:
            if found:
                _apply_tag(group, section, name, value)
            elif "node-template" in key and "autoscaler" in key:
                raise ValueError(f"it does not start with {prefix}")
            elif not azure and (eks_label := key.partition("eks:")[2]):
                group.told.labels[eks_label] = value
        except ValueError as reason:
            group.dropped_tags[key] = str(reason)


def _apply_tag(group: NodeGroup, section: str, name: str, value: str) -> None:
    if section not in ("label", "taint", "resources", "autoscaling-options"):
        raise ValueError(f"{section!r} is none of label, taint, resources and autoscaling-options")
    if not name:
        raise ValueError("it names nothing")
    if section == "label":
        group.told.labels[name] = value
    elif section == "taint":
        group.told.taints += (_taint(name, value),)
    elif section == "resources":
        if value != value.strip():
            raise ValueError(f"{value!r} has a space around it")
        if amount(name, value) < 0:
            raise ValueError(f"{value!r} is negative, which is as good as none")
        group.told.resources[name] = value
    else:
        set_option(group.options, name, value.lower() if group.provider == "azure" else value)


def _taint(key: str, text: str) -> Taint:
    value, _, effect = text.partition(":")
    if effect not in EFFECTS:
        raise ValueError(f"{text!r} has no valid effect; write VALUE:EFFECT, as in {value}:NoSchedule")
    return Taint(key, value, effect)


def set_option(options: GroupOptions, name: str, text: str) -> None:
    """Set one of a group's autoscaling options. Raises ValueError with a sentence fit for the user."""
    if name in _OPTIONS:
        field, parse = _OPTIONS[name]
        setattr(options, field, parse(text))
    elif name not in _OPTIONS_WITHOUT_BEARING:
        raise ValueError(f"{name!r} is not an option; there are {', '.join(_OPTIONS)}")


def _ratio(text: str) -> float:
    if not re.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?", text) or math.isinf(float(text)):
        raise ValueError(f"{text!r} is not a number; write it like 0.5")
    return float(text)


def _go_duration(text: str) -> float:
    if "d" in text:
        raise ValueError(f"{text!r} is not a duration that the autoscaler reads; write it like 10m or 24h")
    return parse_duration(text)


def _go_boolean(text: str) -> bool:
    if text not in ("1", "t", "T", "true", "True", "TRUE", "0", "f", "F", "false", "False", "FALSE"):
        raise ValueError(f"{text!r} is neither true nor false")
    return text[0] in "1tT"


_OPTIONS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "scaledownutilizationthreshold": ("scale_down_utilization_threshold", _ratio),
    "scaledowngpuutilizationthreshold": ("scale_down_gpu_utilization_threshold", _ratio),
    "scaledownunneededtime": ("scale_down_unneeded_time", _go_duration),
    "scaledownunreadytime": ("scale_down_unready_time", _go_duration),
    "ignoredaemonsetsutilization": ("ignore_daemonsets_utilization", _go_boolean),
}
_OPTIONS_WITHOUT_BEARING = ("maxnodeprovisiontime", "maxnodestartuptime")


def as_tagged(group: NodeGroup) -> Found:
    """Fill in a group of which the input shows only the tags."""
    apply_tags(group)
    group.os = next((group.told.labels[key] for key in _OS_LABELS if key in group.told.labels), "linux")
    group.real = registered_as_tagged(group)
    return Found(group, {"real": TAGS_ARE_TRUE})


def registered_as_tagged(group: NodeGroup) -> Registered:
    """Describe the real node of a group whose input shows only its tags, taking them to be true."""
    told = group.told
    from_eks = {key.partition("eks:")[2] for key in group.tags if AWS_PREFIX not in key}
    carried = {key: value for key, value in told.labels.items() if not label_problem(key, value)}
    extended = {name: quantity for name, quantity in told.resources.items() if "/" in name or "hugepages" in name}
    return Registered(
        labels={key: value for key, value in carried.items() if key not in _OWN_LABELS and key not in from_eks},
        taints=told.taints,
        resources=extended,
        max_pods=amount("pods", told.resources["pods"]) if "pods" in told.resources else None,
        disk_bytes=amount(DISK, told.resources[DISK]) if DISK in told.resources else None,
    )


def label_problem(key: str, value: str) -> str:
    """Say why no node could have this label. The autoscaler does not check."""
    try:
        check_label(key, value)
    except ValueError as problem:
        return str(problem)
    return ""


def tagged_cluster(tags: Labels) -> str:
    owners = [key.rpartition("/")[2] for key in tags if key.startswith("kubernetes.io/cluster/")]
    return tags.get("eks:cluster-name") or tags.get("alpha.eksctl.io/cluster-name") or next(iter(owners), "")
