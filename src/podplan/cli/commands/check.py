"""`podplan check`."""

from typing import Any

import click

from podplan.cli.options import cluster_options, effort_options, output_option, verdict_options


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
    from podplan.api.checking import check, replay_trial
    from podplan.cli.shell import call, exit_code, load_cluster, say_notes, show

    cluster = load_cluster(options)
    if not options["replay"]:
        return exit_code(call(check, cluster, options).verdict, options)
    say_notes(cluster)
    if options["write_fixes"]:
        raise click.UsageError("--replay only shows a run; leave it out to use --write-fixes")
    replayed = replay_trial(cluster, options["replay"], options["ignore_files"]).result
    show(replayed, options["output"])
    return exit_code(replayed.verdict, options)
