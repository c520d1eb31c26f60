import json
from pathlib import Path

import jsonschema
import pytest
import yaml

import podplan
from podplan.simulation.scenario import scenario_schema
from tests.builders import drain, nodes, pod, running, simulate, workload

FROZEN = Path(__file__).parents[1] / "data" / "frozen" / "scenario-v1.yaml"
HEAD = "apiVersion: podplan/v1\nkind: Scenario\n"


def run_file(path):
    return podplan.simulate(podplan.load(nodes="4x4cpu/16Gi"), path, runs=2, search=0, fixes="none")


def test_the_frozen_sample_runs_whole():
    jsonschema.validate(yaml.safe_load(FROZEN.read_text()), scenario_schema())
    result = run_file(FROZEN)
    events = {each.event: each.at for each in reversed(result.timeline)}
    assert events["Restarted"] == 120
    assert {"Labelled", "Tainted", "Uncordoned", "Drained", "NodeLost", "NodeReady", "NodeRemoved"} <= events.keys()
    assert result.timeline[-1].at > events["NodeReady"]
    assert (result.unknowns, result.outcomes[0].drained) == ([], True)


def test_files_are_found_beside_the_scenario(tmp_path):
    (tmp_path / "web.json").write_text(json.dumps(workload("Deployment", "web", 4)))
    (tmp_path / "s.yaml").write_text(HEAD + "steps:\n- apply: {files: [web.json]}\n")
    assert len(run_file(tmp_path / "s.yaml").outcomes[0].placement["Deployment/default/web"]) == 4


@pytest.mark.parametrize(
    ("expectation", "holds"),
    [
        ({"minReady": {"workload": "deploy/web", "count": 2}}, True),
        ({"minReady": {"workload": "deploy/web", "count": 3}}, False),
        ({"apart": {"workload": "deploy/web", "atMost": 2}}, True),
        ({"apart": {"workload": "deploy/web"}}, False),
        ({"maxPending": {"count": 1}}, True),
        ({"maxPending": {}}, False),
    ],
)
def test_expectations(expectation, holds):
    objects = [*nodes(3), *running("Deployment", "web", ["n0", "n1", "n2"]), pod("huge", cpu="64")]
    result = simulate(objects, drain("n0"), expect=[expectation])
    assert result.verdict == ("safe" if holds else "unsafe")
    assert ("expectation-failed" in [each.cause for each in result.findings]) != holds


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (HEAD + "steps:\n- cordon: {nodes: [a]}\n- drian: {}\n", r":5: steps\[1\]\.drian: is not a field"),
        (HEAD + "steps:\n- at: 1m\n", r":4: steps\[0\]: needs exactly one of"),
        (HEAD + "steps:\n- at: soon\n  cordon: {}\n", r":4: steps\[0\]\.at: 'soon' is not a duration"),
        (HEAD + "steps:\n- {at: 2m, cordon: {}}\n- {at: 1m, cordon: {}}\n", r":5: .*before an earlier step"),
        (HEAD + "steps:\n- scale: {workload: a/b, replicas: -1}\n", r":4: steps\[0\]\.scale\.replicas"),
        (HEAD + "steps:\n- taint: {nodes: [node-1], taint: oops}\n", r":4: .*not a taint"),
        (HEAD + "steps:\n- cordon: {nodes: [nod-1]}\n", "did you mean node-1"),
        ("apiVersion: podplan/v2\nkind: Scenario\n", r":1: apiVersion: a scenario starts with"),
    ],
)
def test_a_bad_scenario_gets_its_line(text, complaint, tmp_path):
    (tmp_path / "s.yaml").write_text(text)
    with pytest.raises(podplan.InputError, match=complaint):
        run_file(tmp_path / "s.yaml")
