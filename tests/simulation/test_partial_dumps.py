"""Real dumps lack owners, and catch workloads in odd states."""

from tests.builders import container, drain, nodes, running, simulate, times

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
