"""Guesses what a field was meant to be, when its block has no field of that name."""

from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache, lru_cache
from itertools import takewhile

from podplan.sources.lint.shapes import Shape, shape_of_kind

# Real fields that podplan does not read, and that would pass for a slip of one that it does.
_UNREAD = {
    "ClaimSource": {"readOnly"},
    "Container": {"restartPolicyRules"},
    "JobSpec": {"activeDeadlineSeconds", "completionMode"},
    "PodSpec": {"restartPolicy", "hostIPC"},
    "ResourceRequirements": {"claims"},
    "ScaledObjectSpec": {"initialCooldownPeriod"},
    "StorageRequest": {"limits"},
}
# Every field of these blocks bears on placement, so an unknown one is worth a word even without a guess.
_CLOSED = {
    *("Affinity", "NodeAffinity", "PodAffinity", "NodeSelector", "NodeSelectorTerm", "PreferredNodeTerm"),
    *("PodAffinityTerm", "WeightedPodTerm", "SpreadConstraint", "Toleration", "LabelSelector", "Requirement"),
    *("ResourceRequirements", "BudgetSpec", "Strategy", "RollingUpdate", "LimitRangeItem"),
    *(
        "NodePoolSpec",
        "NodeTemplate",
        "NodeTemplateSpec",
        "NodeRequirement",
        "NodeClassRef",
        "Disruption",
        "PoolBudget",
    ),
}
# Blocks of which podplan reads next to nothing, and that take many fields.
_OPEN = {"Disk", "CsiSource", "Present", "Named", "NodeInfo", "Condition", "ObjectReference", "OwnerReference"}
_OPEN |= {"EC2NodeClassSpec", "AmiTerm", "Ebs", "Kubelet", "AutoModeSpec", "EphemeralStorage", "AKSNodeClassSpec"}
# Too common to tell where they belong.
_GENERIC = {"name", "kind", "apiVersion", "uid", "type", "key", "value", "values", "status", "spec", "image", "pool"}
_MIX_UPS = {
    "strategy": ("updateStrategy",),
    "updateStrategy": ("strategy",),
    "selector": ("labelSelector",),
    "labelSelector": ("selector",),
    "labels": ("matchLabels",),
    "matchLabels": ("labels",),
    "taints": ("tolerations",),
    "tolerations": ("taints",),
    "priorityClass": ("priorityClassName",),
    "runtimeClass": ("runtimeClassName",),
    "storageClass": ("storageClassName",),
    "scheduler": ("schedulerName",),
    "replicaCount": ("replicas",),
    "antiAffinity": ("podAntiAffinity",),
    "nodeAntiAffinity": ("nodeAffinity",),
}


@lru_cache(maxsize=4096)
def likely_intent(kind: str, parent: tuple[str, ...], shape: Shape, field: str) -> str | None:
    """Word a warning about this field of the block at `parent`, or return None if it may well be right."""
    if shape.name in _OPEN or field in _UNREAD.get(shape.name, ()):
        return None
    if shape.name == "ResourceRequirements" and field in ("cpu", "memory", "ephemeral-storage"):
        return "belongs under requests or limits"
    if field == "spec" and shape.name in ("StorageClass", "PriorityClass", "RuntimeClass"):
        return f"a {kind} has no spec; its fields stand at the top level"
    if meant := next((name for name in _MIX_UPS.get(field, ()) if name in shape.fields), None):
        return f"is not a field here; did you mean {meant}?"
    homes = _homes(kind)
    meant = _closest(field, shape.fields)
    if meant and (field not in homes or _plain(meant).rstrip("s") == _plain(field).rstrip("s")):
        return f"is not a field here; did you mean {meant}?"
    if meant := _closest(field, homes, cutoff=0.92):
        home = max(homes[meant], key=lambda place: (_shared_steps(place, parent), -len(place)))
        return f"is not a field here; did you mean {'.'.join(home)}?"
    if shape.name == "LabelSelector":
        return "is not a field of a selector; a label belongs under matchLabels"
    if shape.name.endswith("Spec") and field in ("replicas", "volumeClaimTemplates"):
        return f"is not a field of a {kind}"
    return "is not a field that podplan knows here, and is ignored" if shape.name in _CLOSED else None


@cache
def _homes(kind: str) -> dict[str, list[tuple[str, ...]]]:
    homes: dict[str, list[tuple[str, ...]]] = {}
    for place in shape_of_kind(kind).places():
        if place[-1] not in _GENERIC:
            homes.setdefault(place[-1], []).append(place)
    return homes


def _closest(field: str, names: Iterable[str], cutoff: float = 0.8) -> str | None:
    by_plain_name = {_plain(name): name for name in names}
    found = get_close_matches(_plain(field)[:100], by_plain_name, n=1, cutoff=cutoff)
    return by_plain_name[found[0]] if found else None


def _plain(field: str) -> str:
    return field.lower().replace("_", "").replace("-", "")


def _shared_steps(one: tuple[str, ...], other: tuple[str, ...]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))
