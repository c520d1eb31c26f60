"""The rules of docs/architecture.md that import-linter cannot state."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest

import podplan
from podplan.simulation.controllers.registry import CONTROLLERS

ROOT = Path(podplan.__file__).parent
MAY_KNOW_KINDS = ("objects/", "sources/", "simulation/controllers/")


def kind_tests(source):
    """The lines that compare with a workload kind, by its class or its name."""
    found = []
    for node in ast.walk(ast.parse(source)):
        operands = []
        if isinstance(node, ast.Compare):
            operands = [node.left, *node.comparators]
        elif isinstance(node, ast.MatchClass | ast.MatchValue):
            operands = [node]
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("isinstance", "issubclass", "startswith")):
            operands = node.args
        parts = [part for operand in operands for part in ast.walk(operand)]
        words = {part.id for part in parts if isinstance(part, ast.Name)}
        words |= {str(part.value).rstrip("/") for part in parts if isinstance(part, ast.Constant)}
        if words & CONTROLLERS.keys():
            found.append(node.lineno)
    return found


@pytest.mark.parametrize("line", ["isinstance(x, Job | Pod)", "ref.startswith('DaemonSet/')", "x.kind in ('Job',)"])
def test_a_test_of_kind_is_noticed(line):
    assert kind_tests(line) == [1]


def test_only_objects_sources_and_controllers_test_a_workloads_kind():
    files = {path.relative_to(ROOT).as_posix(): path for path in ROOT.rglob("*.py")}
    outside = {name: path for name, path in files.items() if not name.startswith(MAY_KNOW_KINDS)}
    assert [f"{name}:{line}" for name, path in outside.items() for line in kind_tests(path.read_text())] == []


def test_no_files_import_each_other_in_a_circle():
    """Imports inside functions and for type checking count too. A circle raises CycleError, which names it."""
    graph = grimp.build_graph("podplan", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(graph.modules)
