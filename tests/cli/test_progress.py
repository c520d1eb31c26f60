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


@pytest.mark.parametrize(("total", "left"), [(50, "about 20s left"), (610, "about 5m left")])
def test_the_estimate_goes_by_the_pace_of_the_present_stage(total, left, monkeypatch, capsys):
    monkeypatch.setattr(progress.time, "monotonic", iter([0, 1, 60, 65]).__next__)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    bar = progress.ProgressBar()
    bar("Reading", 9, 10)
    bar("Trials", 0, total)
    assert "left" not in capsys.readouterr().err
    bar("Trials", 10, total)
    monkeypatch.undo()
    assert capsys.readouterr().err.endswith(f"] 65s, {left}\r")
