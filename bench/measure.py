"""Runs one command and measures its wall time and peak memory."""

import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

SAMPLE_SECONDS = 0.01
ANSWERS = (0, 1, 3)  # the exit codes of podplan's verdicts
SHORT_SECONDS = 2.0
SHORT_REPEATS = 3


class Failed(Exception):
    """The command gave no answer, or a wrong one, so its time means nothing."""


@dataclass(frozen=True)
class Measurement:
    seconds: float
    first_line_seconds: float
    cpu_seconds: float  # with its workers
    anonymous_bytes: int  # the peak of the main process, which leaves out mapped files
    output: bytes


def measure(command: Sequence[str | Path], patience: float) -> Measurement:
    """A short command is noisy and cheap, so it gets the best of several runs. `patience` cuts a run off."""
    runs = [_run(command, patience)]
    if runs[0].seconds < SHORT_SECONDS:
        runs += [_run(command, patience) for _ in range(SHORT_REPEATS - 1)]
    return min(runs, key=lambda run: run.seconds)


def _run(command: Sequence[str | Path], patience: float) -> Measurement:
    environment = os.environ | {"KUBECONFIG": os.devnull}
    # An installed program has its bytecode cached.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryFile() as stderr:
        began, cpu_before = time.perf_counter(), _cpu_of_children()
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=stderr, env=environment, process_group=0
        ) as child:
            assert child.stdout
            watch = _Watch(child.pid, began + patience)
            watch.start()
            try:
                output = child.stdout.readline()
                first_line_seconds = time.perf_counter() - began
                output += child.stdout.read()
                child.wait()
            except KeyboardInterrupt:
                watch.end_command()
                raise
            finally:
                watch.finished.set()
        seconds = time.perf_counter() - began
        if seconds > patience:
            raise Failed(f"cut off after {patience:g} s")
        if child.returncode not in ANSWERS or not output:
            stderr.seek(0)
            raise Failed(f"exit {child.returncode}: {stderr.read().decode(errors='replace').strip()[-300:]}")
    return Measurement(seconds, first_line_seconds, _cpu_of_children() - cpu_before, watch.anonymous_bytes, output)


def _cpu_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


class _Watch(threading.Thread):
    """Samples a command's memory, and ends it at the deadline. getrusage cannot tell mapped files from the heap."""

    def __init__(self, pid: int, deadline: float) -> None:
        super().__init__(daemon=True)
        self._pid, self._deadline = pid, deadline
        self.finished = threading.Event()
        self.anonymous_bytes = 0

    def run(self) -> None:
        while not self.finished.wait(SAMPLE_SECONDS):
            if time.perf_counter() > self._deadline:
                self.end_command()
            with suppress(OSError):
                if found := re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{self._pid}/status").read_text()):
                    self.anonymous_bytes = max(self.anonymous_bytes, int(found[1]) * 1024)

    def end_command(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._pid, signal.SIGKILL)


def warm(path: Path) -> Path:
    """Reads a file into the page cache, so that the disk is not what gets measured."""
    with path.open("rb") as file:
        while file.read(2**24):
            pass
    return path
