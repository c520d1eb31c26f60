"""Runs the `podplan` command, as a user would, and returns its JSON."""

import io
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from podplan.cli.main import BAD_INPUT, main
from testbed.api import Json

PODPLAN = Path(sys.executable).parent / "podplan"
EXIT_CODES = {None: 0, "safe": 0, "risky": 0, "unsafe": 1, "unknown": 3}


class NoAnswer(Exception):
    """podplan gave nothing to compare."""


class BadInput(NoAnswer):
    """podplan rejected what it was given."""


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
    return _answer(done.returncode, done.stdout, done.stderr)


def podplan_here(*words: str) -> Json:
    """The same in this process, which saves starting one. It takes over stdout, so only one thread may call it."""
    output, errors = (io.TextIOWrapper(io.BytesIO(), "utf-8") for _ in range(2))
    with redirect_stdout(output), redirect_stderr(errors):
        code = main([*words, "-o", "json", "--jobs", "1"])
    output.seek(0)
    errors.seek(0)
    return _answer(code, output.read(), errors.read())


def _answer(code: int, output: str, errors: str) -> Json:
    if not output:
        raise (BadInput if code == BAD_INPUT else NoAnswer)(f"exit {code}: {errors.strip()[-400:]}")
    result = dict(json.loads(output))
    if code != EXIT_CODES[result.get("verdict")]:
        raise NoAnswer(f"exit {code} with verdict {result.get('verdict')}")
    return result


def podplan_on(case: Json, *words: str, run: Callable[..., Json] = podplan) -> Json:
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
        return run(*line)
