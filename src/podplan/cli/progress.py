"""A progress bar on stderr. It appears only on a terminal, and only once the work has taken a while."""

import math
import os
import sys
import time
from typing import Self

from podplan.report.text.page import printable

_PATIENCE, _REDRAW = 0.7, 0.1
_BAR_WIDTH = 30
_MINUTES_FROM = 120


class ProgressBar:
    def __init__(self) -> None:
        self._started = time.monotonic()
        self._show_from = self._started + _PATIENCE if sys.stderr.isatty() else None
        self._shown = ""
        # What is being done, and when it was first told of and how much of it was done by then.
        self._stage = ("", self._started, 0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._shown:
            self._draw("")

    def __call__(self, what: str, done: int = 0, total: int | None = None) -> None:
        now = time.monotonic()
        if what != self._stage[0] or done < self._stage[2]:
            self._stage = (what, now, done)
        if self._show_from is None or now < self._show_from:
            return
        self._show_from = now + _REDRAW
        bar = f" [{'=' * (_BAR_WIDTH * done // total):{_BAR_WIDTH}}]" if total else ""
        self._draw(f"{printable(what)}{bar} {now - self._started:.0f}s{self._estimate(now, done, total)}")

    def _estimate(self, now: float, done: int, total: int | None) -> str:
        """The time left in this stage, once it has gone on for long enough to tell."""
        _, since, done_then = self._stage
        if not total or not done_then < done < total or now - since < _PATIENCE:
            return ""
        left = (now - since) * (total - done) / (done - done_then)
        return f", about {left / 60:.0f}m left" if left >= _MINUTES_FROM else f", about {math.ceil(left)}s left"

    def _draw(self, line: str) -> None:
        """Write over the previous line. A line that wrapped could not be written over, so it is cut."""
        line = line[: _columns() - 1]
        print(f"\r{line:{len(self._shown)}}", end="\r", file=sys.stderr, flush=True)
        self._shown = line


def _columns() -> int:
    try:
        return os.get_terminal_size(sys.stderr.fileno()).columns or 80
    except OSError:
        return 80
