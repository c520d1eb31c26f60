"""`podplan snapshot`."""

from typing import Any

import click

from podplan.cli.options import NamedPath, cluster_options


@click.command("snapshot")
@click.argument("shown_by", nargs=-1, metavar="[-- COMMAND...]")
@click.option("-O", "--output-file", type=NamedPath(dir_okay=False), help="Gzipped if it ends in .gz. Default: stdout.")
@click.option("-o", "--output", type=click.Choice(("yaml", "json")), help="Default: by the file's name, else yaml.")
@click.option("--anonymize", is_flag=True, help="Replace names, labels, images and zones.")
@click.option("--names", "names_file", type=NamedPath(dir_okay=False), help="Save what each token stands for here.")
@click.option("--minimize", is_flag=True, help="Keep only what COMMAND needs in order to show its finding.")
@click.option("--cause", metavar="ID", help="The finding to keep. Default: the first of the gravest.")
@click.option("--time-limit", default="2m", metavar="DURATION", help="When minimizing stops. Default: 2m.")
@cluster_options
@click.pass_context
def command(context: click.Context, /, **options: Any) -> int:
    """One redacted file that reproduces the cluster's behaviour anywhere.

    \b
    podplan snapshot --anonymize -O cluster.yaml.gz
    podplan snapshot --minimize -O bug.yaml -- apply -f site.yaml
    """
    from podplan.cli.snapshotting import write_snapshot

    write_snapshot(context, options)
    return 0
