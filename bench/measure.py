"""Runs one command and measures its wall time and peak memory."""

import os
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

SAMPLE_SECONDS = 0.01
ANSWERS = (0, 1, 3)  # the exit codes of podplan's verdicts
SHORT_SECONDS = 2.0
SHORT_REPEATS = 5


class Failed(Exception):
    """The command gave no answer, or a wrong one, so its time means nothing."""


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_bytes: int
    anonymous_bytes: int  # leaves out mapped files
    output: bytes


def measure(command: Sequence[str | Path]) -> Measurement:
    """A short command is noisy and cheap, so it gets the best of several runs."""
    runs = [_run(command)]
    if runs[0].seconds < SHORT_SECONDS:
        runs += [_run(command) for _ in range(SHORT_REPEATS - 1)]
    return min(runs, key=lambda run: run.seconds)


def _run(command: Sequence[str | Path]) -> Measurement:
    peaks, finished = {"VmHWM": 0, "RssAnon": 0}, threading.Event()
    environment = os.environ | {"KUBECONFIG": os.devnull}
    # An installed program has its bytecode cached.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        began = time.perf_counter()
        with subprocess.Popen(command, stdout=stdout, stderr=stderr, env=environment) as child:
            sampler = threading.Thread(target=_sample_memory, args=(child.pid, peaks, finished), daemon=True)
            sampler.start()
        seconds = time.perf_counter() - began
        finished.set()
        sampler.join()
        stdout.seek(0)
        stderr.seek(0)
        output = stdout.read()
        if child.returncode not in ANSWERS or not output:
            raise Failed(f"exit {child.returncode}: {stderr.read().decode(errors='replace').strip()[-300:]}")
    return Measurement(seconds, peaks["VmHWM"], peaks["RssAnon"], output)


def _sample_memory(pid: int, peaks: dict[str, int], finished: threading.Event) -> None:
    """getrusage cannot tell mapped files from the heap, and starts from the parent's peak."""
    while not finished.wait(SAMPLE_SECONDS):
        try:
            status = Path(f"/proc/{pid}/status").read_text()
        except OSError:
            return
        for field, kibibytes in re.findall(r"^(VmHWM|RssAnon):\s+(\d+)", status, re.MULTILINE):
            peaks[field] = max(peaks[field], int(kibibytes) * 1024)


def warm(path: Path) -> Path:
    """Reads a file into the page cache, so that the disk is not what gets measured."""
    with path.open("rb") as file:
        while file.read(2**24):
            pass
    return path
