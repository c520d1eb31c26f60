"""The entry point, and what each kind of failure looks like."""

import gc
import os
import sys
from collections.abc import Sequence

import click

from podplan.cli.commands import (
    apply,
    check,
    completion,
    demo,
    drain,
    explain,
    fail,
    rollout,
    scale,
    simulate,
    snapshot,
    upgrade,
)

BAD_INPUT, FAULT, INTERRUPTED, PIPE_CLOSED = 2, 70, 130, 141


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="podplan")
def podplan() -> None:
    """terraform plan for Kubernetes pod placement. It never writes to a cluster.

    Put podplan in front of a kubectl verb to see what the scheduler, the controllers and the autoscaler would do.

    Exit codes: 0 safe or risky, 1 unsafe, 2 bad input, 3 unknown.
    """


for _module in (apply, check, completion, demo, drain, explain, fail, rollout, scale, simulate, snapshot, upgrade):
    podplan.add_command(_module.command)


def main(arguments: Sequence[str]) -> int:
    try:
        return int(podplan.main(arguments, prog_name=_program_name(), standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        return BAD_INPUT
    except (click.Abort, KeyboardInterrupt):
        click.echo("Interrupted.", err=True)
        return INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED
    except Exception as error:
        return _report(error)


def run() -> None:
    # Idle BLAS threads cost start-up time, and nothing here uses them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000, 50, 100)
    code = main(sys.argv[1:])
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    except BrokenPipeError:
        code = PIPE_CLOSED
    # Freeing a large cluster object by object takes seconds, and there is nothing left to close.
    os._exit(code)


def _program_name() -> str:
    return "kubectl-podplan" if "kubectl-podplan" in sys.argv[0] else "podplan"


def _report(error: Exception) -> int:
    from podplan.objects.errors import InputError
    from podplan.report.text.page import printable

    if isinstance(error, InputError):
        click.echo("error: " + "\n".join(map(printable, str(error).split("\n"))), err=True)
        return BAD_INPUT
    if os.environ.get("PODPLAN_DEBUG"):
        raise error
    click.echo(
        f"podplan has a fault: {printable(repr(error))}\n"
        "Please report it. PODPLAN_DEBUG=1 shows where, and `podplan snapshot --anonymize` makes a file to attach.",
        err=True,
    )
    return FAULT
