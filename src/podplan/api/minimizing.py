"""Finds by delta debugging the few objects of a snapshot, and then the few fields, that still show a finding."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from msgspec import ValidationError, convert, json
from msgspec.structs import replace

from podplan.objects.kinds import COMPLETE_KINDS
from podplan.objects.origin import FieldPath
from podplan.objects.values import dig
from podplan.sources.collecting.recognition import qualified_kind_of
from podplan.sources.snapshot.format import Header, Snapshot, as_plain
from podplan.sources.snapshot.pruning import OwnerTree

T = TypeVar("T")

_IDENTITY = {("apiVersion",), ("kind",), ("metadata",), ("metadata", "name"), ("metadata", "namespace")}
# Without these the finding might stay, but for a reason that the real cluster does not have.
_NEVER_REMOVED = {"allocatable", "selector", "labelSelector", "image", "operator", "values"}
_NEVER_ENTERED = {"selector", "labelSelector", "ownerReferences"}
_NODE_SIZE = {("status", "allocatable", name) for name in ("cpu", "memory", "pods")}
_SUBSTANCE = (("status", "allocatable"), ("spec", "containers"), ("spec", "template", "spec", "containers"))
_REQUIRED_IN_HEADER = {"apiVersion", "kind", "kubernetesVersion", "takenAt", "complete", "listed"}


class _OutOfTime(Exception):
    pass


class Minimizer:
    def __init__(self, snapshot: Snapshot, shows: Callable[[Snapshot], bool], deadline: float) -> None:
        """Start from a snapshot for which `shows` holds. `deadline` is on the monotonic clock."""
        self.smallest = Snapshot(_with_known_kinds(snapshot), snapshot.manifests, snapshot.items)
        self.finished = False
        self._shows = shows
        self._deadline = deadline

    def run(self) -> Snapshot:
        with suppress(_OutOfTime):
            # Fewer fields may free more objects, and the other way round.
            while self._drop_objects() or self._drop_fields():
                pass
            self.finished = True
        return self.smallest

    def _drop_objects(self) -> bool:
        before = self.smallest
        for pick in (OwnerTree.roots, OwnerTree.nodes, OwnerTree.members):
            tree = OwnerTree(self.smallest)
            self._drop(pick(tree), partial(_with_a_node_left, tree))
        return self.smallest is not before

    def _drop_fields(self) -> bool:
        """Drop fields from the outside in, so that a whole block goes in one try."""
        before, depth = self.smallest, 2
        while True:
            snapshot = self.smallest
            parts = [as_plain(snapshot.header), *map(json.decode, [*snapshot.manifests, *snapshot.items])]
            paths = list(_paths(parts, (), depth))
            if not paths:
                return self.smallest is not before
            # Like fields side by side, since they tend to go together.
            removable = sorted(filter(_is_removable, paths), key=lambda path: str(path[1:]))
            self._drop(removable, _field_remover(parts, len(snapshot.manifests)))
            depth += 1

    def _drop(self, units: Sequence[T], without: Callable[[set[T]], Snapshot | None]) -> None:
        """Try to drop all the units, and where that loses the finding, each half in turn."""
        gone: set[T] = set()
        waiting = [units] if units else []
        while waiting:
            if time.monotonic() > self._deadline:
                raise _OutOfTime
            chunk = waiting.pop()
            smaller = without(gone.union(chunk))
            if smaller == self.smallest:
                continue
            if smaller and self._shows(smaller):
                self.smallest = smaller
                gone.update(chunk)
            elif len(chunk) > 1:
                waiting += [chunk[: len(chunk) // 2], chunk[len(chunk) // 2 :]]


def _with_a_node_left(tree: OwnerTree, gone: set[int]) -> Snapshot | None:
    """Remove objects unless no node would be left: then every pod is Pending, whatever its real trouble."""
    nodes = tree.nodes()
    return None if nodes and gone.issuperset(nodes) else tree.without(gone)


def _with_known_kinds(snapshot: Snapshot) -> Header:
    """Mark the kinds that are present as listed, so that dropping a kind's last object adds no unknown."""
    header = snapshot.header
    present = {qualified_kind_of(json.decode(each)) for each in snapshot.items}
    known = present.union(header.listed) - header.refused.keys()
    if header.complete or known >= COMPLETE_KINDS:
        return replace(header, listed=tuple(sorted(known - COMPLETE_KINDS)), complete=True)
    return replace(header, listed=tuple(sorted(known)))


def _paths(value: Any, path: FieldPath, length: int) -> Iterator[FieldPath]:
    if len(path) == length:
        yield path
    elif isinstance(value, dict | list) and not (path and path[-1] in _NEVER_ENTERED):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _paths(item, (*path, step), length)


def _is_removable(path: FieldPath) -> bool:
    part, field = path[0], path[1:]
    if part == 0:
        return field[0] not in _REQUIRED_IN_HEADER and (field[0] not in ("assumptions", "unknowns") or len(field) <= 2)
    return field not in _IDENTITY and field not in _NODE_SIZE and field[-1] not in _NEVER_REMOVED


def _field_remover(parts: list[Any], manifests: int) -> Callable[[set[FieldPath]], Snapshot | None]:
    def without(paths: set[FieldPath]) -> Snapshot | None:
        header, *objects = _without(parts, (), paths)
        encoded = list(map(json.encode, objects))
        for before, after in zip(parts[1:], objects, strict=True):
            if any(dig(before, *path) and not dig(after, *path) for path in _SUBSTANCE):
                return None
        try:
            return Snapshot(convert(header, Header), encoded[:manifests], encoded[manifests:])
        except ValidationError:
            return None

    return without


def _without(value: Any, path: FieldPath, gone: set[FieldPath]) -> Any:
    if isinstance(value, dict):
        return {key: _without(item, (*path, key), gone) for key, item in value.items() if (*path, key) not in gone}
    if isinstance(value, list):
        return [_without(item, (*path, at), gone) for at, item in enumerate(value) if (*path, at) not in gone]
    return value
