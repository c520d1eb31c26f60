"""Reads which groups the autoscaler manages from its flags `--nodes` and `--node-group-auto-discovery`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from podplan.objects.errors import InputError
from podplan.objects.meta import Labels
from podplan.sources.groups.reading import Found


class NamedGroup(NamedTuple):
    name: str
    min_size: int
    max_size: int
    target_size: int | None = None


def flag_values(arguments: Sequence[str], name: str) -> list[str]:
    values = []
    for argument, following in zip(arguments, [*arguments[1:], ""], strict=False):
        flag, has_value, value = argument.partition("=")
        if flag in (f"--{name}", f"-{name}"):
            values.append(value if has_value else following)
    return values


def groups_in_flags(arguments: Sequence[str]) -> list[NamedGroup]:
    groups = []
    for value in flag_values(arguments, "nodes"):
        # On Azure a deletion policy and labels may follow the name.
        match = re.fullmatch(r"([0-9]{1,6}):([0-9]{1,6}):(.+?)(?::(?:Delete|Deallocate)\b.*)?", value)
        # Kubernetes fills in $(VARIABLE) when it starts the container.
        if "$" in value:
            continue
        if not match or int(match[1]) > int(match[2]):
            raise InputError(f"the autoscaler's --nodes={value!r} is not MIN:MAX:NAME, with MIN at most MAX")
        groups.append(NamedGroup(match[3], int(match[1]), int(match[2])))
    return groups


def apply_flags(found: list[Found], arguments: Sequence[str]) -> None:
    named = {group.name.rpartition("/")[2]: group for group in groups_in_flags(arguments)}
    specs = flag_values(arguments, "node-group-auto-discovery")
    wanted_tags = [spec.removeprefix("asg:tag=").split(",") for spec in specs if spec.startswith("asg:tag=")]
    flags_are_readable = not any("$" in value for value in specs + flag_values(arguments, "nodes"))
    for each in found:
        group = each.group
        if flag := named.get(group.address.scaling_group) or named.get(group.name):
            group.autoscaled, group.min_size, group.max_size = True, flag.min_size, flag.max_size
            each.assumed.pop("limits", None)
            each.assumed.pop("discovery", None)
        elif (named or wanted_tags) and flags_are_readable and group.address.format == "asg" and not each.only_tags:
            group.autoscaled = any(_has_tags(group.tags, wanted) for wanted in wanted_tags)
            each.assumed.pop("discovery", None)


def _has_tags(tags: Labels, wanted: list[str]) -> bool:
    pairs = (text.partition("=") for text in wanted)
    return all(key in tags and value in ("", tags[key]) for key, _, value in pairs)
