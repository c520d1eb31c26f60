"""`podplan apply`."""

from typing import Any

import click

from podplan.cli.options import rehearsal_options


@click.command("apply")
@rehearsal_options
def command(**options: Any) -> int:
    """Where do these pods land? Does the rollout finish?"""
    from podplan.cli.rehearsing import run_rehearsal

    if not options["manifests"] and not options["kustomize"]:
        raise click.UsageError("give the manifests with -f or -k")
    return run_rehearsal((), options)
