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
    from podplan.api.explaining import explain_pods, running_on
    from podplan.api.fixing import add_fixes
    from podplan.cli.fixing import show_with_fixes
    from podplan.cli.shell import load_cluster, process_count, say_notes
    from podplan.simulation.explorer import Effort

    name = one_name(target) if target else None
    cluster = load_cluster(options)
    say_notes(cluster)
    explained = explain_pods(cluster, name, node, selector)
    result, findings = explained.result, explained.findings
    effort = Effort(seed=options["seed"], workers=process_count(options))
    fixing = partial(add_fixes, result, findings, running_on(cluster), options["fixes"], effort)
    show_with_fixes(result, findings, fixing, options)
    return 0
