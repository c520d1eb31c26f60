"""`podplan check`."""

from functools import partial
from typing import Any

import click

from podplan.cli.options import cluster_options, effort_options, output_option, verdict_options

# The options that change nothing about what happens in a trial.
_NOT_INPUT = frozenset(
    {
        "selector",
        "replay",
        "runs",
        "seed",
        "search",
        "jobs",
        "fixes",
        "write_fixes",
        "strict",
        "allow_unknown",
        "output",
    }
)


@click.command("check")
@click.option("-l", "--selector", help="Report only on the pods with these labels.")
@cluster_options
@effort_options
@click.option("--replay", metavar="TOKEN", help="Show the run behind one finding, step by step.")
@verdict_options
@output_option
def command(**options: Any) -> int:
    """What will go wrong? Tries each drain, node loss, zone loss, rollout and scale-in.

    With -f or -k: only what those manifests add or make worse.
    """
    from podplan.api.checking import examine, replay_trial
    from podplan.cli.fixing import show_with_fixes
    from podplan.cli.progress import ProgressBar
    from podplan.cli.shell import exit_code, load_cluster, process_count, say_notes, show
    from podplan.simulation.exploring.explorer import Effort

    cluster = load_cluster(options)
    say_notes(cluster)
    if options["replay"]:
        if options["write_fixes"]:
            raise click.UsageError("--replay only shows a run; leave it out to use --write-fixes")
        replayed = replay_trial(cluster, options["replay"], options["ignore_files"]).result
        show(replayed, options["output"])
        return exit_code(replayed.verdict, options)
    effort = Effort(options["runs"], options["search"], options["seed"], workers=process_count(options))
    with ProgressBar() as progress:
        checked = examine(cluster, options["selector"], options["ignore_files"], effort, _same_input(options), progress)
    show_with_fixes(checked.result, checked.fixable, partial(checked.add_fixes, options["fixes"]), options)
    return exit_code(checked.result.verdict, options)


def _same_input(options: dict[str, Any]) -> list[str]:
    """The command line that reads the same cluster again."""
    context = click.get_current_context()
    words = context.command_path.split()
    for parameter in context.command.params:
        value = options.get(parameter.name or "")
        if value and parameter.name not in _NOT_INPUT:
            for each in value if isinstance(value, tuple) else (value,):
                words += [parameter.opts[0]] if each is True else [parameter.opts[0], each]
    return words
