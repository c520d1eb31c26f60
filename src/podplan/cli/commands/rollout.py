"""`podplan rollout restart`."""

from typing import Any

import click

from podplan.cli.options import one_name, rehearsal_options


@click.group("rollout")
def command() -> None:
    """Does a restart finish, and how does it end?"""


@command.command("restart")
@click.argument("target", nargs=-1, required=True, metavar="KIND/NAME")
@rehearsal_options
def restart(target: tuple[str, ...], **options: Any) -> int:
    """Rehearse kubectl rollout restart."""
    from podplan.cli.rehearsing import run_rehearsal

    return run_rehearsal([{"restart": {"workload": one_name(target)}}], options)
