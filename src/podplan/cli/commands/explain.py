"""`podplan explain`."""

from typing import Any

import click

from podplan.cli.options import cluster_options, effort_options, one_name, output_option


@click.command("explain")
@click.argument("target", nargs=-1, metavar="[POD | KIND/NAME]")
@click.option("--node", help="Why not on this node?")
@click.option("-l", "--selector", help="The pods with these labels.")
@cluster_options
@effort_options
@output_option
def command(target: tuple[str, ...], **options: Any) -> int:
    """Why here, why not there, why Pending?

    Without a name: every unscheduled pod, each judged alone against the cluster as it stands.
    """
    from podplan.api.explaining import explain
    from podplan.cli.shell import call, load_cluster

    options["target"] = one_name(target) if target else None
    call(explain, load_cluster(options), options)
    return 0
