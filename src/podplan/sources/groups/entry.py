"""A part of a node group file that knows its own place, so that every error can name a line and a field."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec

from podplan.objects.errors import InputError, error_at
from podplan.objects.meta import Labels
from podplan.objects.mismatches import find_mismatch
from podplan.objects.origin import FieldPath, Origin
from podplan.objects.values import dig, without_nulls

T = TypeVar("T")

# YAML makes booleans and numbers of unquoted tag values.
Scalar = str | bool | int | float
Scalars = dict[str, Scalar]


class CamelCase(msgspec.Struct, rename="camel"):
    """The fields that are read from one block of a file. The others are skipped."""


@dataclass(frozen=True)
class Entry:
    """Also serves as the Origin of the groups that are read from it."""

    data: Any
    document_origin: Origin
    path: FieldPath = ()

    @property
    def file(self) -> str:
        return self.document_origin.file

    def line(self, path: FieldPath = ()) -> int | None:
        return self.document_origin.line(self.path + path)

    def document(self) -> dict[str, Any] | None:
        return self.data if isinstance(self.data, dict) else None

    def has(self, *keys: str) -> bool:
        return isinstance(self.data, dict) and all(key in self.data for key in keys)

    def text(self, key: str) -> str:
        return str(self.data[key]) if self.has(key) and isinstance(self.data[key], str) else ""

    def child(self, step: str | int) -> "Entry":
        return Entry(self.data[step], self.document_origin, (*self.path, step))

    def items(self, key: str) -> list["Entry"]:
        """Return the entries of a list field, which may be absent."""
        if dig(self.data, key) is None:
            return []
        if not isinstance(self.data[key], list):
            raise self.error((key,), "expected a list")
        return [self.child(key).child(index) for index in range(len(self.data[key]))]

    def error(self, path: FieldPath, problem: str) -> InputError:
        return error_at(self.document_origin, self.path + path, problem)

    def checked(self, path: FieldPath, parse: Callable[..., T], *arguments: Any) -> T:
        """Call `parse`, and turn its ValueError into an error about this field."""
        try:
            return parse(*arguments)
        except ValueError as problem:
            raise self.error(path, str(problem)) from None

    def shaped(self, shape: type[T]) -> T:
        """Convert the entry to a type. Nulls count as absent and numbers may be quoted, as cloud CLIs print both."""
        try:
            return msgspec.convert(without_nulls(self.data), shape, strict=False)
        except msgspec.ValidationError as failure:
            mismatch = find_mismatch(failure, unknown_field="unknown field")
            raise self.error(mismatch.path, mismatch.problem) from None


def as_text(values: Mapping[str, Scalar]) -> Labels:
    return {key: scalar_text(value) for key, value in values.items()}


def scalar_text(value: Scalar) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
