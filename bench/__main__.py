"""`python -m bench`: runs the chosen rows and says which targets are met."""

import os
import platform
import signal
import sys
from itertools import chain
from pathlib import Path

import click

from bench.inputs import Inputs, default_folder
from bench.measure import Failed
from bench.rows import ROWS, Row, growth
from bench.work import Work
from testbed.releases import Unavailable


@click.command(epilog=f"Rows: {', '.join(row.name for row in ROWS)}.")
@click.argument("names", nargs=-1)
@click.option("--scale", default=1.0, type=click.FloatRange(0, 1, min_open=True), help="A fraction of the full size.")
@click.option("--fresh", is_flag=True, help="Measure the real scheduler again.")
@click.option("--growth/--no-growth", "with_growth", default=True, help="Also run each row with a tenth of its pods.")
@click.option("--inputs-only", is_flag=True, help="Generate the inputs and stop.")
@click.option("--cache", type=click.Path(file_okay=False, path_type=Path), default=default_folder, help="Input folder.")
def main(names: tuple[str, ...], scale: float, fresh: bool, with_growth: bool, inputs_only: bool, cache: Path) -> None:
    """Time podplan. NAMES pick the rows that begin with them; without any, all rows run."""
    for name in names:
        if not any(row.name.startswith(name) for row in ROWS):
            raise click.BadParameter(f"no row begins with {name!r}", param_hint="NAMES")
    work = Work(Inputs(cache), scale, fresh)
    if inputs_only:
        work.generate_inputs()
        work.tenth().generate_inputs()
        return
    click.echo(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    if scale < 1:
        click.echo(f"At {scale:g} of the full size; the targets are meant for the full size.")
    rows = [row for row in ROWS if not names or row.name.startswith(names)]
    missed = [row.name for row in rows if not _report(row, work, with_growth)]
    click.echo(f"{len(rows) - len(missed)} of {len(rows)} rows meet their targets.")
    sys.exit(1 if missed else 0)


def _report(row: Row, work: Work, with_growth: bool) -> bool:
    click.echo(row.name)
    all_met = True
    try:
        ours = row.run(work)
        click.echo(f"          {ours.seconds:.2f} s, peak {ours.peak_bytes / 1e6:,.0f} MB")
        for figure in chain(row.targets(work, ours), growth(row, work, ours) if with_growth and row.grows else ()):
            target = f"{'at least' if figure.is_floor else 'at most'} {figure.limit:g}"
            click.echo(f"  {'met   ' if figure.met else 'MISSED'}  {figure.value:.2f} {figure.unit}; {target}")
            all_met &= figure.met
    except (Failed, Unavailable) as error:
        click.echo(f"  FAILED  {error}")
        return False
    return all_met


if __name__ == "__main__":
    # Unwinding the stack is what stops the control plane.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    main()
