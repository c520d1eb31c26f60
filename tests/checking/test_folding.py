"""One node may stand for another, in `check` and in the search, only where nothing tells them apart."""

import pytest

from tests.builders import node, nodes, pod_spec, simulate, workload
from tests.checking.cases import check, deployment

TAINT = {"key": "dedicated", "value": "db", "effect": "NoSchedule"}


@pytest.mark.parametrize(
    ("first", "second", "folded"),
    [
        ({"taints": [TAINT]}, {"taints": [TAINT]}, 2),
        ({"taints": [TAINT]}, {}, 0),
        ({"taints": [TAINT]}, {"taints": [TAINT | {"value": "web"}]}, 0),
        ({"taints": [TAINT]}, {"taints": [TAINT | {"effect": "PreferNoSchedule"}]}, 0),
        ({"unschedulable": True}, {}, 0),
    ],
)
def test_check_folds_nodes_only_if_they_admit_the_same_pods(first, second, folded):
    assert check([node("n0", **first), node("n1", **second)]).trials.folded == folded


def test_check_finds_the_one_node_that_cannot_be_spared():
    """The pods of n1 have nowhere to go, while those of n0 go to n1."""
    result = check([node("n0", taints=[TAINT]), node("n1"), *deployment("web", ["n0", "n1"])])
    [stranded] = [each for each in result.findings if each.cause == "no-node-matches"]
    assert stranded.trials == ["drain:n1", "node-loss:n1"]


def test_the_search_tries_the_one_untainted_node():
    """The first pod ties on all 30 nodes. Only on the last does it take the room that the second needs."""
    objects = [*nodes(29, taints=[TAINT]), node("open")]
    first = workload("Deployment", "a", 1, pod_spec("3", tolerations=[{"operator": "Exists"}]))
    steps = [{"apply": {"objects": [each]}} for each in (first, workload("Deployment", "b", 1, pod_spec("3")))]
    sampled, searched = (simulate(objects, *steps, runs=1, search=n, group_by="consequence") for n in (0, 500))
    assert (sampled.verdict, searched.verdict, searched.exhaustive) == ("safe", "unsafe", True)
