"""Runs the rehearsal that a command describes."""

from functools import partial

import click

from podplan.api.fixing import add_fixes
from podplan.api.simulating import ScenarioSource, rehearse
from podplan.cli.fixing import show_with_fixes
from podplan.cli.progress import ProgressBar
from podplan.cli.shell import Options, exit_code, load_cluster, process_count, say_notes
from podplan.simulation.exploring.explorer import Effort

NO_MANIFESTS = "give the manifests with -f or -k"


def run_rehearsal(scenario: ScenarioSource, options: Options, *, needs_manifests: bool = False) -> int:
    cluster = load_cluster(options)
    if needs_manifests and not (options["manifests"] or options["kustomize"] or cluster._manifests):
        raise click.UsageError(NO_MANIFESTS)
    say_notes(cluster)
    effort = Effort(
        options["runs"],
        options["search"],
        options["seed"],
        options["replay"],
        options["group_by"],
        process_count(options),
    )
    with ProgressBar() as progress:
        rehearsed = rehearse(cluster, scenario, effort, options["duration"], progress, options["ignore_files"])
    say_notes(cluster)
    result, findings, rehearsal = rehearsed.result, rehearsed.findings, rehearsed.exploration.rehearsal
    show_with_fixes(
        result, findings, partial(add_fixes, result, findings, rehearsal, options["fixes"], effort), options
    )
    return exit_code(rehearsed.result.verdict, options)
