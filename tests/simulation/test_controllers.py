import pytest

from tests.builders import (
    apart,
    container,
    drain,
    node,
    nodes,
    owned_by,
    pod,
    pod_spec,
    running,
    simulate,
    thing,
    times,
    workload,
)

WEB, DB, AGENT = "Deployment/default/web", "StatefulSet/default/db", "DaemonSet/default/agent"
FOUR = ["n0", "n1", "n2", "n3"]


def restart(target):
    return {"restart": {"workload": target}}


def subjects(result, event):
    return [each.subject.rpartition("/")[2] for each in result.timeline if each.event == event]


@pytest.mark.parametrize(
    ("strategy", "lowest"),
    [
        ({}, 3),
        ({"rollingUpdate": {"maxUnavailable": 0}}, 4),
        ({"rollingUpdate": {"maxSurge": 0, "maxUnavailable": "50%"}}, 2),
        ({"type": "Recreate"}, 0),
    ],
)
def test_a_rollout_keeps_to_its_budget(strategy, lowest):
    result = simulate([*nodes(4), *running("Deployment", "web", FOUR, strategy=strategy)], restart("deploy/web"))
    assert {each.min_ready[WEB] for each in result.outcomes} == {lowest}
    assert (result.verdict, len(times(result, "Ready"))) == ("safe", 4)


def test_recreate_waits_until_the_old_pods_are_gone():
    result = simulate(
        [*nodes(4), *running("Deployment", "web", FOUR, strategy={"type": "Recreate"})], restart("deploy/web")
    )
    assert min(times(result, "Created")) == max(times(result, "Gone"))


@pytest.mark.parametrize(
    ("kind", "spec"),
    [
        ("Deployment", {"strategy": {"type": "Recreate"}}),
        ("Deployment", {"strategy": {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": "100%"}}}),
        ("StatefulSet", {"podManagementPolicy": "Parallel"}),
        ("DaemonSet", {}),
    ],
)
def test_a_rollout_waits_out_min_ready_seconds_after_its_last_old_pod(kind, spec):
    live = running(kind, "web", ["n0"], minReadySeconds=60, **spec)
    result = simulate([*nodes(1), *live], restart(f"{kind.lower()}/web"))
    assert times(result, "Ready")
    assert [each.summary for each in result.findings if each.severity == "error"] == []


def test_min_ready_seconds_holds_the_old_pod():
    result = simulate([*nodes(1), *running("Deployment", "web", ["n0"], minReadySeconds=60)], restart("deploy/web"))
    assert times(result, "Deleted") == [times(result, "Ready")[0] + 60]


@pytest.mark.parametrize(
    ("change", "rolls"),
    [
        ({}, False),
        ({"resources": {"requests": {"cpu": "0.1"}}}, False),
        ({"image": "app:2"}, True),
        ({"env": [{"name": "A", "value": "1"}]}, True),
    ],
)
def test_apply_rolls_out_only_a_changed_template(change, rolls):
    manifest = workload("Deployment", "web", None, {"containers": [container(**change)]})
    result = simulate([*nodes(2), *running("Deployment", "web", ["n0", "n1"])], manifests=[manifest])
    assert len(times(result, "Created")) == (2 if rolls else 0)


def claims(size):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}
    return {"volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": spec}]}


@pytest.mark.parametrize(
    ("kind", "before", "after", "field"),
    [
        ("Job", {}, {"pods": {"containers": [container(image="other")]}}, "spec.template"),
        ("StatefulSet", {}, {"podManagementPolicy": "Parallel"}, "podManagementPolicy"),
        ("StatefulSet", claims("1Gi"), claims("2Gi"), "volumeClaimTemplates"),
    ],
)
def test_a_change_to_an_immutable_field_is_refused(kind, before, after, field):
    def refusals(spec):
        result = simulate(
            [*nodes(2), *running(kind, "web", ["n0"], **before)], manifests=[workload(kind, "web", **spec)]
        )
        return [each.summary for each in result.findings if each.cause == "api-server-refuses"]

    [summary] = refusals(after)
    assert field in summary
    assert refusals(before) == []


def test_a_selector_cannot_change():
    manifest = workload("Deployment", "web")
    manifest["spec"]["selector"]["matchLabels"] = manifest["spec"]["template"]["metadata"]["labels"] = {"app": "www"}
    result = simulate([*nodes(1), *running("Deployment", "web", ["n0"])], manifests=[manifest])
    assert result.verdict == "unsafe"
    assert "spec.selector cannot be changed" in result.findings[0].summary


def test_a_deployment_found_in_mid_rollout_carries_on():
    objects = running("Deployment", "web", ["n0", "n1"])
    objects[0]["metadata"]["annotations"] = {"deployment.kubernetes.io/revision": "2"}
    objects[1]["metadata"]["annotations"] = {"deployment.kubernetes.io/revision": "1"}
    assert sorted(subjects(simulate([*nodes(2), *objects]), "Deleted")) == ["web-0", "web-1"]


def test_scale_down_takes_the_cheap_pod_and_then_the_crowded_node():
    objects = running("Deployment", "web", ["n0", "n0", "n1", "n2"])
    objects[-1]["metadata"]["annotations"] = {"controller.kubernetes.io/pod-deletion-cost": "-5"}
    result = simulate([*nodes(3), *objects], {"scale": {"workload": "deploy/web", "replicas": 2}})
    assert [each.placement[WEB] for each in result.outcomes] == [{"n0": 1, "n1": 1}]


@pytest.mark.parametrize("step", [drain("n0"), restart("deploy/web")])
def test_a_replacement_keeps_an_injected_sidecar(step):
    objects = running("Deployment", "web", ["n0"], pod_spec("1"))
    objects[-1]["spec"]["containers"] = [container("1"), container("2", "mesh")]
    result = simulate([node("n0"), node("n1", cpu="2"), *objects], step)
    assert (result.verdict, result.outcomes[0].pending) == ("unsafe", {WEB: 1})


@pytest.mark.parametrize("status", [{}, {"containerStatuses": [{"name": "main", "restartCount": 3}]}])
def test_broken_pods_get_replacements_that_are_broken_too(status):
    objects = running("Deployment", "web", ["n0"])
    since = "2025-01-01T23:59:50Z" if status else "2025-01-01T00:00:00Z"
    objects[-1]["status"] |= status | {
        "conditions": [{"type": "Ready", "status": "False", "lastTransitionTime": since}]
    }
    result = simulate([*nodes(2), *objects], drain("n0"))
    assert (len(times(result, "Scheduled")), times(result, "Ready")) == (1, [])


@pytest.mark.parametrize(("policy", "moments"), [("OrderedReady", 3), ("Parallel", 1)])
def test_a_stateful_set_starts_in_order_unless_parallel(policy, moments):
    result = simulate(nodes(3), manifests=[workload("StatefulSet", "db", 3, podManagementPolicy=policy)])
    assert (subjects(result, "Created"), len(set(times(result, "Created")))) == (["db-0", "db-1", "db-2"], moments)


def test_a_stateful_set_updates_from_the_top_down_to_its_partition():
    objects = running("StatefulSet", "db", FOUR, updateStrategy={"rollingUpdate": {"partition": 1}})
    result = simulate([*nodes(4), *objects], restart("sts/db"))
    assert (subjects(result, "Deleted"), result.outcomes[0].min_ready[DB]) == (["db-3", "db-2", "db-1"], 3)


def test_a_provisioned_disk_ties_its_pod_to_the_zone():
    storage = thing(
        "StorageClass",
        "disk",
        "storage.k8s.io/v1",
        provisioner="ebs.csi.aws.com",
        volumeBindingMode="WaitForFirstConsumer",
    )
    claim = {
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": "disk",
        "resources": {"requests": {"storage": "1Gi"}},
    }
    db = workload(
        "StatefulSet",
        "db",
        2,
        pod_spec(affinity=None),
        volumeClaimTemplates=[{"metadata": {"name": "data"}, "spec": claim}],
    )
    result = simulate([*nodes(2, zones=2), storage], drain("n0"), manifests=[db])
    assert [(each.placement[DB], each.pending) for each in result.outcomes] == [({"n1": 1}, {DB: 1})]


@pytest.mark.parametrize(
    ("rolling", "lowest"), [({}, 3), ({"maxUnavailable": 2}, 2), ({"maxSurge": 1, "maxUnavailable": 0}, 4)]
)
def test_a_daemon_set_rolls_node_by_node(rolling, lowest):
    objects = running("DaemonSet", "agent", FOUR, updateStrategy={"rollingUpdate": rolling})
    result = simulate([*nodes(4), *objects], restart("ds/agent"))
    [outcome] = result.outcomes
    assert (outcome.min_ready[AGENT], outcome.placement[AGENT], len(times(result, "Ready"))) == (
        lowest,
        dict.fromkeys(FOUR, 1),
        4,
    )


def test_a_daemon_set_follows_nodes_and_their_labels():
    objects = [
        *nodes(2, labels={"logs": "on"}),
        *running("DaemonSet", "agent", ["n0", "n1"], pod_spec(nodeSelector={"logs": "on"})),
    ]
    steps = [{"add-nodes": {"spec": "1x2cpu/4Gi"}}, {"label": {"nodes": ["node-1"], "labels": {"logs": "on"}}}]
    result = simulate(objects, *steps, {"label": {"nodes": ["n0"], "labels": {"logs": None}}})
    assert result.outcomes[0].placement[AGENT] == {"n1": 1, "node-1": 1}


@pytest.mark.parametrize(("limit", "created", "verdict"), [(6, [10], "safe"), (0, [], "risky")])
def test_a_job_replaces_a_pod_until_its_backoff_limit(limit, created, verdict):
    job = running("Job", "batch", ["n0"], pod_spec(restartPolicy="Never"), backoffLimit=limit)
    result = simulate([*nodes(2), *job], drain("n0"))
    assert (times(result, "Created"), result.verdict) == (created, verdict)


@pytest.mark.parametrize(("limit", "stopped", "verdict"), [(6, [], "safe"), (0, ["n1"], "risky")])
def test_a_job_that_awaits_its_last_pods_replaces_none_and_can_still_fail(limit, stopped, verdict):
    job = running("Job", "batch", ["n0", "n1"], pod_spec(restartPolicy="Never"), backoffLimit=limit, parallelism=3)
    job[0]["status"] = {"succeeded": 1}
    result = simulate([*nodes(2), *job], drain("n0"))
    deleted = [each.node for each in result.timeline if each.event == "Deleted"]
    assert (times(result, "Created"), deleted, result.verdict) == ([], stopped, verdict)


@pytest.mark.parametrize(("room", "verdict"), [("4", "risky"), ("50m", "unknown")])
def test_a_custom_owner_is_an_unknown_only_when_its_pod_fits_nowhere(room, verdict):
    managed = pod("pg-1", "n0", metadata=owned_by("Cluster", "pg", "postgresql.cnpg.io/v1"))
    result = simulate([node("n0"), node("n1", cpu=room), managed], drain("n0"))
    assert result.verdict == verdict
    assert any("Cluster.postgresql.cnpg.io recreates" in each.summary for each in result.assumptions)


def test_a_terminating_pod_holds_its_room_and_its_anti_affinity():
    web = running("Deployment", "web", ["n0"], pod_spec(affinity=apart("web")))
    result = simulate([node("n0"), *web], {"delete": {"object": "pod/web-0"}})
    assert times(result, "Unschedulable") == [0]
    assert times(result, "Scheduled") == times(result, "Gone")


def test_preemption_waits_for_its_victim_whose_replacement_then_waits():
    gold = thing("PriorityClass", "gold", "scheduling.k8s.io/v1", value=100)
    objects = [node("n0"), gold, *running("Deployment", "web", ["n0"], pod_spec("3"))]
    result = simulate(objects, manifests=[workload("Deployment", "vip", 1, pod_spec("3", priorityClassName="gold"))])
    [outcome] = result.outcomes
    assert (outcome.placement, outcome.pending) == ({"Deployment/default/vip": {"n0": 1}}, {WEB: 1})
    assert subjects(result, "Preempted") == ["web-0"]


def test_a_quota_that_terminating_pods_use_up_only_delays():
    quota = thing("ResourceQuota", "small", spec={"hard": {"pods": "2"}})
    objects = [*nodes(3), quota, *running("Deployment", "web", ["n0", "n1"])]
    drained, grown = (
        simulate(objects, drain("n0")),
        simulate(objects, {"scale": {"workload": "deploy/web", "replicas": 3}}),
    )
    assert (drained.verdict, grown.verdict) == ("safe", "unsafe")
    assert times(drained, "Created")[0] >= times(drained, "Gone")[0]


def test_anti_affinity_is_named_for_a_pod_whose_owner_the_input_lacks():
    objects = [*nodes(2), *running("Deployment", "web", ["n0", "n1"], pod_spec(affinity=apart("web")))[2:]]
    result = simulate(objects, drain("n0"), complete=False)
    assert "anti-affinity-blocks" in [each.cause for each in result.findings]
