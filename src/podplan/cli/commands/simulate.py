"""`podplan simulate`."""

from typing import Any

import click

from podplan.cli.options import NamedPath, rehearsal_options


@click.command("simulate")
@click.argument("scenario", required=False, type=NamedPath(allow_dash=True), metavar="[SCENARIO.yaml]")
@rehearsal_options
def command(scenario: str | None, **options: Any) -> int:
    """Run a scenario's timed steps.

    Without a file: let the cluster run until it is still.
    """
    from podplan.cli.rehearsing import run_rehearsal

    return run_rehearsal(scenario or (), options)
