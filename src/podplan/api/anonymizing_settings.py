"""Replaces the names in the settings of the scheduler, the autoscaler and the descheduler."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import convert, json

from podplan.autoscaler.priorities import read_priorities
from podplan.objects.errors import InputError
from podplan.objects.node_groups import NodeGroup
from podplan.objects.policies import ConfigMap
from podplan.scheduler.config.arguments import build_plugins
from podplan.sources.groups.tags import AWS_PREFIX, AZURE_PREFIX
from podplan.sources.snapshot import prose
from podplan.sources.snapshot.format import Plain, as_plain
from podplan.sources.snapshot.names import Names
from podplan.sources.snapshot.renaming import Renamer
from podplan.sources.snapshot.well_known import KEYS

_KEY_FLAGS = ("--ignore-taint", "--startup-taint", "--status-taint", "--balancing-ignore-label", "--balancing-label")
_BUILT_IN_RESOURCES = ("cpu", "memory", "pods", "ephemeral-storage", "hugepages-1Gi", "hugepages-2Mi")
_TEMPLATE_TAG = re.compile(r".*node-template.(label|taint|resources).(.+)", re.DOTALL)
_DESCHEDULER_WORD = re.compile(r"(?:[A-Z][a-z]+)+|descheduler/v\w+|(?:required|preferred)During\w+")
_DESCHEDULER_WORDS = frozenset(
    {"apiVersion", "kind", "name", "enabled", "disabled", "constraints", "nodeAffinityType"}
    | {"states", "podStatusPhases"}
)


def renamed_flags(words: Sequence[str], names: Names) -> tuple[str, ...]:
    """Rename the values of the autoscaler's flags. Every taint must have its token by then."""
    return tuple(renamed for word in words for renamed in _renamed_flag(word, names))


def _renamed_flag(word: str, names: Names) -> Iterator[str]:
    flag, _, value = word.partition("=")
    spelt = flag.replace("_", "-")
    if "$" in value:
        yield f"{flag}=$(VARIABLE)"
    elif spelt in _KEY_FLAGS:
        yield f"{flag}={names.key(value)}"
    elif spelt == "--startup-taint-prefix":
        yield from (f"{flag}={names.key(key)}" for key in (*sorted(KEYS), *names.keys) if key and key.startswith(value))
    else:
        yield f"{flag}={names.name(value, 'ns')}" if spelt == "--namespace" else word


def renamed_group(group: NodeGroup, renamer: Renamer) -> NodeGroup:
    names, plain = renamer.names, as_plain(group)
    tags, dropped = plain.pop("tags", {}), plain.pop("droppedTags", {})
    renamed = renamer.rename(plain)
    renamed["tags"], renamed["droppedTags"] = {}, {}
    for key in tags | dropped:
        new_key, value = _renamed_tag(key, tags.get(key, ""), names)
        if key in tags:
            renamed["tags"][new_key] = value
        if key in dropped:
            renamed["droppedTags"][new_key] = prose.sentence(dropped[key], names)
    return convert(renamed, NodeGroup)


def _renamed_tag(key: str, value: str, names: Names) -> tuple[str, str]:
    template = _TEMPLATE_TAG.fullmatch(key)
    if not template:
        return (key if key == "k8s.io/cluster-autoscaler/enabled" else names.part("tag", key)), names.name(value)
    section, name = template.groups()
    prefix, separator = (AZURE_PREFIX, "_") if key.startswith(AZURE_PREFIX) else (AWS_PREFIX, "/")
    opening = f"{prefix}{section}{separator}"
    if section == "resources":
        renamed = name if name in _BUILT_IN_RESOURCES else names.key(name)
        return opening + renamed, prose.sentence(value, names)
    text, colon, effect = value.partition(":") if section == "taint" else (value, "", "")
    return opening + names.key(name), names.value(name, text) + colon + prose.sentence(effect, names)


def renamed_config_map(obj: Plain, groups: Sequence[NodeGroup], renamer: Renamer) -> Plain:
    data = obj.pop("data")
    if "priorities" in data:
        renamed = {"priorities": _renamed_priorities(data, groups, renamer.names)}
    else:
        policies = [_renamed_policy(json.decode(text), "", renamer) for text in data.values()]
        renamed = {f"policy{index or ''}.yaml": json.encode(each).decode() for index, each in enumerate(policies)}
    return {**renamer.rename(obj), "data": renamed}


def _renamed_priorities(data: dict[str, str], groups: Sequence[NodeGroup], names: Names) -> str:
    """Replace each pattern of the priority expander with the tokens of the groups that it matches."""
    try:
        levels = read_priorities(ConfigMap(data=data))
    except ValueError:
        return ""
    known = [group.address.scaling_group or group.name for group in groups]
    lines = []
    for priority, patterns in levels:
        matched = [f"^{names.name(name)}$" for name in known if any(each.search(name) for each in patterns)]
        lines.append(f"{priority}: {json.encode(matched).decode()}\n")
    return "".join(lines)


def _renamed_policy(value: Any, field: str, renamer: Renamer) -> Any:
    if field in ("labelSelector", "namespaceLabelSelector", "thresholds", "targetThresholds"):
        return renamer.rename(value, "requests" if field.endswith("hresholds") else field)
    if isinstance(value, dict):
        return {key: _renamed_policy(item, key, renamer) for key, item in value.items()}
    if isinstance(value, list):
        return [_renamed_policy(item, field, renamer) for item in value]
    if not isinstance(value, str) or (field in _DESCHEDULER_WORDS and _DESCHEDULER_WORD.fullmatch(value)):
        return value
    if field in ("excludedTaints", "includedTaints"):
        key, equals, text = value.partition("=")
        return renamer.names.key(key) + equals + renamer.names.value(key, text)
    if field == "minPodAge" and re.fullmatch(r"[0-9.nuhms]+", value):
        return value
    try:
        return prose.selector(value, renamer.names) if field == "nodeSelector" else renamer.names.name(value)
    except InputError:
        return renamer.names.name(value)


def renamed_scheduler_config(value: Any, renamer: Renamer, field: str = "") -> Any:
    if isinstance(value, list):
        return [renamed_scheduler_config(item, renamer, field) for item in value]
    if not isinstance(value, dict) or field in ("args", "argument"):
        return renamer.rename(value, field)
    renamed = {key: renamed_scheduler_config(item, renamer, key) for key, item in value.items() if key != "name"}
    if name := value.get("name"):
        in_policy = field in ("predicates", "priorities")
        is_public = not value.get("argument") if in_policy else name == "*" or build_plugins(name, None) is not None
        return {"name": name if is_public else renamer.names.part("Plugin", name), **renamed}
    return renamed
