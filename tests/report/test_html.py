import json
import os
import subprocess
import sys
from collections import Counter

import pytest

from podplan.report.html.chart import chart_of_simulation
from podplan.report.html.playback import MOST_STEPS, cut_into_steps
from podplan.report.model import Event
from tests.builders import container, drain, explain, node, nodes, pod, pod_spec, running, simulate, workload, write
from tests.report.samples import NAMES, WEB, page_of, sample

REHEARSALS = ["drain", "rollout", "lost node", "deleted zone", "upgrade", "stuck", "preemption", "scale-up"]


@pytest.mark.parametrize("name", NAMES)
def test_every_result_has_a_page_with_its_caveats(name):
    result = sample(name)
    page = page_of(result)
    assert page.startswith("<!DOCTYPE html>")
    assert ('id="unknowns"' in page, 'id="assumptions"' in page) == (bool(result.unknowns), bool(result.assumptions))


@pytest.mark.parametrize("name", REHEARSALS)
def test_the_steps_lead_from_the_first_state_to_the_last(name):
    chart = chart_of_simulation(sample(name))
    counts = Counter({(place.index, entry, state): n for place in chart.places.all for entry, state, n in place.before})
    assert chart.steps
    for step in chart.steps:
        for index, entry, state, change in step.changes:
            counts[index, entry, state] += change
        assert min(counts.values(), default=0) >= 0
    assert +counts == {(place.index, entry, state): n for place in chart.places.all for entry, state, n in place.after}


def test_pods_that_come_and_go_keep_their_workloads_letter():
    restart = {"restart": {"workload": "deploy/web"}}
    chart = chart_of_simulation(simulate(WEB, restart, restart, runs=1))
    assert {chart.legend[change[1]] for step in chart.steps for change in step.changes} == {("A", "deployment/web")}


@pytest.mark.parametrize(("name", "status"), [("drain", "drained"), ("lost node", "lost"), ("deleted zone", "removed")])
def test_a_node_says_what_became_of_it(name, status):
    places = {place.node: place for place in chart_of_simulation(sample(name)).places.all}
    assert (places["n0"].status_before, places["n0"].status_after, places["n1"].status_after) == ("", status, "")


def test_untouched_nodes_share_a_card_that_counts_their_pods():
    cluster = [*nodes(40, zones=2), *running("Deployment", "web", ["n0"]), pod("a", "n1"), pod("b", "n3")]
    chart = chart_of_simulation(simulate(cluster, {"cordon": {"nodes": ["n0"]}}, runs=1))
    cards = {place.title: sum(heap[2] for heap in place.after) for place in chart.places.all}
    assert cards == {"Pending": 0, "n0": 1, "19 other nodes": 0, "20 nodes": 2}


def test_a_long_timeline_is_merged_and_loses_nothing():
    events = [Event(second // 3, "Scheduled", f"Pod/a/p{second}", f"n{second}", None) for second in range(3000)]
    steps = cut_into_steps(events)
    assert MOST_STEPS / 2 < len(steps) <= MOST_STEPS
    assert [event for step in steps for event in step] == events


def test_long_lists_say_what_they_leave_out():
    page = page_of(explain([*nodes(300), pod("new")]))
    assert "Nodes 161 to 210" in page
    assert "Not shown: 90 more" in page


def test_annotations_env_and_arguments_stay_out():
    planted = {"annotations": {"note": "PLANTED"}}
    spec = pod_spec(containers=[container(env=[{"name": "KEY", "value": "PLANTED"}], args=["PLANTED"])])
    cluster = [node("n0") | {"metadata": {"name": "n0"} | planted}, pod("old", "n0", metadata=planted, **spec)]
    manifests = [workload("Deployment", "web", 2, spec)]
    for result in (simulate(cluster, drain("n0", force=True), manifests=manifests), explain(cluster, "old")):
        page = page_of(result)
        assert "default/old" in page
        assert "PLANTED" not in page


def test_the_command_prints_the_same_bytes_in_every_process(tmp_path):
    words = ["drain", "n0", "--from", write(tmp_path / "c.json", WEB), "--complete", "--runs", "5", "-o", "html"]
    code = f"from podplan.cli.main import main; main({json.dumps(words)})"
    first, second = (
        subprocess.run(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": seed}, capture_output=True
        ).stdout
        for seed in "12"
    )
    assert first.endswith(b"</html>\n")
    assert first == second
