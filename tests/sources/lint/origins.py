"""A stand-in for the origin that a reader gives."""

from typing import NamedTuple


class NoLines(NamedTuple):
    file: str

    def line(self, path=()):
        return None

    def document(self):
        return None
