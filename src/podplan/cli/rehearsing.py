"""Runs the rehearsal that a command describes."""

from podplan.api.simulating import ScenarioSource, rehearse
from podplan.cli.progress import ProgressBar
from podplan.cli.shell import Options, exit_code, load_cluster, process_count, say_notes, show
from podplan.simulation.explorer import Effort


def run_rehearsal(scenario: ScenarioSource, options: Options) -> int:
    cluster = load_cluster(options)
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
        rehearsed = rehearse(cluster, scenario, effort, options["duration"], progress)
    say_notes(cluster)
    show(rehearsed.result, options["output"])
    return exit_code(rehearsed.result.verdict, options)
