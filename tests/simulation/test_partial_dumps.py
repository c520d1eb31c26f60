"""Real dumps lack owners, and catch workloads in odd states."""

from tests.builders import budget, container, drain, node, nodes, running, simulate, times, workload

RESTART = {"restart": {"workload": "deploy/web"}}


def without_replica_sets():
    deployment, _, *pods = running("Deployment", "web", ["n0", "n1"])
    deployment["metadata"]["annotations"] = {"deployment.kubernetes.io/revision": "3"}
    return [deployment, *pods]


def test_a_deployment_whose_replica_sets_were_not_dumped_does_not_roll_out_by_itself():
    result = simulate([*nodes(3), *without_replica_sets()], drain("n2"), complete=False)
    assert times(result, "Created") == []


def test_its_new_pods_keep_their_sidecars():
    deployment, *pods = without_replica_sets()
    for each in pods:
        each["spec"]["containers"] = [container(), container("3", "proxy")]
    assert simulate([*nodes(2), deployment, *pods], RESTART, complete=False).verdict == "unsafe"


def test_a_budget_whose_owner_was_not_dumped_does_not_block_for_certain():
    _, *pods = running("StatefulSet", "db", ["n0", "n1"])
    result = simulate([*nodes(3), *pods, budget("db", maxUnavailable=1)], drain("n0"), complete=False)
    assert (result.verdict, result.outcomes[0].drained) == ("unknown", True)


def test_pods_that_land_on_a_node_that_is_down_count_as_missing():
    down = node("down", status={"conditions": [{"type": "Ready", "status": "False"}]})
    assert simulate([down], manifests=[workload("Deployment", "web", 2)]).verdict == "unsafe"
    assert simulate([down, *nodes(2), *running("Deployment", "web", ["down"])], drain("n0")).verdict == "safe"
