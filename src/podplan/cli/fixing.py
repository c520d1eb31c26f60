"""Shows a result with its fixes, and writes them if asked. As text, the verdict does not wait for them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import click

from podplan.api.fixing import write_fixes
from podplan.cli.progress import ProgressBar
from podplan.cli.shell import Options, new_page, show, write
from podplan.report.fixes.aiming import aim_commands
from podplan.report.model import Result
from podplan.report.text.page import printable

if TYPE_CHECKING:
    from podplan.diagnosis.model import Finding
    from podplan.simulation.exploring.explorer import Progress


def show_with_fixes(
    result: Result, findings: Sequence[Finding], add_fixes: Callable[[Progress], None], options: Options
) -> None:
    def finish() -> None:
        with ProgressBar() as progress:
            add_fixes(progress)
        aim_commands(result, options["kubeconfig"], options["context"])

    if options["output"] in ("text", "wide"):
        from podplan.report.text import render_advice, render_answer

        page = new_page(options["output"])
        write(render_answer(result, page).encode(errors="replace"))
        finish()
        write(render_advice(result, page).encode(errors="replace"))
    else:
        finish()
        show(result, options["output"])
    write_if_asked(findings, options)


def write_if_asked(findings: Sequence[Finding], options: Options) -> None:
    if options["write_fixes"]:
        for note in write_fixes(findings, options["seed"]):
            click.echo(printable(note), err=True)
