"""`podplan apply`."""

from typing import Any

import click

from podplan.cli.options import rehearsal_options


@click.command("apply")
@rehearsal_options
def command(**options: Any) -> int:
    """Where do these pods land? Does the rollout finish?"""
    from podplan.cli.rehearsing import NO_MANIFESTS, run_rehearsal

    # A snapshot may bring the manifests along.
    if not options["manifests"] and not options["kustomize"] and not options["paths"]:
        raise click.UsageError(NO_MANIFESTS)
    return run_rehearsal((), options, needs_manifests=True)
