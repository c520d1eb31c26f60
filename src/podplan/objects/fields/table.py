"""Reads `table.txt`. A custom kind is not in there, and gets its blocks from the fields that podplan reads of it."""

import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, get_args, get_origin

from msgspec import Struct, structs

from podplan.objects.kinds import KINDS
from podplan.objects.releases import Release

MODELLED, IRRELEVANT, UNKNOWN = "modelled", "irrelevant", "unknown"
LIST, MAP = "[", "{"

_FIELD = re.compile(r"(\w+)(?::([\[{]?)([\w|/]+)[\]}]?)?(?:@(\w+))?")
# The blocks that a custom kind takes from Kubernetes.
_BORROWED = ("ObjectMeta", "PodTemplateSpec")


@dataclass(eq=False)
class Block:
    name: str
    fields: dict[str, "Field"] = field(default_factory=dict)
    # Whether it has further fields, which podplan does not know.
    is_open: bool = False


class Field(NamedTuple):
    role: str
    # A block, or one of text, int, bool, quantity, int|text and any.
    holds: Block | str
    # LIST or MAP, if it holds several of those.
    many: str = ""
    behaviour: str = ""

    def exists_in(self, release: Release) -> bool:
        return not self.behaviour or bool(getattr(release, self.behaviour))


def block_of(kind: str, api_version: str = "") -> Block | None:
    """Return the fields of a kind in `KINDS`, or None where they are not known."""
    version = api_version.rpartition("/")[2]
    if KINDS[kind].type.group:
        return _block_of_struct(KINDS[kind].type)
    if (kind, version) == ("HorizontalPodAutoscaler", "v2beta1"):
        return None
    return blocks().get(f"{kind}/{version}") or blocks().get(kind)


@cache
def blocks() -> dict[str, Block]:
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    found = {line: Block(line) for line in lines if line[:1].isupper()}
    of_every_kind = {
        **dict.fromkeys(("apiVersion", "kind"), Field(MODELLED, "text")),
        "metadata": Field(MODELLED, found["ObjectMeta"]),
        "status": Field(MODELLED, "any"),
    }
    for word in (word for line in lines if not line.startswith("#") for word in line.split()):
        if word in found:
            fields = found[word].fields
            fields |= of_every_kind if word.partition("/")[0] in KINDS else {}
        elif word in (MODELLED, IRRELEVANT, UNKNOWN):
            role = word
        elif match := _FIELD.fullmatch(word):
            name, many, holds, behaviour = match.groups("")
            fields[name] = Field(role, found.get(holds) or holds or "text", many, behaviour)
    return found


@cache
def _block_of_struct(struct: type[Struct]) -> Block:
    if struct.__name__ in _BORROWED:
        return blocks()[struct.__name__]
    read = (each for each in structs.fields(struct) if each.name != "source")
    return Block(struct.__name__, {each.encode_name: _field_of(each.type) for each in read}, is_open=True)


def _field_of(annotation: Any) -> Field:
    for candidate in (annotation, *get_args(annotation)):
        if isinstance(candidate, type) and issubclass(candidate, Struct) and get_origin(annotation) is not dict:
            return Field(MODELLED, _block_of_struct(candidate), LIST if get_origin(annotation) is tuple else "")
    return Field(MODELLED, "any")
