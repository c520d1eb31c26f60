"""kubectl apply merges three ways, and the API server refuses some of it."""

import json
from copy import deepcopy

import pytest

import podplan
from podplan.api.anonymizing import anonymize
from podplan.api.snapshotting import take_snapshot
from podplan.objects.last_applied import LAST_APPLIED
from podplan.objects.strategic_merge import three_way
from podplan.sources.snapshot.writer import as_json
from tests.builders import budget, container, load, nodes, pod, pod_spec, running, simulate, thing, times, workload

WEB = "Deployment/default/web"
HELM = {"meta.helm.sh/release-name": "web"}
SECRET = [{"name": "TOKEN", "value": "hunter2"}]


def stored(objects, last=None, annotations=None, **metadata):
    """As a server holds them. The first was last applied as `last`."""
    marks = (annotations or {}) | ({LAST_APPLIED: json.dumps(last)} if last else {})
    objects[0]["metadata"] |= {"uid": "u1", "annotations": marks} | metadata
    return [*nodes(3), *objects]


def web(replicas=None, **fields):
    return workload("Deployment", "web", replicas, pod_spec(containers=[container(**fields)]))


def live_web(**fields):
    return running("Deployment", "web", ["n0", "n1", "n2"], pod_spec(containers=[container(**fields)]))


def refusal(objects, *manifests, **options):
    result = simulate(objects, manifests=list(manifests), **options)
    found = [each.summary for each in result.findings if each.cause == "api-server-refuses"]
    assert not found or result.verdict == "unsafe"
    return " ".join(found)


def test_the_merge_sets_removes_and_keeps():
    previous = {"env": [{"name": "A", "value": "1"}, {"name": "B", "value": "1"}], "args": ["-a"], "tty": True}
    live = {"env": [{"name": "C", "value": "1"}, *previous["env"]], "args": ["-a", "-b"], "tty": True, "stdin": True}
    written = {"env": [{"name": "A", "value": "2"}], "args": ["-c"]}
    expected = {"env": [{"name": "C", "value": "1"}, {"name": "A", "value": "2"}], "args": ["-c"], "stdin": True}
    assert three_way(previous, written, live) == expected


def test_a_strategy_keeps_only_the_keys_that_the_manifest_gives_it():
    live = {"strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "25%"}}}
    assert three_way({}, {"strategy": {"type": "Recreate"}}, live) == {"strategy": {"type": "Recreate"}}


@pytest.mark.parametrize(("last", "deleted"), [(web(3), 2), (web(), 0)])
def test_replicas_fall_to_one_only_if_the_last_manifest_had_them(last, deleted):
    assert len(times(simulate(stored(live_web(), last), manifests=[web()]), "Deleted")) == deleted


def owning(fields):
    main = {"f:containers": {'k:{"name":"main"}': {".": {}, "f:image": {}} | fields}}
    return [{"manager": "argocd", "operation": "Apply", "fieldsV1": {"f:spec": {"f:template": {"f:spec": main}}}}]


def patched(fields):
    main = {"f:containers": {'k:{"name":"main"}': fields}}
    return [
        {"manager": "kubectl-patch", "operation": "Update", "fieldsV1": {"f:spec": {"f:template": {"f:spec": main}}}}
    ]


@pytest.mark.parametrize(
    ("marks", "rolls", "assumed"),
    [
        ({"last": web(3, env=SECRET)}, True, None),
        ({"last": web(3)}, False, None),
        ({"managedFields": owning({"f:env": {}})}, True, None),
        ({"managedFields": owning({})}, False, None),
        ({"managedFields": owning({"f:env": {}}) + patched({"f:env": {}})}, False, None),
        ({"managedFields": owning({"f:env": {}}) + patched({"f:args": {}})}, True, None),
        ({"annotations": HELM}, True, "managed by Helm"),
        ({}, False, "no record of its last manifest"),
    ],
)
def test_the_objects_marks_say_whether_a_field_that_is_left_out_goes(marks, rolls, assumed):
    result = simulate(stored(live_web(env=SECRET), **marks), manifests=[web(3)])
    said = [each.summary for each in result.assumptions if WEB in each.summary]
    assert bool(times(result, "Created")) == rolls
    assert [assumed in each for each in said] == ([True] if assumed else [])


@pytest.mark.parametrize(("marks", "refused"), [({"managedFields": owning({})}, True), ({"last": web(3)}, False)])
def test_a_server_side_apply_cannot_clear_rolling_update_for_recreate(marks, refused):
    live, manifest = live_web(), web(3)
    live[0]["spec"]["strategy"] = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "25%"}}
    manifest["spec"]["strategy"] = {"type": "Recreate"}
    assert bool(times(simulate(stored(live, **marks), manifests=[manifest]), "ApplyRefused")) == refused


def test_dropping_a_field_that_holds_its_default_changes_nothing():
    fields = {"imagePullPolicy": "IfNotPresent", "terminationMessagePolicy": "File"}
    assert times(simulate(stored(live_web(**fields), web(3, **fields)), manifests=[web(3)]), "Created") == []


def test_a_second_apply_in_a_scenario_merges_with_the_first():
    steps = [{"apply": {"objects": [each]}} for each in (web(3), web())]
    assert sum(simulate(nodes(3), *steps).outcomes[0].placement[WEB].values()) == 1


def test_a_patched_field_that_clashes_with_the_manifest_is_refused():
    written = web(3, env=[{"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}}])
    assert "env[0].valueFrom cannot be set beside value" in refusal(stored(live_web(env=SECRET), web(3)), written)


def changed(obj, **spec):
    return deepcopy(obj) | {"spec": obj["spec"] | spec}


SET = workload("StatefulSet", "db", 0, serviceName="db")
JOB = workload("Job", "report", suspend=True)
CLASS = thing("PriorityClass", "high", "scheduling.k8s.io/v1", value=10)


@pytest.mark.parametrize(
    ("live", "written", "field"),
    [
        (SET, changed(SET, serviceName="other"), "spec.serviceName"),
        (SET, changed(SET, podManagementPolicy="OrderedReady"), None),
        (JOB, workload("Job", "report", pods=pod_spec(containers=[container(args=["-v"])])), "spec.template"),
        (JOB, workload("Job", "report", pods=pod_spec(nodeSelector={"a": "b"}), suspend=True), None),
        (CLASS, CLASS | {"value": 20}, "value"),
        (pod("solo", "n0"), pod("solo", cpu="200m"), "spec.containers"),
        (pod("solo", "n0"), pod("solo", containers=[container(image="app:2")]), None),
    ],
)
def test_an_immutable_field_is_refused(live, written, field):
    said = refusal(stored([deepcopy(live)], live), written)
    assert f"{field} cannot be changed" in said if field else not said


def within(namespace, obj):
    return obj | {"metadata": obj["metadata"] | {"namespace": namespace}}


SHOP, NEW = thing("Namespace", "shop"), thing("Namespace", "new")


@pytest.mark.parametrize(
    ("found", "manifests", "words"),
    [
        ([SHOP], [within("new", web(1))], "namespace new does not exist"),
        ([SHOP], [SHOP, within("new", web(1)), NEW], "comes later"),
        ([SHOP], [within("shop", web(1)), NEW, within("new", web(1))], ""),
        ([], [within("new", web(1))], ""),
        ([SHOP | {"status": {"phase": "Terminating"}}], [within("shop", web(1))], "is being deleted"),
    ],
)
def test_a_namespace_must_be_there_where_the_input_lists_them(found, manifests, words):
    said = refusal([*nodes(1), *found], *manifests)
    assert words in said if words else not said


@pytest.mark.parametrize(("version", "refused"), [("1.24", False), ("1.25", True)])
def test_a_removed_api_version_is_refused(version, refused):
    old = budget("web", maxUnavailable=1) | {"apiVersion": "policy/v1beta1"}
    assert bool(refusal(nodes(1), old, kube_version=version)) == refused


def test_a_removed_version_in_a_chart_is_an_unknown_that_says_how_to_render_it():
    old = budget("web", maxUnavailable=1) | {"apiVersion": "policy/v1beta1"}
    old["metadata"]["labels"] = {"heritage": "Helm"}
    result = simulate(nodes(1), manifests=[old], kube_version="1.25")
    assert result.verdict == "unknown"
    assert "--api-versions policy/v1/PodDisruptionBudget" in result.unknowns[0].remedy


@pytest.mark.parametrize(
    ("kind", "spec", "verdict"),
    [
        ("Prometheus", {}, "unknown"),
        ("Cache", {"server": {"resources": {"requests": {"memory": "500Gi"}}}}, "unknown"),
        ("KafkaTopic", {"replicas": 3}, "safe"),
    ],
)
def test_a_resource_from_which_an_operator_makes_pods_is_not_safe(kind, spec, verdict):
    assert simulate(nodes(1), manifests=[web(1), thing(kind, "main", "example.com/v1", spec=spec)]).verdict == verdict


@pytest.mark.parametrize(("version", "verdict"), [("1.21", "safe"), ("1.22", "unknown")])
def test_a_removed_version_of_a_kind_that_is_not_read_is_not_safe(version, verdict):
    manifests = [web(1), thing("Ingress", "web", "extensions/v1beta1")]
    assert simulate(nodes(1), manifests=manifests, kube_version=version).verdict == verdict


@pytest.mark.parametrize(("most", "verdict"), [(1, "unknown"), (2, "safe")])
def test_a_rollout_needs_room_for_one_more_replica_set(most, verdict):
    quota = thing("ResourceQuota", "rule", spec={"hard": {"count/replicasets.apps": most}})
    assert simulate([*nodes(3), quota, *live_web()], manifests=[web(3, env=SECRET)]).verdict == verdict


def claim(name, size):
    return thing(
        "PersistentVolumeClaim",
        name,
        spec={"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}},
    )


@pytest.mark.parametrize(
    ("rule", "manifests", "words"),
    [
        (
            {"hard": {"count/deployments.apps": 1}},
            [web(0), workload("Deployment", "api", 0)],
            "deployment/api: it would take count/deployments.apps to 2",
        ),
        (
            {"hard": {"requests.storage": "5Gi"}},
            [claim("a", "3Gi"), claim("b", "3Gi")],
            "pvc/b: it would take requests.storage to 6Gi",
        ),
        (
            {"limits": [{"type": "PersistentVolumeClaim", "max": {"storage": "2Gi"}}]},
            [claim("a", "2Gi"), claim("b", "3Gi")],
            "pvc/b: maximum storage",
        ),
    ],
)
def test_the_object_that_goes_over_a_limit_is_refused(rule, manifests, words):
    said = refusal(
        [*nodes(1), thing("ResourceQuota" if "hard" in rule else "LimitRange", "rule", spec=rule)], *manifests
    )
    assert words in said
    assert said.count("The API server refuses") == 1


@pytest.mark.parametrize(
    ("manifest", "field"),
    [
        (workload("Job", "report", pods=pod_spec(restartPolicy="Always")), "restartPolicy"),
        (workload("Deployment", "web", minReadySeconds=600), "minReadySeconds"),
        (web(volumeMounts=[{"name": "data", "mountPath": "/data"}]), r"volumeMounts\[0\].name"),
        (web(readinessProbe={"periodSeconds": 5}), "readinessProbe"),
    ],
)
def test_a_manifest_that_is_wrong_in_itself_is_an_input_error(manifest, field):
    with pytest.raises(podplan.InputError, match=rf"manifests.json:\d+: .*{field}: "):
        simulate(nodes(1), manifests=[manifest])


@pytest.mark.parametrize("anonymized", [False, True])
@pytest.mark.parametrize(
    ("objects", "manifest", "verdict", "deleted"),
    [
        (stored(live_web(env=SECRET), web(3, env=SECRET)), web(env=SECRET), "safe", 2),
        (stored(live_web(env=SECRET), web(3, env=SECRET)), web(3), "safe", 3),
        (stored([deepcopy(SET)], SET), changed(SET, serviceName="hunter2"), "unsafe", 0),
    ],
)
def test_a_snapshot_settles_the_merge(objects, manifest, verdict, deleted, anonymized, tmp_path):
    snapshot = take_snapshot(load(objects, [manifest]))
    data = as_json(anonymize(snapshot)[0] if anonymized else snapshot)
    (tmp_path / "snapshot.json").write_bytes(data)
    result = podplan.simulate(podplan.load(tmp_path / "snapshot.json"), fixes="none")
    assert (result.verdict, len(times(result, "Deleted")), b"hunter2" in data) == (verdict, deleted, False)


def test_a_snapshot_knows_that_replicas_were_applied(tmp_path):
    (tmp_path / "snapshot.json").write_bytes(as_json(take_snapshot(load(stored(live_web(), web(3))))))
    result = podplan.simulate(podplan.load(tmp_path / "snapshot.json"), [{"apply": {"objects": [web()]}}], fixes="none")
    assert sum(result.outcomes[0].placement[WEB].values()) == 1
