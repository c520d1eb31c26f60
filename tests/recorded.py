"""What the real scheduler, controllers and kubectl did. docs/testing.md describes a case."""

import json
from functools import cache
from pathlib import Path

import podplan
from podplan.cli.main import main
from testbed.cases import read_cases


@cache
def cases(suite):
    return {case["name"]: case for case in read_cases(Path(__file__).parent / "data" / "recorded" / suite)}


def write_inputs(case, folder):
    """The case's files, by the option that takes each."""
    contents = {
        "--from": {"apiVersion": "v1", "kind": "List", "items": case["objects"]},
        "-f": case.get("manifests") and {"apiVersion": "v1", "kind": "List", "items": case["manifests"]},
        "--scheduler-config": case.get("schedulerConfig"),
    }
    paths = {option: folder / f"{option.strip('-')}.json" for option, content in contents.items() if content}
    for option, path in paths.items():
        path.write_text(json.dumps(contents[option]))
    return paths


def load_case(case, folder):
    paths = write_inputs(case, folder)
    return podplan.load(
        paths["--from"],
        scheduler_config=paths.get("--scheduler-config"),
        complete=True,
        kube_version=case["kubernetesVersion"],
    )


def rehearse_case(case, folder, capture, *more):
    """The JSON of the case's own command."""
    words = [
        *case["command"],
        "--complete",
        "--kube-version",
        case["kubernetesVersion"],
        "--fixes",
        "none",
        "-o",
        "json",
    ]
    words += ["--pod-startup", case["podStartup"], "--pod-shutdown", case["podShutdown"], "--jobs", "1"]
    words += [f"--now={case['now']}"] if "now" in case else []
    main([*words, *(str(word) for pair in write_inputs(case, folder).items() for word in pair), *more])
    return json.loads(capture.readouterr().out)
