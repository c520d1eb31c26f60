"""`python -m testbed.conformance`: a long series against the real binaries, or against recordings of them."""

import math
import os
import re
import signal
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from testbed.api import Json
from testbed.cases import read_cases, save_case, write_cases
from testbed.control_plane import control_plane
from testbed.operations import comparison as operations_comparison
from testbed.operations.series import record_series as record_operations
from testbed.releases import Release, Unavailable
from testbed.scheduling import comparison as scheduler_comparison
from testbed.scheduling.coverage import coverage
from testbed.scheduling.series import record_series as record_decisions

DEFAULT_RELEASES = ("1.34.3", "1.31.4", "1.29.4", "1.24.3", "1.22.4", "1.21.2", "1.20.3")
LONG_SERIES = 2000
LEAST_COVERAGE = 20
FOLDER = click.Path(file_okay=False, path_type=Path)


def _full_versions(context: click.Context, option: click.Parameter, versions: tuple[str, ...]) -> list[Release]:
    for version in versions:
        if not re.fullmatch(r"1\.\d+\.\d+", version):
            raise click.BadParameter(f"{version!r} is not a full version such as 1.34.3")
    return [Release(version) for version in versions]


@click.command(context_settings={"show_default": True})
@click.argument("suite", type=click.Choice(["scheduler", "operations"]), default="scheduler")
@click.option("--release", "releases", multiple=True, default=DEFAULT_RELEASES, callback=_full_versions)
@click.option("--seed", default=0)
@click.option("--decisions", default=2400, type=click.IntRange(1), help="Scheduler decisions, over all releases.")
@click.option("--operations", default=28, type=click.IntRange(1), help="Operations, over all releases.")
@click.option("--record", type=FOLDER, help="Keep the recordings in this folder.")
@click.option("--replay", type=FOLDER, help="Compare the recordings in this folder; needs no control plane.")
@click.option("--match", default="", help="Compare only cases whose name holds this.")
@click.option("--save", type=FOLDER, default="build/disagreements", help="Where each case that disagrees goes.")
@click.option("--compare/--no-compare", default=True, help="Whether to run podplan at all.")
def main(
    suite: str,
    releases: list[Release],
    seed: int,
    decisions: int,
    operations: int,
    record: Path | None,
    replay: Path | None,
    match: str,
    save: Path,
    compare: bool,
) -> None:
    """Compare podplan with real Kubernetes components on generated cases."""
    if replay:
        cases = list(read_cases(replay))
    else:
        share = math.ceil((decisions if suite == "scheduler" else operations) / len(releases))
        cases = [case for release in releases for case in _record(suite, release, seed, share, record)]
    cases = [case for case in cases if match in case["name"] and ("command" in case) == (suite == "operations")]
    if not cases:
        raise click.UsageError(f"there are no {suite} cases to compare")
    passed = _report_coverage(cases) if suite == "scheduler" else True
    if compare:
        passed &= _report_disagreements(suite, cases, save)
    sys.exit(0 if passed else 1)


def _record(suite: str, release: Release, seed: int, size: int, folder: Path | None) -> list[Json]:
    click.echo(f"Recording on {release.version}", err=True)
    try:
        with control_plane(release) as plane:
            if suite == "operations":
                cases = record_operations(plane, seed, range(size))
            else:
                cases, left_out = record_decisions(plane, seed, size)
                for reason, count in left_out.items():
                    click.echo(f"  left out {count} pods: {reason}", err=True)
    except Unavailable as error:
        raise click.ClickException(str(error)) from error
    if folder:
        write_cases(folder / f"v{release.version}-{suite}-seed-{seed}.jsonl.gz", cases)
    return cases


def _size(cases: list[Json]) -> int:
    return sum(1 if "command" in case else len(case["expected"]) for case in cases)


def _report_coverage(cases: list[Json]) -> bool:
    is_long = _size(cases) >= LONG_SERIES
    counts = coverage(cases)
    click.echo(f"Coverage of {_size(cases)} decisions:")
    for label, count in counts.items():
        click.echo(f"{count:7} {label}{'  TOO FEW' if is_long and count < LEAST_COVERAGE else ''}")
    return not is_long or min(counts.values()) >= LEAST_COVERAGE


def _report_disagreements(suite: str, cases: list[Json], save: Path) -> bool:
    compare: Callable[[Json], list[str]]
    compare = scheduler_comparison.disagreements if suite == "scheduler" else operations_comparison.disagreements
    differing = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for case, lines in zip(cases, pool.map(compare, cases), strict=True):
            if lines:
                click.echo("\n  ".join([str(save_case(save, case)), *lines]))
            differing += len(lines)
    click.echo(f"{suite}: {_size(cases) - differing} of {_size(cases)} agree")
    return differing == 0


if __name__ == "__main__":
    # Unwinding the stack is what stops the control plane.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    main()
