"""Admission on a real API server: the policies of the unit tests, the defaults that they see, and Pod Security."""

import time
from contextlib import ExitStack

import pytest

from podplan.objects.fields.stored import as_stored
from podplan.objects.labels import RESTARTED_AT
from podplan.objects.pod_security import ENFORCE, safe_sysctls, se_linux_types
from podplan.objects.releases import Release
from podplan.objects.versions import Version
from testbed.api import ApiError, collection_path, object_path, parent_path
from testbed.processes import PATIENCE_SECONDS
from testbed.releases import NEWEST
from tests.builders import container, nodes, pod_spec, simulate, thing, workload
from tests.simulation.policy_cases import CASES, COMMANDS, LIMITS, VERSION, WEB

pytestmark = pytest.mark.real

RELEASE = Release(Version(1, 34, 3))
RICH = pod_spec(
    containers=[
        container(
            resources={"limits": {"cpu": 0.5, "memory": "1024Mi"}, "requests": {}},
            ports=[{"containerPort": 80}],
            env=[{"name": "A", "value": ""}, {"name": "B", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}],
            readinessProbe={"httpGet": {"port": 80}, "initialDelaySeconds": 0},
            securityContext={"privileged": False},
        ),
        {"name": "other", "image": "other", "args": []},
    ],
    volumes=[{"name": "a", "secret": {"secretName": "a"}}, {"name": "b", "hostPath": {"path": "/a"}}],
    hostNetwork=False,
    serviceAccountName="web",
)
JOB = {"template": {"spec": RICH | {"restartPolicy": "Never"}}}


def refusal(api, written):
    try:
        api.send("POST", f"{parent_path(written)}?dryRun=All", written)
    except ApiError as error:
        return str(error)
    return None


def create(api, item, stack):
    path = collection_path(VERSION, item["kind"]) if item["apiVersion"] == VERSION else parent_path(item)
    api.send("POST", path, item)
    stack.callback(api.send, "DELETE", f"{path}/{item['metadata']['name']}")


def enforce(api, rule, name, stack):
    """Put a policy in force for the objects of one name."""
    policy, binding = rule
    rules = [each | {"resourceNames": [name]} for each in policy["spec"]["matchConstraints"]["resourceRules"]]
    named = {"metadata": {"name": f"on-{name}"}}
    create(api, policy | named | {"spec": policy["spec"] | {"matchConstraints": {"resourceRules": rules}}}, stack)
    create(api, binding | named | {"spec": binding["spec"] | {"policyName": f"on-{name}"}}, stack)


def test_the_server_decides_the_same(plane_of):
    """All the policies are in force at once, each for the objects of its own name."""
    api, found = plane_of(NEWEST).api, []
    with ExitStack() as stack:
        create(api, LIMITS, stack)
        for number, (rule, _) in enumerate(CASES):
            enforce(api, rule, f"web{number}", stack)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while found != [True] * len(CASES) and time.monotonic() < deadline:
            time.sleep(1)
            answers = [refusal(api, subject(number, rule)) for number, (rule, _) in enumerate(CASES)]
            found = [agrees(answer, words) or answer for answer, (_, words) in zip(answers, CASES, strict=True)]
    assert found == [True] * len(CASES)


def test_the_server_decides_the_same_on_a_restart_or_a_scale(plane_of):
    api, found = plane_of(NEWEST).api, []
    # A paused Deployment makes no pods.
    paused = WEB | {"spec": WEB["spec"] | {"paused": True}}
    live = [paused | {"metadata": WEB["metadata"] | {"name": f"live{number}"}} for number in range(len(COMMANDS))]
    with ExitStack() as stack:
        for deployment, (rule, _, _) in zip(live, COMMANDS, strict=True):
            create(api, deployment, stack)
            enforce(api, rule, deployment["metadata"]["name"], stack)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while found != [True] * len(COMMANDS) and time.monotonic() < deadline:
            time.sleep(1)
            answers = [command_refusal(api, each, step) for each, (_, step, _) in zip(live, COMMANDS, strict=True)]
            found = [agrees(answer, words) or answer for answer, (*_, words) in zip(answers, COMMANDS, strict=True)]
    assert found == [True] * len(COMMANDS)


def command_refusal(api, deployment, step):
    """Send the patch that kubectl would."""
    path, change = "", {"template": {"metadata": {"annotations": {RESTARTED_AT: "2026-01-01T00:00:00Z"}}}}
    if "scale" in step:
        path, change = "/scale", {"replicas": step["scale"]["replicas"]}
    try:
        api.send("PATCH", f"{object_path(deployment)}{path}?dryRun=All", {"spec": change})
    except ApiError as error:
        return str(error)
    return None


def subject(number, rule):
    template, name = WEB["spec"]["template"], {"name": f"web{number}"}
    if rule[0]["spec"]["matchConstraints"]["resourceRules"][0]["resources"] == ["pods"]:
        return thing("Pod", "", metadata=template["metadata"] | name, spec=template["spec"])
    return WEB | {"metadata": WEB["metadata"] | name}


def agrees(answer, words):
    return answer is None if words is None else words in (answer or "").replace("\\u003c", "<")


@pytest.mark.parametrize(
    "written",
    [
        *(workload(kind, "web", None, RICH) for kind in ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet")),
        workload("Deployment", "web", 0, strategy={"type": "Recreate"}),
        workload("StatefulSet", "web", updateStrategy={"type": "RollingUpdate"}),
        thing("Job", "web", "batch/v1", spec=workload("Job", "web")["spec"] | {"manualSelector": True}),
        thing("CronJob", "web", "batch/v1", spec={"schedule": "@daily", "jobTemplate": {"spec": JOB}}),
        thing("Service", "web", spec={"type": "LoadBalancer", "ports": [{"port": 80}]}),
    ],
    ids=lambda written: written["kind"],
)
def test_a_policy_sees_the_servers_defaults(plane_of, written):
    theirs = plane_of(NEWEST).api.request("POST", f"{parent_path(written)}?dryRun=All", written)["spec"]
    for generated in ("clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"):
        theirs.pop(generated, None)
    for port in theirs.get("ports", ()):
        del port["nodePort"]
    assert as_stored(written, written["kind"])["spec"] == theirs


def test_pod_security_allows_the_same_sysctls_and_selinux_options(plane_of):
    api, namespace = plane_of(NEWEST).api, thing("Namespace", "default", labels={ENFORCE: "baseline"})
    contexts = [
        {"sysctls": [{"name": name, "value": "1"} for name in sorted(safe_sysctls(RELEASE))]},
        {"sysctls": [{"name": "net.core.somaxconn", "value": "1"}]},
        *({"seLinuxOptions": {"type": name, "level": "s0"}} for name in (*sorted(se_linux_types(RELEASE)), "spc_t")),
        {"seLinuxOptions": {"user": "root"}},
    ]
    api.patch(namespace, {"metadata": {"labels": {ENFORCE: "baseline"}}})
    try:
        pods = [thing("Pod", "one", spec=pod_spec(securityContext=each)) for each in contexts]
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not refusal(api, pods[-1]) and time.monotonic() < deadline:
            time.sleep(0.1)
        theirs = ["unsafe" if refusal(api, each) else "safe" for each in pods]
    finally:
        api.patch(namespace, {"metadata": {"labels": {ENFORCE: None}}})
    assert [simulate([*nodes(1), namespace], manifests=[each]).verdict for each in pods] == theirs
