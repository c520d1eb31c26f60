"""`python -m bench`: runs the chosen rows, and prints their tables as docs/speed.md has them."""

import platform
import signal
import sys
import time
from pathlib import Path

import click

from bench.inputs import Inputs, default_folder
from bench.measure import Failed
from bench.rows import TABLES, Row
from bench.work import Work
from podplan.cli.cores import core_count
from testbed.processes import Crashed
from testbed.releases import Unavailable

NAMES = [row.name for rows in TABLES.values() for row in rows]
COLUMNS = ("Work", "Time", "Also measured", "Target", "Met")


@click.command(epilog=f"Rows: {', '.join(NAMES)}.")
@click.argument("names", nargs=-1)
@click.option("--patience", default=240.0, metavar="SECONDS", help="When a command is cut off. Default: 240.")
@click.option("--whole-baseline", is_flag=True, help="Let kube-scheduler place every pod, and not a sample.")
@click.option("--cache", type=click.Path(file_okay=False, path_type=Path), default=default_folder, help="Input folder.")
def main(names: tuple[str, ...], patience: float, whole_baseline: bool, cache: Path) -> None:
    """Time podplan. NAMES pick the rows that begin with them; without any, all rows run."""
    for name in names:
        if not any(each.startswith(name) for each in NAMES):
            raise click.BadParameter(f"no row begins with {name!r}", param_hint="NAMES")
    work, began = Work(Inputs(cache), patience, whole_baseline), time.monotonic()
    lines: list[str] = []
    met: list[bool] = []
    for heading, rows in TABLES.items():
        if chosen := [row for row in rows if not names or row.name.startswith(names)]:
            results = [_run(row, work) for row in chosen]
            lines += [
                f"### {heading}",
                _line(*COLUMNS),
                "|---" * len(COLUMNS) + "|",
                *(line for line, _ in results),
                "",
            ]
            met += [row_met for _, row_met in results]
    machine = f"{core_count()} cores, {platform.machine()}, Python {platform.python_version()}"
    minutes = (time.monotonic() - began) / 60
    click.echo(
        "\n".join([*lines, f"{sum(met)} of {len(met)} rows meet their targets ({machine}, {minutes:.1f} minutes)."])
    )
    sys.exit(0 if all(met) else 1)


def _run(row: Row, work: Work) -> tuple[str, bool]:
    """Return the row's line of the table, and whether it meets its targets."""
    try:
        ours = row.job(work)
        figures = [target(work, ours) for target in row.targets]
    except (Failed, Unavailable, Crashed, TimeoutError) as error:
        click.echo(f"{row.name}: {error}", err=True)
        return _line(row.title, "", " ".join(str(error).split())[:80], "", "**no**"), False
    met = all(each.met for each in figures)
    measured = "; ".join(each.measured for each in figures if each.measured)
    click.echo(f"{row.name}: {ours.seconds:.2f} s, {ours.cpu_seconds:.2f} s of CPU. {measured}", err=True)
    targets = "; ".join(each.target for each in figures)
    seconds = f"{ours.seconds:.{2 if ours.seconds < 10 else 1}f} s"
    return _line(row.title, seconds, measured, targets, "yes" if met else "**no**"), met


def _line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    # Unwinding the stack is what stops the control plane.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    main()
