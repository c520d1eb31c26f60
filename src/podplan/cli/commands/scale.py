"""`podplan scale`."""

from typing import Any

import click

from podplan.cli.options import count_option, one_name, rehearsal_options


@click.command("scale")
@click.argument("target", nargs=-1, required=True, metavar="KIND/NAME")
@count_option("--replicas", least=0, most=150_000, required=True, help="The new number.")
@rehearsal_options
def command(target: tuple[str, ...], replicas: int, **options: Any) -> int:
    """Where do the new pods land, or which ones go?"""
    from podplan.cli.rehearsing import run_rehearsal

    return run_rehearsal([{"scale": {"workload": one_name(target), "replicas": replicas}}], options)
