"""Runs the installed `podplan` command, as a user would, and returns its JSON."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from testbed.api import Json

PODPLAN = Path(sys.executable).parent / "podplan"
EXIT_CODES = {None: 0, "safe": 0, "risky": 0, "unsafe": 1, "unknown": 3}


class NoAnswer(Exception):
    """podplan gave nothing to compare."""


def as_list(objects: list[Json]) -> Json:
    return {"apiVersion": "v1", "items": objects, "kind": "List"}


def podplan(*words: str, environment: dict[str, str] | None = None) -> Json:
    variables = os.environ | {"KUBECONFIG": os.devnull} | (environment or {})
    try:
        done = subprocess.run(
            [PODPLAN, *words, "-o", "json"], capture_output=True, text=True, timeout=600, env=variables
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise NoAnswer(str(error)) from error
    if not done.stdout:
        raise NoAnswer(f"exit {done.returncode}: {done.stderr.strip()[-400:]}")
    result = dict(json.loads(done.stdout))
    if done.returncode != EXIT_CODES[result.get("verdict")]:
        raise NoAnswer(f"exit {done.returncode} with verdict {result.get('verdict')}")
    return result


def podplan_on(case: Json, *words: str) -> Json:
    """Runs one command on a case's objects, manifests and scheduler configuration."""
    inputs = {
        "--from": as_list(case["objects"]),
        "-f": case.get("manifests") and as_list(case["manifests"]),
        "--scheduler-config": case.get("schedulerConfig"),
    }
    line = [*words, "--complete", "--kube-version", case["kubernetesVersion"].removeprefix("v")]
    with tempfile.TemporaryDirectory() as folder:
        for option, content in inputs.items():
            if content:
                path = Path(folder, f"{option.strip('-')}.json")
                path.write_text(json.dumps(content))
                line += [option, str(path)]
        return podplan(*line)
