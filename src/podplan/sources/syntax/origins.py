"""Origins for values that have no text of their own."""

import zlib
from typing import Any

from msgspec import Struct
from msgspec.json import decode

from podplan.objects.origin import FieldPath, Origin
from podplan.objects.values import copied


class ValueOrigin(Struct, frozen=True):
    """A value given from Python, or cut out of a document of another reader."""

    value: Any
    parent: Origin | None = None
    path: FieldPath = ()

    @property
    def file(self) -> str:
        return self.parent.file if self.parent else "<object>"

    def line(self, path: FieldPath = ()) -> int | None:
        return self.parent.line((*self.path, *path)) if self.parent else None

    def document(self) -> dict[str, Any] | None:
        return copied(self.value) if isinstance(self.value, dict) else None


class LiveOrigin(Struct, frozen=True, gc=False):
    """An object as the server sent it, compressed: the fields that podplan ignores are most of its size."""

    packed: bytes

    @property
    def file(self) -> str:
        return "<cluster>"

    def line(self, path: FieldPath = ()) -> int | None:
        return None

    def document(self) -> dict[str, Any] | None:
        return decode(zlib.decompress(self.packed), type=dict[str, Any])


class LossyOrigin(Struct, frozen=True, gc=False):
    """A place in input that does not hold the whole object as it was written, such as a snapshot or pasted tags."""

    file: str
    # Its line, or else where to look its lines up.
    at: int | Origin

    def line(self, path: FieldPath = ()) -> int | None:
        return self.at if isinstance(self.at, int) else self.at.line(path)

    def document(self) -> None:
        return None
