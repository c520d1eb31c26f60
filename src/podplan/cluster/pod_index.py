"""Pod ids by key, copied on write so that a fork pays only for what it changes."""

from collections.abc import Collection, Hashable
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)


class PodIndex(Generic[K]):
    def __init__(self, ids: dict[K, dict[int, None]] | None = None) -> None:
        self._shared = ids or {}
        self._own: dict[K, dict[int, None]] = {}

    def __getitem__(self, key: K) -> Collection[int]:
        ids = self._own.get(key)
        return self._shared.get(key, ()) if ids is None else ids

    def keys(self) -> list[K]:
        """The keys that have pods."""
        return [key for key, ids in (self._shared | self._own).items() if ids]

    def edit(self, key: K) -> dict[int, None]:
        ids = self._own.get(key)
        if ids is None:
            ids = self._own[key] = dict(self._shared.get(key, ()))
        return ids

    def fork(self) -> "PodIndex[K]":
        if self._own:
            self._shared, self._own = self._shared | self._own, {}
        return PodIndex(self._shared)
