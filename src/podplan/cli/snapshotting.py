"""Takes, shrinks, anonymizes and saves the snapshot that the options describe."""

import os
import time
from pathlib import Path

import click
from msgspec import json

from podplan.api.anonymizing import anonymize
from podplan.api.loading import option
from podplan.api.minimizing import Minimizer
from podplan.api.snapshotting import take_snapshot
from podplan.cli.progress import ProgressBar
from podplan.cli.reproduction import FindingKey, Reproduction
from podplan.cli.shell import Options, load_cluster, say_notes, write
from podplan.objects.errors import InputError
from podplan.objects.times import parse_duration
from podplan.simulation.symptoms import SEVERITY_RANK
from podplan.sources.snapshot import writer
from podplan.sources.snapshot.format import Snapshot

_PRIVATE_OPTIONS = ("paths", "manifests", "kustomize", "node_groups", "instance_types", "context", "as_user")


def write_snapshot(context: click.Context, options: Options) -> None:
    _check_usage(options)
    seconds = option("time_limit", parse_duration, options["time_limit"])
    reproduction = Reproduction.parse(context, options["shown_by"]) if options["minimize"] else None
    options = options | (reproduction.loading if reproduction else {})
    cluster = load_cluster(options)
    say_notes(cluster)
    snapshot, finding = take_snapshot(cluster), None
    if reproduction:
        snapshot, finding = _minimized(snapshot, reproduction, options["cause"], time.monotonic() + seconds)
    if options["anonymize"]:
        snapshot, names = anonymize(snapshot, _private_names(options))
        if reproduction and finding:
            reproduction, finding = reproduction.renamed(names), finding._replace(subject=names.ref(finding.subject))
            if not reproduction.shows(snapshot, finding):
                raise InputError(f"with other names, {finding} is gone; does a scenario file name the real objects?")
        if options["names_file"]:
            writer.save(options["names_file"], json.format(json.encode(names.originals())) + b"\n", private=True)
    name = options["output_file"] if options["output_file"] != "-" else None
    comment = f"{reproduction.line(Path(name or 'bug.yaml').name)}\nshows {finding}" if reproduction else ""
    is_json = options["output"] == "json" if options["output"] else (name or "").lower().endswith((".json", ".json.gz"))
    data = writer.as_json(snapshot) if is_json else writer.as_yaml(snapshot, comment)
    if name:
        writer.save(name, data)
        click.echo(f"Wrote {len(snapshot.items) + len(snapshot.manifests):,} objects to {name}.", err=True)
    else:
        write(data)
    if comment:
        click.echo(comment, err=True)


def _check_usage(options: Options) -> None:
    if options["minimize"] != bool(options["shown_by"]):
        raise click.UsageError("--minimize and a command go together: podplan snapshot --minimize -- drain node-a")
    if options["cause"] and not options["minimize"]:
        raise click.UsageError("--cause needs --minimize")
    if options["names_file"] and not options["anonymize"]:
        raise click.UsageError("--names needs --anonymize")
    names_file, output_file = options["names_file"], options["output_file"] or ""
    if names_file and os.path.realpath(names_file) == os.path.realpath(output_file):
        raise click.UsageError("--names and -O name the same file")


def _private_names(options: Options) -> list[str]:
    given = (options[name] for name in _PRIVATE_OPTIONS)
    texts = [text for each in given if each for text in ([each] if isinstance(each, str) else each)]
    return [word for text in texts for word in text.split()]


def _minimized(
    snapshot: Snapshot, reproduction: Reproduction, cause: str | None, deadline: float
) -> tuple[Snapshot, FindingKey]:
    seen = reproduction.findings(snapshot)
    wanted = [each for each in seen if cause in (None, each.cause)]
    if not wanted:
        others = f"; it shows {', '.join(dict.fromkeys(each.cause for each in seen))}" if seen else ""
        raise InputError(f"the command shows no {cause or 'finding'}, so there is nothing to keep{others}")
    finding = max(wanted, key=lambda each: SEVERITY_RANK[each.severity])
    causes = {each.cause for each in seen}
    with ProgressBar() as progress:

        def shows(smaller: Snapshot) -> bool:
            progress(f"Trying {len(smaller.items):,} objects")
            return all(each.shows(smaller, finding, causes) for each in tests)

        # A few runs rule most candidates out, and the command as given has the last word.
        quick = reproduction.hurried()
        tests = (quick, reproduction) if quick != reproduction and quick.shows(snapshot, finding) else (reproduction,)
        minimizer = Minimizer(snapshot, shows, deadline)
        smallest = minimizer.run()
    if not minimizer.finished:
        click.echo("note: the time ran out; a longer --time-limit may give a smaller file", err=True)
    return smallest, finding
