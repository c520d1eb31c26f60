import sys

import pytest

from podplan.cli import progress


@pytest.mark.parametrize("is_terminal", [True, False])
def test_the_bar_shows_only_on_a_terminal_and_is_wiped(is_terminal, monkeypatch, capsys):
    monkeypatch.setattr(progress, "_PATIENCE", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    with progress.ProgressBar() as bar:
        bar("Runs", 1, 2)
    line = f"Runs [{'=' * 15:30}] 0s"
    assert capsys.readouterr().err == (f"\r{line}\r\r{' ' * len(line)}\r" if is_terminal else "")
