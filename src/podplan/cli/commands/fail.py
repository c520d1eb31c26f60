"""`podplan fail`."""

from typing import Any

import click

from podplan.cli.options import node_arguments, node_fields, rehearsal_options


@click.command("fail")
@node_arguments
@click.option("--zone", default="", help="The nodes of this zone.")
@click.option("--deleted", is_flag=True, help="The Node objects are removed, as a cloud does.")
@rehearsal_options
def command(names: tuple[str, ...], selector: str, zone: str, deleted: bool, **options: Any) -> int:
    """What survives losing these nodes?"""
    from podplan.cli.rehearsing import run_rehearsal

    return run_rehearsal([{"fail": node_fields(names, selector) | {"zone": zone, "deleted": deleted}}], options)
