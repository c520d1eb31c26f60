"""What the commands do alike: load the cluster, print a result, and exit by its verdict."""

import gc
import inspect
import os
import shutil
import sys
from typing import Any

import click

from podplan.api.cluster import Cluster
from podplan.api.loading import load
from podplan.cli.progress import ProgressBar
from podplan.report.model import Result
from podplan.report.rendering import render
from podplan.report.text.page import Page, printable

Options = dict[str, Any]
_WIDEST = 120


def load_cluster(options: Options) -> Cluster:
    if options.get("write_fixes") and options["fixes"] != "verify":
        raise click.UsageError("--write-fixes writes verified fixes only, so it needs --fixes verify")
    arguments = {name: options[name] for name in inspect.signature(load).parameters if name in options}
    if options["all_namespaces"]:
        arguments["namespace"] = ""
    with ProgressBar() as progress:
        cluster = load(*arguments.pop("paths"), **arguments, progress=progress)
    # What was read lives to the end, so the collector need not walk it again.
    gc.freeze()
    return cluster


def say_notes(cluster: Cluster) -> None:
    while cluster.notes:
        click.echo(f"note: {printable(cluster.notes.pop(0))}", err=True)


def new_page(output: str) -> Page:
    terminal = sys.stdout.isatty()
    width = min(shutil.get_terminal_size().columns, _WIDEST) if terminal else _WIDEST
    return Page(colour=terminal and not os.environ.get("NO_COLOR"), width=width, wide=output == "wide")


def show(result: Result, output: str) -> None:
    page = new_page(output)
    strict = bool(click.get_current_context().params.get("strict"))
    write(render(result, output, colour=page.colour, width=page.width, strict=strict))


def write(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def process_count(options: Options) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(options["jobs"] or cores or 1)


def exit_code(verdict: str, options: Options) -> int:
    codes = {"safe": 0, "risky": int(options["strict"]), "unsafe": 1, "unknown": 0 if options["allow_unknown"] else 3}
    return codes[verdict]
