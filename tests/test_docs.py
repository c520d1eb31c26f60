import re

import click
import pytest

from podplan.cli.commands import podplan
from tools.doc_examples import EXAMPLE, PAGES, ROOT, with_current_output

WITH_EXAMPLES = [page for page in PAGES if EXAMPLE.search(page.read_text())]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_show_what_podplan_prints(page):
    assert page.read_text() == with_current_output(page.read_text()), "run python -m tools.doc_examples"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_reference_names_every_command_and_option():
    reference = (ROOT / "docs" / "commands.md").read_text()
    commands = [*podplan.commands.values(), *podplan.commands["rollout"].commands.values()]
    options = [each for command in commands for each in command.params if isinstance(each, click.Option)]
    words = {*podplan.commands, *(max(each.opts, key=len) for each in options if not each.hidden)}
    assert sorted(word for word in words if not re.search(rf"[` ]{word}\b", reference)) == []


def test_the_python_example_runs(monkeypatch, capsys):
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)
    monkeypatch.chdir(ROOT / "docs" / "examples")
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"# prints: (.*)", code)
