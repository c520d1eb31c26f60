import json
import shlex
from pathlib import Path

import pytest

from podplan.cli.main import main

EXAMPLES = Path(__file__).parents[3] / "docs" / "examples" / "causes"


@pytest.fixture
def vary(tmp_path, monkeypatch, capsys):
    """Runs a documented example with some of its text replaced, command line included. Returns findings by cause."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PODPLAN_DEBUG", "1")

    def run(example, changes=None, *, more="", fixes="verify"):
        text = (EXAMPLES / f"{example}.yaml").read_text()
        for old, new in (changes or {}).items():
            assert old in text
            text = text.replace(old, new)
        (tmp_path / f"{example}.yaml").write_text(text + more)
        main([*shlex.split(text.splitlines()[0])[2:], "--runs", "10", "--jobs", "1", "--fixes", fixes, "-o", "json"])
        printed = capsys.readouterr()
        assert printed.out, printed.err
        findings = json.loads(printed.out)["findings"]
        for finding in findings:
            finding["verified"] = [fix["summary"] for fix in finding["fixes"] if fix["verified"]]
            finding["roots"] = [findings[index]["cause"] for index in finding["causedBy"]]
            line = finding["source"] and finding["source"]["line"]
            finding["line"] = (text + more).splitlines()[line - 1].strip() if line else ""
        return {finding["cause"]: finding for finding in findings}

    return run
