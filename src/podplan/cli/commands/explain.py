"""`podplan explain`."""

from functools import partial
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
def command(target: tuple[str, ...], node: str | None, selector: str | None, **options: Any) -> int:
    """Why here, why not there, why Pending?

    Without a name: every unscheduled pod, each judged alone against the cluster as it stands.
    """
    from podplan.api.explaining import explain_pods
    from podplan.cli.fixing import show_with_fixes
    from podplan.cli.shell import load_cluster, process_count, say_notes

    name = one_name(target) if target else None
    cluster = load_cluster(options)
    say_notes(cluster)
    explained = explain_pods(cluster, name, node, selector)
    fixing = partial(explained.add_fixes, options["fixes"], options["seed"], process_count(options))
    show_with_fixes(explained.result, explained.findings, fixing, options)
    return 0
