"""Every example in the docs names the cause that it is filed under."""

import json
import shlex
from pathlib import Path

import pytest

from podplan.cli.main import main

FOLDER = Path(__file__).parents[2] / "docs" / "examples" / "causes"
EXAMPLES = sorted(path for path in FOLDER.glob("*.yaml") if path.read_text().startswith("# podplan "))


def test_there_are_examples():
    assert len(EXAMPLES) >= 15


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_example_names_its_cause(example, monkeypatch, capsys):
    monkeypatch.chdir(FOLDER)
    monkeypatch.setenv("PODPLAN_DEBUG", "1")
    arguments = shlex.split(example.read_text().splitlines()[0])[2:]
    quick = [] if arguments[0] == "explain" else ["--fixes", "suggest"]
    main([*arguments, *quick, "-o", "json"])
    printed = capsys.readouterr()
    assert printed.out, printed.err
    assert example.name.partition(".")[0] in {finding["cause"] for finding in json.loads(printed.out)["findings"]}
