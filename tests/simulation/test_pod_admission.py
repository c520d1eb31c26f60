"""What refuses a new pod, what quotas and budgets count, and what an operation leaves empty."""

import pytest

import podplan
from podplan.api.anonymizing import anonymize
from podplan.api.snapshotting import take_snapshot
from podplan.objects.pod_security import ENFORCE, ENFORCE_VERSION
from podplan.sources.snapshot.writer import as_json
from tests.builders import (
    BORN,
    NOW,
    budget,
    container,
    drain,
    load,
    node,
    nodes,
    owned_by,
    pod,
    pod_spec,
    running,
    simulate,
    thing,
    workload,
)

WEB = "Deployment/default/web"
RESTART = {"restart": {"workload": "deploy/web"}}
LOCKED = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
NON_ROOT = {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}


def told(result, cause):
    return " ".join(each.summary for each in result.findings if each.cause == cause)


def enforcing(level, **more):
    return thing("Namespace", "default", labels={ENFORCE: level} | more)


def hardened(own=LOCKED, **fields):
    return pod_spec(containers=[container(securityContext=own)], securityContext=NON_ROOT, **fields)


@pytest.mark.parametrize(
    ("namespace", "spec", "need"),
    [
        (enforcing("privileged"), pod_spec(hostPID=True), None),
        (enforcing("baseline"), pod_spec(), None),
        (enforcing("baseline"), pod_spec(hostPID=True), "no hostNetwork, hostPID or hostIPC"),
        (enforcing("baseline"), hardened({"capabilities": {"add": ["NET_ADMIN"]}}), "no capability beyond"),
        (enforcing("baseline"), hardened({"seLinuxOptions": {"type": "container_t", "level": "s0"}}), None),
        (enforcing("baseline"), hardened({"seLinuxOptions": {"type": "spc_t"}}), "no SELinux user"),
        (enforcing("baseline"), pod_spec(securityContext={"sysctls": [{"name": "net.ipv4.tcp_rmem"}]}), None),
        (
            enforcing("baseline"),
            pod_spec(securityContext={"sysctls": [{"name": "net.core.somaxconn"}]}),
            "safe sysctls",
        ),
        (enforcing("restricted"), hardened(), None),
        (enforcing("restricted"), hardened(LOCKED | {"runAsNonRoot": False}), "runAsNonRoot: true"),
        (enforcing("restricted"), hardened(volumes=[{"name": "share", "nfs": {"server": "a"}}]), "no nfs"),
        (enforcing("restricted"), hardened({"allowPrivilegeEscalation": False}), "capabilities.drop"),
        (enforcing("restricted", **{ENFORCE_VERSION: "v1.21"}), hardened({"allowPrivilegeEscalation": False}), None),
    ],
)
def test_pod_security_judges_a_replacement_also_in_a_snapshot(namespace, spec, need, tmp_path):
    cluster = load([*nodes(3), namespace, *running("Deployment", "web", ["n0", "n1"], spec)])
    snapshot, names = anonymize(take_snapshot(cluster))
    (tmp_path / "snapshot.json").write_bytes(as_json(snapshot))
    for each, name in ((cluster, "n0"), (podplan.load(tmp_path / "snapshot.json"), names.name("n0"))):
        result = podplan.simulate(each, [drain(name)], runs=2, search=0, fixes="none")
        assert result.verdict == ("unsafe" if need else "safe")
        assert (need or "") in told(result, "admission-refuses-pods")


def test_a_security_context_that_was_injected_is_injected_again():
    objects = running("Deployment", "web", ["n0", "n1"])
    for each in objects[2:]:
        each["spec"] |= hardened()
    assert simulate([*nodes(3), enforcing("restricted"), *objects], drain("n0")).verdict == "safe"


@pytest.mark.parametrize(
    ("listed", "applied", "verdict"),
    [([], [], "safe"), (["default"], [], "unsafe"), (["default", "web"], [], "safe"), (["default"], ["web"], "safe")],
)
def test_an_account_is_missing_only_where_its_namespaces_accounts_are_listed(listed, applied, verdict):
    web = workload("Deployment", "web", 1, pod_spec(serviceAccountName="web"))
    found, written = ([thing("ServiceAccount", name) for name in names] for names in (listed, applied))
    result = simulate([*nodes(1), *found], manifests=[web, *written])
    assert result.verdict == verdict
    assert any("ServiceAccounts" in each.summary for each in result.assumptions) == (not listed)


@pytest.mark.parametrize(("length", "verdict"), [(52, "safe"), (54, "unsafe")])
def test_a_stateful_sets_name_must_leave_room_for_its_revision(length, verdict):
    assert simulate(nodes(1), manifests=[workload("StatefulSet", "a" * length, 1)]).verdict == verdict


def policy(since, action="Deny"):
    rules = {"resourceRules": [{"operations": ["CREATE"], "apiGroups": [""], "resources": ["pods"]}]}
    common = {"api_version": "admissionregistration.k8s.io/v1", "metadata": {"creationTimestamp": since}}
    return [
        thing("ValidatingAdmissionPolicy", "rule", spec={"matchConstraints": rules}, **common),
        thing(
            "ValidatingAdmissionPolicyBinding",
            "rule",
            spec={"policyName": "rule", "validationActions": [action]},
            **common,
        ),
    ]


@pytest.mark.parametrize(
    ("rule", "step", "unknowns"),
    [
        (policy(BORN), RESTART, []),
        (policy(NOW), RESTART, ["admission-policy"]),
        (policy(NOW, "Warn"), RESTART, []),
        (
            policy(BORN),
            {"apply": {"objects": [workload("Deployment", "web", 2, pod_spec("200m"))]}},
            ["admission-policy"],
        ),
    ],
)
def test_a_policy_is_trusted_with_a_copy_of_a_pod_that_it_has_admitted(rule, step, unknowns):
    result = simulate([*nodes(2), *rule, *running("Deployment", "web", ["n0", "n1"])], step)
    assert [each.id for each in result.unknowns] == unknowns


def finished(on):
    return pod(
        "migrate", on, {"app": "web"}, metadata=owned_by("Job", "migrate", "batch/v1"), status={"phase": "Succeeded"}
    )


@pytest.mark.parametrize(
    "rule", [budget("web", maxUnavailable=1), thing("ResourceQuota", "q", spec={"hard": {"count/pods": 2}})]
)
@pytest.mark.parametrize(("on", "verdict"), [("n2", "unsafe"), ("n0", "safe")])
def test_a_finished_pod_counts_until_a_drain_deletes_it(rule, on, verdict):
    objects = [*nodes(3), rule, finished(on), *running("Deployment", "web", ["n0", "n1"])]
    assert simulate(objects, drain("n0")).verdict == verdict


def test_check_does_not_take_the_node_of_a_finished_pod_for_all_others():
    objects = [*nodes(2), budget("web", maxUnavailable=1), finished("n0"), *running("Deployment", "web", ["n0", "n1"])]
    assert podplan.check(load(objects), fixes="none").verdict == "unsafe"


@pytest.mark.parametrize(("key", "placed"), [("pods", 2), ("count/pods", 1)])
def test_a_pod_on_a_lost_node_stops_counting_once_it_is_overdue(key, placed):
    quota = thing("ResourceQuota", "q", spec={"hard": {key: 2}})
    result = simulate([*nodes(2), quota, *running("Deployment", "web", ["n0", "n1"])], {"fail": {"nodes": ["n0"]}})
    assert result.outcomes[0].placement[WEB]["n1"] == placed


def service(**selector):
    return thing("Service", "web", spec={"selector": selector})


@pytest.mark.parametrize(
    ("step", "verdict"),
    [
        ({"apply": {"objects": [service(app="www")]}}, "unsafe"),
        ({"scale": {"workload": "deploy/web", "replicas": 0}}, "safe"),
        (RESTART, "safe"),
    ],
)
def test_a_service_that_ends_without_endpoints_unasked(step, verdict):
    result = simulate([*nodes(2), service(app="web"), *running("Deployment", "web", ["n0", "n1"])], step)
    assert (result.verdict, "no longer match" in told(result, "service-loses-endpoints")) == (
        verdict,
        verdict == "unsafe",
    )


@pytest.mark.parametrize(("most", "verdict"), [("100%", "risky"), (1, "safe")])
def test_a_daemon_set_that_restarts_all_at_once(most, verdict):
    daemons = running("DaemonSet", "agent", ["n0", "n1"], updateStrategy={"rollingUpdate": {"maxUnavailable": most}})
    assert simulate([*nodes(2), *daemons], {"restart": {"workload": "ds/agent"}}).verdict == verdict


def test_a_replacement_that_tolerates_the_cordon_returns():
    web = running("Deployment", "web", ["n0", "n1"], pod_spec("3", tolerations=[{"operator": "Exists"}]))
    result = simulate([*nodes(2), *web], drain("n0"))
    assert (result.verdict, [each.cause for each in result.findings]) == ("risky", ["pod-returns-to-drained-node"])


@pytest.mark.parametrize(
    ("systems", "replicas", "verdict"),
    [
        (["linux"], 2, "unsafe"),
        (["linux", "windows"], 1, "risky"),
        # The empty Linux node is the best for the second pod, at every try.
        (["linux", "windows"], 2, "unsafe"),
        (["windows"], 2, "safe"),
    ],
)
def test_the_kubelet_refuses_a_pod_for_another_system(systems, replicas, verdict):
    machines = [node(name, labels={"kubernetes.io/os": name}) for name in systems]
    result = simulate(machines, manifests=[workload("Deployment", "web", replicas, pod_spec(os={"name": "windows"}))])
    assert (result.verdict, bool(told(result, "kubelet-refuses-pod"))) == (verdict, verdict != "safe")


@pytest.mark.parametrize(("effect", "pending"), [("NoExecute", {WEB: 1}), ("NoSchedule", {})])
def test_a_pod_that_names_its_node_must_tolerate_no_execute(effect, pending):
    web = workload("Deployment", "web", 1, pod_spec(nodeName="n0"))
    assert simulate(nodes(1, taints=[{"key": "a", "effect": effect}]), manifests=[web]).outcomes[0].pending == pending


def test_node_groups_alone_choose_the_release(tmp_path):
    pool = '{"name": "pool", "vmSize": "Standard_D4s_v3", "count": 1, "orchestratorVersion": "1.29.4"}'
    (tmp_path / "groups.json").write_text(f"[{pool}]")
    assert "1.29.4" in repr(podplan.load(node_groups=tmp_path / "groups.json"))
