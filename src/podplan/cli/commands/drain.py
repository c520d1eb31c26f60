"""`podplan drain`."""

from typing import Any

import click

from podplan.cli.options import KubectlFlags, node_arguments, node_fields, rehearsal_options

_FLAGS = {
    "ignore_daemonsets": "ignoreDaemonsets",
    "delete_emptydir_data": "deleteEmptydirData",
    "force": "force",
    "disable_eviction": "disableEviction",
    "pod_selector": "podSelector",
    "grace_period": "gracePeriod",
    "timeout": "timeout",
    "skip_wait_for_delete_timeout": "skipWaitForDeleteTimeout",
}


@click.command("drain", cls=KubectlFlags)
@node_arguments
@click.option("--ignore-daemonsets", is_flag=True, help="Leave DaemonSets' pods in place.")
@click.option("--delete-emptydir-data", "--delete-local-data", is_flag=True, help="Evict pods with an emptyDir too.")
@click.option("--force", is_flag=True, help="Evict pods without a controller too.")
@click.option("--disable-eviction", is_flag=True, help="Delete the pods, past their budgets.")
@click.option("--pod-selector", default="", help="Only the pods with these labels.")
@click.option("--grace-period", type=int, default=-1, metavar="SECONDS", help="In place of each pod's own.")
@click.option("--timeout", default="0s", metavar="DURATION", help="Give up on a node after this long.")
@click.option("--skip-wait-for-delete-timeout", type=int, default=0, metavar="SECONDS", help="As in kubectl.")
@click.option("--dry-run", is_flag=False, flag_value="client", hidden=True)
@click.option("--chunk-size", hidden=True)
@rehearsal_options
def command(names: tuple[str, ...], selector: str, **options: Any) -> int:
    """Does the drain finish, and what does it cost?"""
    from podplan.api.loading import option
    from podplan.cli.rehearsing import run_rehearsal
    from podplan.objects.times import parse_duration

    option("timeout", parse_duration, options["timeout"])
    flags = {field: options[name] for name, field in _FLAGS.items()}
    return run_rehearsal([{"drain": node_fields(names, selector) | flags}], options)
