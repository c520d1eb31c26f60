"""Runs the rehearsal that a command describes."""

import click

from podplan.api.simulating import ScenarioSource, simulate
from podplan.cli.shell import Options, call, exit_code, load_cluster

NO_MANIFESTS = "give the manifests with -f or -k"


def run_rehearsal(scenario: ScenarioSource, options: Options, *, needs_manifests: bool = False) -> int:
    cluster = load_cluster(options)
    if needs_manifests and not (options["manifests"] or options["kustomize"] or cluster._manifests):
        raise click.UsageError(NO_MANIFESTS)
    return exit_code(call(simulate, cluster, options | {"scenario": scenario}).verdict, options)
