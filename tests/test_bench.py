"""The benchmark's inputs and its cut-off. No time is judged here."""

import sys

import pytest

import podplan
from bench.inputs import Inputs
from bench.layout import BLOCKED_NODE, HEALTHY_NODE
from bench.measure import Failed, measure
from bench.rows import EVERYDAY


def test_the_generated_cluster_is_what_the_rows_say(tmp_path):
    inputs = Inputs(tmp_path)
    cluster = podplan.load(EVERYDAY.dump(inputs), node_groups=EVERYDAY.groups(inputs), complete=True)
    healthy, blocked = (
        podplan.simulate(
            cluster, [{"drain": {"nodes": [node.name], "ignoreDaemonsets": True}}], runs=1, search=0, fixes="none"
        )
        for node in (HEALTHY_NODE, BLOCKED_NODE)
    )
    assert (healthy.verdict, blocked.verdict, blocked.findings[0].cause) == ("safe", "unsafe", "pdb-never-allows")
    assert "NotTriggerScaleUp" in {each.event for each in healthy.timeline}
    assert healthy.self_check.agreed and not healthy.self_check.disagreed


def test_a_command_that_runs_away_is_cut_off():
    with pytest.raises(Failed, match="cut off"):
        measure([sys.executable, "-c", "import time; time.sleep(600)"], patience=0.2)
