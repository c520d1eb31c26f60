"""Runs the examples in the README and the manual, and writes their output back: `python -m tools.doc_examples`.

An example is a `console` block after the comment `<!-- example -->`, or `<!-- example: N lines -->` to cut its output.
It runs in docs/examples.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(
    r"(?P<head><!-- example(?:: (?P<lines>\d+) lines?)? -->\n```console\n\$ podplan (?P<words>[^\n]*)\n).*?^```",
    re.DOTALL | re.MULTILINE,
)


def with_current_output(page: str) -> str:
    return EXAMPLE.sub(lambda example: f"{example['head']}{_output(example['words'], example['lines'])}```", page)


def _output(words: str, most: str | None) -> str:
    command = [sys.executable, "-m", "podplan", *shlex.split(words)]
    environment = os.environ | {"KUBECONFIG": os.devnull}
    done = subprocess.run(
        command, cwd=ROOT / "docs" / "examples", env=environment, capture_output=True, encoding="utf-8"
    )
    if not done.stdout:
        raise RuntimeError(f"podplan {words}: exit {done.returncode}: {done.stderr}")
    lines = done.stdout.splitlines(keepends=True)
    return "".join(lines if most is None or len(lines) <= int(most) else [*lines[: int(most)], "...\n"])


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(with_current_output(path.read_text("utf-8")), "utf-8")
