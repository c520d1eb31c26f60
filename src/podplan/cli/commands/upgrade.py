"""`podplan upgrade`."""

from typing import Any

import click

from podplan.cli.options import node_arguments, node_fields, rehearsal_options


def _count(_context: click.Context, _option: click.Parameter, text: str) -> int | str:
    if not text.removesuffix("%").isdecimal():
        raise click.BadParameter("write a number or a percentage, like 2 or 25%")
    return text if text.endswith("%") else int(text)


@click.command("upgrade")
@node_arguments
@click.option("--max-surge", default="1", callback=_count, metavar="N", help="Extra nodes at a time. Default: 1.")
@click.option(
    "--max-unavailable", default="0", callback=_count, metavar="N", help="Nodes missing at a time. Default: 0."
)
@click.option("--force", is_flag=True, help="Evict pods without a controller too.")
@rehearsal_options
def command(names: tuple[str, ...], selector: str, **options: Any) -> int:
    """Does a rolling replacement of this pool finish?"""
    from podplan.cli.rehearsing import run_rehearsal

    pace = {"maxSurge": options["max_surge"], "maxUnavailable": options["max_unavailable"], "force": options["force"]}
    return run_rehearsal([{"upgrade": node_fields(names, selector) | pace}], options)
