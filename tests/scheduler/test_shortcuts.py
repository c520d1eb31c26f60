"""Each shortcut must equal the plain computation."""

import random

import numpy as np
import pytest
from msgspec import convert
from msgspec.structs import replace

from podplan.cluster.node_table import NodeTable
from podplan.cluster.state import ClusterState
from podplan.objects.affinity import Affinity
from podplan.objects.meta import ObjectMeta
from podplan.objects.node import Node, NodeSpec, Taint, with_taints
from podplan.scheduler.assessment import assess
from podplan.scheduler.cycle import Scheduler, num_feasible_nodes_to_find
from podplan.simulation.engine.chance import Sampler
from tests import builders as b
from tests.builders import load
from tests.random_clusters import random_nodes, random_pending_pods


def start_with(seed, node_count, pod_count):
    rng = random.Random(seed)
    return rng, load([*random_nodes(rng, node_count), *random_pending_pods(rng, pod_count)])._start


def rebuilt(state):
    """The same cluster, with nothing kept from before."""
    return ClusterState(state.catalog, state.store, NodeTable().with_nodes(state.nodes.objects), state.pods)


@pytest.mark.parametrize("seed", range(6))
def test_kept_scores_and_sampling_choose_as_a_plain_search_does(seed):
    _, start = start_with(seed, 260, 150)
    state, choices = start.state.fork(), Sampler(seed, 0)
    scheduler, position, placed = Scheduler(start.setup, state, choices), 17, 0
    scheduler._search_start = position
    order, sought = state.nodes.search_order.tolist(), num_feasible_nodes_to_find(260, 0)
    for pod in state.pods_on(""):
        plain, profile = rebuilt(state), start.setup.profile_for(pod.template)
        feasible = profile.feasible(pod.template, plain)
        walk = [step for step in range(260) if feasible[order[(position + step) % 260]]]
        rows = np.array([order[(position + step) % 260] for step in walk[:sought]], np.int64)
        position += walk[sought] if len(walk) > sought else 0
        row = scheduler.choose(pod)
        assert (row is None) == (not walk)
        if row is not None:
            totals = sum(profile.scores(pod.template, plain, rows).values())
            assert row in rows[totals == totals.max()]
            state.update_pod(replace(pod, node=state.nodes.objects[row].name))
            placed += 1
    assert placed > 50


@pytest.mark.parametrize("seed", range(15))
def test_a_state_changed_in_place_judges_as_a_fresh_one(seed):
    rng, start = start_with(seed, 8, 40)
    untouched = [assess(pod, start.setup, start.state).scores for pod in start.state.pods_on("")[:3]]
    state = start.state.fork()
    for step in range(30):
        pod, node = rng.choice(list(state.all_pods())), rng.choice(state.nodes.objects)
        renamed = replace(node, metadata=replace(node.metadata, name=f"extra{step}"))
        relabelled = replace(node, metadata=replace(node.metadata, labels=node.metadata.labels | {"pool": "a"}))
        change, argument = rng.choice(
            [
                *[(state.update_pod, replace(pod, node=node.name))] * 6,
                (state.update_pod, replace(pod, terminating=bool(pod.node))),
                (state.remove_pod, pod),
                (state.add_nodes, [renamed]),
                (state.update_nodes, [with_taints(node, [Taint("soft", "", "PreferNoSchedule")])]),
                (state.update_nodes, [relabelled]),
                (state.remove_nodes, [node.name] * (len(state.nodes) > 3)),
            ]
        )
        change(argument)
        for waiting in state.pods_on("")[-3:]:
            kept, fresh = assess(waiting, start.setup, state), assess(waiting, start.setup, rebuilt(state))
            assert (kept.scores, kept.rejections) == (fresh.scores, fresh.rejections)
    assert [assess(pod, start.setup, start.state).scores for pod in start.state.pods_on("")[:3]] == untouched


def test_a_new_anti_affinity_counts_in_the_middle_of_a_row_of_like_pods():
    nodes = [b.node(f"n{number:03}", zone=f"z{number % 2}") for number in range(120)]
    start = load([*nodes, *(b.pod(f"web-{number}", "", {"app": "web"}) for number in range(30))])._start
    state = start.state.fork()
    scheduler, waiting = Scheduler(start.setup, state, Sampler(0, 0)), state.pods_on("")
    assert {scheduler.choose(pod) % 2 for pod in waiting} == {0, 1}

    term = {"labelSelector": {"matchLabels": {"app": "web"}}, "topologyKey": "topology.kubernetes.io/zone"}
    affinity = convert({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}, Affinity)
    web = waiting[0].template
    loner = state.catalog.template(web.namespace, {}, replace(web.spec, affinity=affinity), web.owner)
    state.add_pod(replace(waiting[0], name="loner", template=loner, node="n000"))
    assert {scheduler.choose(pod) % 2 for pod in waiting} == {1}


def test_a_table_is_shared_only_by_equal_new_nodes():
    def new(*taints):
        return [Node(metadata=ObjectMeta(name="new"), spec=NodeSpec(taints=taints))]

    table, taint = NodeTable(), Taint("dedicated", "", "NoSchedule")
    assert table.with_nodes(new()) is table.with_nodes(new())
    assert table.with_nodes(new(taint))["new"].spec.taints == (taint,)
