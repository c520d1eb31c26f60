"""`podplan scale`."""

from typing import Any

import click

from podplan.cli.options import one_name, rehearsal_options


@click.command("scale")
@click.argument("target", nargs=-1, required=True, metavar="KIND/NAME")
@click.option("--replicas", type=click.IntRange(0, 150_000), required=True, metavar="N", help="The new number.")
@rehearsal_options
def command(target: tuple[str, ...], replicas: int, **options: Any) -> int:
    """Where do the new pods land, or which ones go?"""
    from podplan.cli.rehearsing import run_rehearsal

    return run_rehearsal([{"scale": {"workload": one_name(target), "replicas": replicas}}], options)
