"""A progress bar on stderr. It appears only on a terminal, and only once the work has taken a while."""

from __future__ import annotations

import sys
import time
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_PATIENCE, _REDRAW = 0.7, 0.1


class ProgressBar:
    def __init__(self) -> None:
        self._show_from = time.monotonic() + _PATIENCE if sys.stderr.isatty() else None
        self._shown: tuple[Progress, TaskID] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._shown:
            self._shown[0].stop()

    def __call__(self, what: str, done: int = 0, total: int | None = None) -> None:
        if self._show_from is None or time.monotonic() < self._show_from:
            return
        self._show_from = time.monotonic() + _REDRAW
        self._shown = self._shown or _start()
        self._shown[0].update(self._shown[1], description=what, completed=done, total=total, refresh=True)


def _start() -> tuple[Progress, TaskID]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn())
    # It has no thread of its own, since worker processes are forked while it is up.
    progress = Progress(
        *columns, console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False
    )
    progress.start()
    return progress, progress.add_task("", total=None)
