"""Flags at the value where they change a decision."""

import json

import pytest

from tests.builders import node, pod, pod_spec, running, simulate, times, workload

MIRROR = {"annotations": {"kubernetes.io/config.mirror": "x"}}
DOWN = {"conditions": [{"type": "Ready", "status": "False", "lastTransitionTime": "2025-01-01T00:00:00Z"}]}
SCAN_INTERVAL = 10
PINNED = pod("anchor", "n0", cpu="2500m")


@pytest.fixture
def run(tmp_path):
    """n0 is too full to go, and has room for the pods of `others`."""

    def rehearse(flags, others, *steps, **options):
        objects = [node("n0"), PINNED, *others]
        names = [each["metadata"]["name"] for each in objects if each["kind"] == "Node"]
        group = {"name": "work", "cpu": 4, "memory": "16Gi", "minSize": 0, "maxSize": 9, "nodes": names}
        path = tmp_path / "groups.json"
        path.write_text(json.dumps({"apiVersion": "podplan/v1", "kind": "NodeGroups", "groups": [group]}))
        return simulate(objects, *steps, runs=1, duration="1h", node_groups=path, autoscaler_args=flags, **options)

    return rehearse


def kept_for(result):
    return result.outcomes[0].unremovable.get("n1", [])


@pytest.mark.parametrize(("least", "reasons"), [(1, []), (2, []), (3, ["too-few-replicas"])])
def test_a_replica_set_of_exactly_the_minimum_count_may_be_moved(least, reasons, run):
    result = run(f"--min-replica-count={least}", [node("n1"), *running("Deployment", "web", ["n0", "n1"])])
    assert (kept_for(result), result.outcomes[0].removed_nodes) == (reasons, [] if reasons else ["n1"])


def test_the_minimum_count_does_not_apply_to_a_stateful_set(run):
    result = run("--min-replica-count=3", [node("n1"), *running("StatefulSet", "db", ["n0", "n1"])])
    assert result.outcomes[0].removed_nodes == ["n1"]


@pytest.mark.parametrize(("ignore", "reasons"), [("false", ["above-threshold"]), ("true", [])])
def test_mirror_pods_count_towards_utilisation_unless_ignored(ignore, reasons, run):
    others = [node("n1"), pod("static", "n1", cpu="3", metadata=MIRROR)]
    assert kept_for(run(f"--ignore-mirror-pods-utilization={ignore}", others)) == reasons


@pytest.mark.parametrize(("enabled", "reasons"), [("true", []), ("false", ["opted-out"])])
def test_an_unready_node_goes_unless_that_is_switched_off(enabled, reasons, run):
    result = run(f"--scale-down-unready-enabled={enabled}", [node("n1", status=DOWN)])
    assert (kept_for(result), result.outcomes[0].removed_nodes) == (reasons, [] if reasons else ["n1"])


@pytest.mark.parametrize(("most", "waves"), [(3, 1), (2, 2), (1, 3)])
def test_empty_nodes_go_in_waves_of_the_allowed_size(most, waves, run):
    started = times(run(f"--max-scale-down-parallelism={most}", [node("n1"), node("n2"), node("n3")]), "ScaleDown")
    assert (len(started), len(set(started))) == (3, waves)


@pytest.mark.parametrize(("longest", "seconds"), [(600, 300), (60, 60)])
def test_a_long_grace_period_is_cut_short(longest, seconds, run):
    slow = running("Deployment", "web", ["n0", "n1"], pod_spec(terminationGracePeriodSeconds=300))
    result = run(f"--max-graceful-termination-sec={longest}", [node("n1"), *slow], pod_shutdown="1h")
    assert seconds <= times(result, "NodeRemoved")[0] - times(result, "Evicted")[0] <= seconds + SCAN_INTERVAL


@pytest.mark.parametrize(("flag", "seconds"), [("", 900), ("--max-node-provision-time=5m", 300)])
def test_a_scale_up_times_out_after_the_provision_time(flag, seconds, run):
    apply = {"apply": {"objects": [workload("Deployment", "web", 1, pod_spec("3"))]}}
    result = run(flag, [], {"stock-out": {"group": "work"}}, apply | {"at": "1s"})
    waited = times(result, "ScaleUpTimedOut")[0] - times(result, "ScaleUp")[0]
    assert seconds <= waited <= seconds + SCAN_INTERVAL
