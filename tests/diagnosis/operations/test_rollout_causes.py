import pytest

from tests.builders import HOSTNAME, apart, container, drain, nodes, pod_spec, running, thing, times, workload
from tests.diagnosis.operations.rehearsing import causes, failed, finding, rehearse, restart, roots, unready, verified

IN_PLACE = "Set maxUnavailable to 1 and maxSurge to 0"
ONE_DOWN = {"rollingUpdate": {"maxUnavailable": 1, "maxSurge": 0}}
PORT = pod_spec(containers=[container(ports=[{"containerPort": 80, "hostPort": 80}])])
MOUNT = pod_spec(volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}])


def disk(mode="ReadWriteOnce", driver="disk.example.test"):
    spec = {"accessModes": [mode], "capacity": {"storage": "1Gi"}, "csi": {"driver": driver, "volumeHandle": "a"}}
    claim = {"accessModes": [mode], "volumeName": "disk", "resources": {"requests": {"storage": "1Gi"}}}
    bound = {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
    return [
        thing("PersistentVolume", "disk", spec=spec, status={"phase": "Bound"}),
        thing("PersistentVolumeClaim", "data", metadata=bound, spec=claim, status={"phase": "Bound"}),
    ]


def quota(**hard):
    return thing("ResourceQuota", "team", spec={"hard": {key.replace("_", "."): each for key, each in hard.items()}})


def webhook(resource="pods", policy="Fail"):
    hook = {
        "name": "guard.example.test",
        "failurePolicy": policy,
        "clientConfig": {"service": {"namespace": "default", "name": "guard"}},
        "rules": [{"operations": ["CREATE"], "apiGroups": [""], "resources": [resource]}],
    }
    configuration = thing("ValidatingWebhookConfiguration", "guard", "admissionregistration.k8s.io/v1", webhooks=[hook])
    return [configuration, thing("Service", "guard", spec={"selector": {"app": "guard"}})]


@pytest.mark.parametrize(
    ("pods", "words"),
    [(pod_spec(affinity=apart("web")), "anti-affinity"), (PORT, "host port 80"), (pod_spec("3"), "not enough cpu")],
)
def test_old_pods_keep_the_new_one_out(pods, words):
    result = rehearse([*nodes(2), *running("Deployment", "web", ["n0", "n1"], pods)], restart())
    assert causes(result) == {"rollout-cannot-surge"}
    assert words in result.findings[0].summary
    assert IN_PLACE in verified(result.findings[0])
    assert not causes(
        rehearse([*nodes(2), *running("Deployment", "web", ["n0", "n1"], pods, strategy=ONE_DOWN)], restart())
    )


@pytest.mark.parametrize(("version", "offered"), [("1.34.3", True), ("1.30.0", False)])
def test_match_label_keys_does_not_get_past_running_pods(version, offered):
    objects = [*nodes(2), *running("Deployment", "web", ["n0", "n1"], pod_spec(affinity=apart("web")))]
    found = finding(rehearse(objects, restart(), kube_version=version), "rollout-cannot-surge")
    assert any("matchLabelKeys" in each for each in failed(found)) == offered


def test_new_pod_that_fits_nowhere_is_not_a_deadlock():
    larger = [workload("Deployment", "web", 2, pod_spec("8"))]
    result = rehearse([*nodes(2), *running("Deployment", "web", ["n0", "n1"])], manifests=larger, fixes="none")
    assert causes(result) == {"requests-do-not-fit"}


def test_daemon_set_cannot_surge_onto_its_own_port():
    surging = {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}
    objects = [*nodes(2), *running("DaemonSet", "web", ["n0", "n1"], PORT, updateStrategy=surging)]
    result = rehearse(objects, restart("daemonset/web"))
    assert causes(result) == {"rollout-cannot-surge"}
    assert IN_PLACE in verified(result.findings[0])


def test_surge_pod_waits_for_the_old_pods_volume():
    result = rehearse([*nodes(2), *disk(), *running("Deployment", "web", ["n0"], MOUNT)], restart())
    assert causes(result) == {"rollout-cannot-surge"}
    assert "claim data attached to n0" in result.findings[0].summary
    assert "Use the Recreate strategy" in verified(result.findings[0])


@pytest.mark.parametrize("storage", [disk("ReadWriteMany"), disk(driver="nfs.example.test")])
def test_volume_that_is_not_attached_exclusively_holds_nothing_up(storage):
    assert not causes(rehearse([*nodes(2), *storage, *running("Deployment", "web", ["n0"], MOUNT)], restart()))


def test_replica_on_another_node_never_starts():
    objects = [*disk(), *running("Deployment", "web", ["n0"], MOUNT)]
    scale = {"scale": {"workload": "deployment/web", "replicas": 2}}
    assert causes(rehearse([*nodes(2), *objects], scale)) == {"volume-attached-elsewhere"}
    assert not causes(rehearse([*nodes(1), *objects], scale))


def test_pod_found_waiting_starts_once_the_holder_goes():
    objects = [
        *nodes(2),
        *disk(),
        *running("Deployment", "old", ["n0"], MOUNT),
        *running("Deployment", "web", ["n1"], MOUNT),
    ]
    unready(objects[-1])
    assert causes(rehearse(objects)) == {"volume-attached-elsewhere"}
    result = rehearse(objects, {"scale": {"workload": "deployment/old", "replicas": 0}})
    assert (causes(result), len(times(result, "Ready"))) == (set(), 1)


def test_a_dead_node_keeps_its_volume_until_the_pod_is_gone():
    service = thing("Service", "web", spec={"selector": {"app": "web"}, "ports": [{"port": 80}]})
    objects = [*nodes(3), *disk(), *running("Deployment", "web", ["n0"], MOUNT), service]
    result = rehearse(objects, {"fail": {"nodes": ["n0"]}})
    assert "service-loses-endpoints" not in causes(result)
    assert (result.verdict, times(result, "Ready")) == ("unsafe", [])
    assert {"pod-stuck-terminating", "volume-attached-elsewhere"} <= causes(result)
    assert times(rehearse(objects, {"fail": {"nodes": ["n0"], "deleted": True}}), "Ready")


def test_quota_has_no_room_for_the_surge_pod():
    objects = [*nodes(3), *running("Deployment", "web", ["n0", "n1"], pod_spec("1"))]
    result = rehearse([*objects, quota(requests_cpu="2500m", pods=2)], restart())
    assert causes(result) == {"quota-blocks-pods"}
    assert "500m short of requests.cpu" in result.findings[0].summary
    assert "1 short of pods" in result.findings[0].summary
    assert {IN_PLACE, "Raise requests.cpu of resourcequota/team to 3 and pods of resourcequota/team to 3"} <= set(
        verified(result.findings[0])
    )
    assert not causes(rehearse([*objects, quota(requests_cpu="3", pods=3)], restart()))


@pytest.mark.parametrize(
    ("hard", "fix"),
    [
        ({"requests_cpu": "2"}, "Lower requests.cpu to 660m"),
        ({"limits_cpu": "9", "limits_memory": "9Gi"}, "Set limits.cpu to 1 and limits.memory to 128Mi"),
    ],
)
def test_quota_refuses_a_new_workload(hard, fix):
    result = rehearse([*nodes(3), quota(**hard)], manifests=[workload("Deployment", "web", 3, pod_spec("1"))])
    assert fix in verified(finding(result, "quota-blocks-pods"))


def test_webhook_keeps_its_own_replacement_out():
    guard = running("Deployment", "guard", ["n0"])
    found = finding(rehearse([*nodes(3), *guard, *webhook()], drain("n0")), "webhook-in-the-path")
    assert "its own" in found.summary
    assert "Exempt the namespace default from guard.example.test" in verified(found)
    assert "webhook-in-the-path" not in causes(rehearse([*nodes(3), *guard, *webhook(policy="Ignore")], drain("n0")))


def test_replacement_that_a_webhook_refuses_holds_the_drain():
    selector = {"selector": {"matchLabels": {"app": "web"}}, "maxUnavailable": 1}
    web = [*running("Deployment", "web", ["n1", "n1"]), thing("PodDisruptionBudget", "web", "policy/v1", spec=selector)]
    result = rehearse(
        [*nodes(3), *running("Deployment", "guard", ["n0"]), *web, *webhook()], drain("n0", "n1"), fixes="none"
    )
    assert roots(result, "drain-replacement-pending") == ["webhook-in-the-path"]


def test_webhook_that_sees_evictions():
    objects = [*nodes(3), *running("Deployment", "web", ["n0", "n1"]), *webhook("pods/eviction", "Ignore")]
    result = rehearse(objects, drain("n0"))
    assert (result.verdict, causes(result)) == ("unknown", {"webhook-in-the-path"})
    assert not causes(rehearse(objects, restart()))


@pytest.mark.parametrize(("policy", "named"), [("PreemptLowerPriority", True), ("Never", False)])
def test_preemption(policy, named):
    urgent = thing("PriorityClass", "urgent", "scheduling.k8s.io/v1", value=1000, preemptionPolicy=policy)
    api = workload("Deployment", "api", 1, pod_spec("2", priorityClassName="urgent", nodeSelector={HOSTNAME: "n0"}))
    result = rehearse([*nodes(3), urgent, *running("Deployment", "web", ["n0", "n1"], pod_spec("3"))], manifests=[api])
    assert ("preemption-evicts-workload" in causes(result)) == named
    if named:
        assert "from n0. Replacements go to n2." in finding(result, "preemption-evicts-workload").summary
