import random
from collections import Counter
from pathlib import Path

import pytest

import podplan
from podplan.objects.policies import PodDisruptionBudget
from podplan.objects.quantity import amounts
from podplan.simulation.engine.chance import Sampler
from podplan.simulation.exploring.explorer import Effort, explore
from podplan.simulation.rehearsal import Rehearsal
from podplan.simulation.scenario import read_scenario
from podplan.sources.documents import Document
from podplan.sources.syntax.origins import ValueOrigin
from tests.builders import NOW, ZONE, load, write
from tests.random_clusters import random_operation

SEEDS = range(40)


def rehearsal_of(seed, *size):
    objects, step = random_operation(random.Random(seed), *size)
    start, written = load(objects)._start, {"apiVersion": "podplan/v1", "kind": "Scenario", "steps": [step]}
    return Rehearsal(
        start, read_scenario(Document(written, ValueOrigin(written)), Path(), "", start.facts.release).steps
    )


def check_placement(pod, node, state):
    """By plain counting, with none of the scheduler's code."""
    spec, app = pod.template.spec, pod.template.labels["app"]
    neighbours = state.pods_on(node.name)
    assert sum(each.template.demand.real["cpu"] for each in (pod, *neighbours)) <= amounts(node.allocatable)["cpu"]
    assert not node.spec.unschedulable
    assert spec.node_selector.items() <= node.metadata.labels.items()
    if spec.affinity and spec.affinity.pod_anti_affinity.required:
        assert all(each.template.labels["app"] != app for each in neighbours)
    if any(each.when_unsatisfiable == "DoNotSchedule" for each in spec.topology_spread_constraints):
        zones = Counter({each.metadata.labels[ZONE]: 0 for each in state.nodes.objects})
        siblings = [each for each in state.all_pods() if each.template.labels["app"] == app and not each.terminating]
        zones.update(state.nodes[each.node].zone for each in siblings if each.node in state.nodes.row_of)
        assert zones[node.zone] == min(zones.values())


def test_no_placement_overfills_a_node_or_breaks_a_hard_rule():
    checked = 0
    for seed in SEEDS:
        world = rehearsal_of(seed, 5, 3, 4).run(Sampler(seed, 0), watched=range(10_000))
        landings = [event for event in world.timeline if event.event == "Scheduled"]
        for (pod_id, state), landing in zip(world.binder.decisions.items(), landings, strict=True):
            check_placement(state.pods[pod_id], state.nodes[landing.node], state)
            checked += 1
    assert checked > 60


def test_no_eviction_breaks_a_budget():
    checked = 0
    for seed in range(120):
        rehearsal = rehearsal_of(seed, 5, 3, 4)
        world, start = rehearsal.run(Sampler(seed, 0)), rehearsal.start
        ready = {pod.ref for pod in start.state.all_pods()}
        for event in world.timeline:
            app = event.subject.rpartition("/")[2].partition("-")[0]
            budget = start.state.inventory.get(PodDisruptionBudget, app, "default")
            if event.event == "Evicted" and budget and event.subject in ready:
                replicas = sum(pod.name.startswith(f"{app}-") for pod in start.state.all_pods())
                assert sum(f"/{app}-" in ref for ref in ready) > (budget.spec.min_available or replicas - 1)
                checked += 1
            if event.event in ("Ready", "Evicted"):
                (ready.add if event.event == "Ready" else ready.discard)(event.subject)
    assert checked > 30


@pytest.mark.parametrize("seed", range(12))
def test_the_same_seed_gives_the_same_bytes_and_each_outcome_replays(seed, tmp_path):
    objects, step = random_operation(random.Random(seed), 4, 3, 4)
    path = write(tmp_path / "cluster.json", objects)

    def run(**options):
        cluster = podplan.load(path, complete=True, kube_version="1.34.3", now=NOW)
        return podplan.simulate(cluster, [step], group_by="placement", fixes="none", **options)

    result = run(runs=8, search=12, seed=seed)
    assert result.to_json() == run(runs=8, search=12, seed=seed).to_json()
    for outcome in result.outcomes:
        [again] = run(replay=outcome.replay).outcomes
        assert (again.placement, again.pending, again.min_ready) == (
            outcome.placement,
            outcome.pending,
            outcome.min_ready,
        )


@pytest.mark.parametrize("group_by", ["consequence", "placement"])
def test_an_exhaustive_search_contains_every_sampled_outcome(group_by):
    exhausted = with_several = 0
    for seed in range(60):
        rehearsal = rehearsal_of(seed, 4, 2, 2)
        searched = explore(rehearsal, Effort(runs=1, search=150, group_by=group_by))
        if searched.exhaustive:
            found = {group.outcome.key(group_by) for group in searched.groups}
            sampled = explore(rehearsal, Effort(runs=40, search=0, seed=7, group_by=group_by))
            assert {group.outcome.key(group_by) for group in sampled.groups} <= found
            exhausted, with_several = exhausted + 1, with_several + (len(found) > 1)
    assert exhausted > 15
    assert with_several


def test_any_number_of_processes_gives_the_same_bytes(monkeypatch):
    monkeypatch.setattr("podplan.simulation.exploring.explorer._WORTH_SHARING", 0)
    objects, _ = random_operation(random.Random(3), 6, 4, 5)
    step = {"upgrade": {"zone": "z0"}}
    results = [podplan.simulate(load(objects), [step], runs=12, search=0, jobs=jobs, fixes="none") for jobs in (1, 3)]
    assert results[0].to_json() == results[1].to_json()
