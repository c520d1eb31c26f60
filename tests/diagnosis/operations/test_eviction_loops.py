import json

import pytest

import podplan
from podplan.objects.errors import InputError
from tests.builders import (
    HOSTNAME,
    PREFERRED,
    budget,
    container,
    node,
    nodes,
    pod_spec,
    running,
    simulate,
    spread,
    thing,
    times,
    workload,
    write,
)
from tests.diagnosis.operations.rehearsing import causes, finding, rehearse, verified

DUPLICATES, SPREAD = "RemoveDuplicates", "RemovePodsViolatingTopologySpreadConstraint"
LOW = {"thresholds": {"cpu": 20}, "targetThresholds": {"cpu": 50}}


def config_map(document):
    return thing("ConfigMap", "descheduler", data={"policy.yaml": json.dumps({"kind": "DeschedulerPolicy"} | document)})


def policy(name, args=None, evictor=None, **limits):
    configs = [{"name": name, "args": args or {}}, {"name": "DefaultEvictor", "args": evictor or {}}]
    profile = {"name": "default", "pluginConfig": configs, "plugins": {"balance": {"enabled": [name]}}}
    return config_map({"apiVersion": "descheduler/v1alpha2", "profiles": [profile]} | limits)


def old_policy(name, **params):
    strategies = {name: {"enabled": True, "params": params}, "PodLifeTime": {"enabled": False}}
    return config_map({"apiVersion": "descheduler/v1alpha1", "strategies": strategies})


def installed(*arguments):
    pods = pod_spec(containers=[container(image="descheduler:v0.33.0", args=["--policy-config-file=/p", *arguments])])
    return running("Deployment", "descheduler", ["n1"], pods)


def web(*on, **fields):
    return running("Deployment", "web", list(on), pod_spec(**fields))


def evictions(objects):
    return len(times(simulate(objects, runs=1), "Descheduling"))


@pytest.mark.parametrize("rules", [policy(DUPLICATES), old_policy(DUPLICATES)])
def test_duplicates_that_can_move_do_so_once(rules):
    result = simulate([*nodes(2), *web("n0", "n0", "n0", "n0"), rules])
    assert (result.verdict, times(result, "Descheduling")) == ("safe", [300, 300])
    assert result.outcomes[0].placement["Deployment/default/web"] == {"n0": 2, "n1": 2}


@pytest.mark.parametrize(
    ("pods", "rules", "count"),
    [
        ({"volumes": [{"name": "tmp", "emptyDir": {}}]}, policy(DUPLICATES), 0),
        (
            {"volumes": [{"name": "tmp", "emptyDir": {}}]},
            policy(DUPLICATES, evictor={"evictLocalStoragePods": True}),
            1,
        ),
        ({"priority": 2_000_000_000, "priorityClassName": "system-cluster-critical"}, policy(DUPLICATES), 0),
        ({"nodeSelector": {HOSTNAME: "n0"}}, policy(DUPLICATES), 0),
        ({}, policy(DUPLICATES, {"excludeOwnerKinds": ["ReplicaSet"]}), 0),
        ({}, policy(DUPLICATES, {"namespaces": {"include": ["other"]}}), 0),
        ({}, policy(DUPLICATES, evictor={"minReplicas": 3}), 0),
        ({}, policy(DUPLICATES, maxNoOfPodsToEvictPerNode=0), 0),
        ({}, old_policy(DUPLICATES, thresholdPriority=0), 0),
    ],
)
def test_evictor_rules(pods, rules, count):
    assert evictions([*nodes(2), *web("n0", "n0", **pods), rules]) == count


def test_budgets_and_dry_runs_stop_it():
    objects = [*nodes(2), *web("n0", "n0"), policy(DUPLICATES)]
    assert evictions([*objects, budget("web", minAvailable=2)]) == 0
    assert evictions([*objects, *installed("--dry-run")]) == 0


def test_interval_comes_from_its_command_line():
    objects = [*nodes(2), *web("n0", "n0"), policy(DUPLICATES), *installed("--descheduling-interval", "2m")]
    assert times(simulate(objects, runs=1), "Descheduling") == [120]


@pytest.mark.parametrize(("when", "count"), [("DoNotSchedule", 2), ("ScheduleAnyway", 0)])
def test_spread_moves_just_enough_for_hard_rules(when, count):
    pods = web("n0", "n0", "n0", "n0", "n1", "n2", topologySpreadConstraints=spread("web", when=when))
    assert evictions([*nodes(3, zones=3), *pods, policy(SPREAD)]) == count


def test_low_utilisation_stops_at_the_target():
    assert evictions([*nodes(2), *web("n0", "n0", "n0", cpu="1"), policy("LowNodeUtilization", LOW)]) == 1
    assert evictions([*nodes(2), *web("n0", "n0", cpu="1"), policy("LowNodeUtilization", LOW)]) == 0


def test_other_strategies_are_unknown():
    result = simulate([*nodes(2), *web("n0", "n1"), policy("PodLifeTime")])
    assert result.verdict == "unknown"
    assert "PodLifeTime is not modelled" in result.unknowns[0].summary


def test_malformed_policy_is_an_input_error():
    with pytest.raises(InputError, match=r"policy\.yaml"):
        simulate([*nodes(2), policy("LowNodeUtilization", {"thresholds": "high"})])


@pytest.mark.parametrize("rules", [policy(DUPLICATES), old_policy(DUPLICATES)])
def test_duplicate_with_nowhere_else_to_go_loops(rules):
    result = rehearse([node("n0"), node("n1", cpu="500m"), *web("n0", "n0", cpu="1"), rules])
    found = finding(result, "eviction-loop")
    assert found.severity == "warning"
    assert "evicts 1 pod from n0 in each cycle" in found.summary
    assert "not enough cpu on n1" in found.summary
    assert len(verified(found)) == 3


def test_preference_undoes_the_descheduler():
    wish = {"weight": 100, "preference": {"matchExpressions": [{"key": HOSTNAME, "operator": "In", "values": ["n0"]}]}}
    pods = web("n0", "n0", "n0", cpu="1", affinity={"nodeAffinity": {PREFERRED: [wish]}})
    result = simulate([*nodes(2), *pods, policy("LowNodeUtilization", LOW)])
    assert "n1 loses on NodeAffinity" in finding(result, "eviction-loop").summary


def test_high_utilisation_fights_the_default_scheduler():
    objects = [*nodes(2), *web("n0", cpu="200m"), *running("Deployment", "big", ["n1"], pod_spec("2"))]
    result = simulate([*objects, policy("HighNodeUtilization", {"thresholds": {"cpu": 20}})])
    assert "n1 loses on NodeResources" in finding(result, "eviction-loop").summary


@pytest.mark.parametrize(("delay", "loops"), [("2h", True), ("1s", False)])
def test_scale_down_removes_the_node_before_the_pod_can_use_it(tmp_path, delay, loops):
    group = {"name": "pool", "cpu": 4, "memory": "16Gi", "minSize": 1, "maxSize": 3, "desiredSize": 1}
    groups = tmp_path / "groups.json"
    groups.write_text(json.dumps({"apiVersion": "podplan/v1", "kind": "NodeGroups", "groups": [group]}))
    manifests = write(tmp_path / "web.json", [workload("Deployment", "web", 2, pod_spec("3"))])
    cluster = podplan.load(node_groups=groups, manifests=manifests, late=f"taint:warming=up:NoSchedule@{delay}")
    result = podplan.simulate(cluster, {"steps": []}, runs=1, search=0, fixes="suggest")
    assert ("eviction-loop" in causes(result)) == loops
    if loops:
        assert "minimum size of pool to 3" in finding(result, "eviction-loop").fixes[0].summary
