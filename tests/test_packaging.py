"""What an installation asks for."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tools.build_hook import dependencies_on

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())
CONFIG = PROJECT["tool"]["hatch"]["metadata"]["hooks"]["custom"]


@pytest.mark.parametrize(
    ("platform", "expected"),
    [("manylinux_2_28_x86_64", {"rapidyaml", "cel-expr-python"}), ("musllinux_1_2_x86_64", set())],
)
def test_musl_is_spared_the_packages_that_have_no_wheel_for_it(platform, expected):
    names = {Requirement(each).name for each in dependencies_on(["linux_x86_64", platform], CONFIG)}
    assert "numpy" in names
    assert names & {"rapidyaml", "cel-expr-python"} == expected
