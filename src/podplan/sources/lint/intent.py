"""Words the hint for a field that its block does not have: what it was probably meant to be."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import cache, lru_cache
from itertools import takewhile

from podplan.objects.fields.table import LIST, MODELLED, Block, block_of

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
def likely_intent(kind: str, place: str, block: Block) -> str | None:
    """Say what is wrong with the field at `place`, which its block lacks. None if an open block may well have it."""
    *parent, field = place.split(".")
    if block.is_open:
        meant = _closest(field, block.fields, cutoff=0.9)
        return meant and f"is not a field here; did you mean {meant}?"
    if block.name == "ResourceRequirements" and field in ("cpu", "memory", "ephemeral-storage"):
        return "belongs under requests or limits"
    if field == "spec" and block.name in ("StorageClass", "PriorityClass", "RuntimeClass"):
        return f"a {kind} has no spec; its fields stand at the top level"
    if meant := next((name for name in _MIX_UPS.get(field, ()) if name in block.fields), None):
        return f"is not a field here; did you mean {meant}?"
    homes = _homes(kind)
    meant = _closest(field, block.fields)
    if meant and (field not in homes or _plain(meant).rstrip("s") == _plain(field).rstrip("s")):
        return f"is not a field here; did you mean {meant}?"
    if meant := _closest(field, homes, cutoff=0.92):
        home = max(homes[meant], key=lambda each: (_shared_steps(each, parent), -len(each)))
        return f"is not a field here; did you mean {'.'.join(home)}?"
    if block.name == "LabelSelector":
        return "is not a field of a selector; a label belongs under matchLabels"
    return f"is not a field of a {kind}" if parent == ["spec"] else "is not a field that podplan knows here"


@cache
def _homes(kind: str) -> dict[str, list[tuple[str, ...]]]:
    homes: dict[str, list[tuple[str, ...]]] = {}
    for place in _places(block_of(kind)):
        if place[-1] not in _GENERIC:
            homes.setdefault(place[-1], []).append(place)
    return homes


def _places(block: Block | str | None) -> Iterator[tuple[str, ...]]:
    """Return the path of every field in the block, and in the modelled ones below it."""
    for name, field in block.fields.items() if isinstance(block, Block) else ():
        yield (name,)
        if field.role == MODELLED:
            yield from ((f"{name}[]" if field.many == LIST else name, *rest) for rest in _places(field.holds))


def _closest(field: str, names: Iterable[str], cutoff: float = 0.8) -> str | None:
    by_plain_name = {_plain(name): name for name in names}
    found = get_close_matches(_plain(field)[:100], by_plain_name, n=1, cutoff=cutoff)
    return by_plain_name[found[0]] if found else None


def _plain(field: str) -> str:
    return field.lower().replace("_", "").replace("-", "")


def _shared_steps(one: tuple[str, ...], other: list[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))
