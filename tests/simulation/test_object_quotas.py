"""Quotas on Secrets, ConfigMaps and Services, and what pods are assumed to find of the first two."""

import pytest

from tests.builders import container, nodes, pod_spec, simulate, thing, workload


def quota(key, hard, used=0):
    return thing("ResourceQuota", "q", spec={"hard": {key: hard}}, status={"used": {key: used}})


@pytest.mark.parametrize(("kind", "key"), [("Secret", "secrets"), ("ConfigMap", "count/configmaps")])
@pytest.mark.parametrize(
    ("used", "listed", "applied", "verdict"),
    [
        (1, "", "a", "safe"),
        (2, "", "a", "unknown"),
        (2, "ab", "a", "safe"),
        (2, "ab", "c", "unsafe"),
        (1, "", "abc", "unsafe"),
    ],
)
def test_only_a_new_object_counts(kind, key, used, listed, applied, verdict):
    found, written = ([thing(kind, name) for name in names] for names in (listed, applied))
    result = simulate([*nodes(1), quota(key, 2, used), *found], manifests=[*written, workload("Deployment", "web", 1)])
    assert result.verdict == verdict
    assert [each.cause for each in result.findings] == ["api-server-refuses"] * (verdict == "unsafe")


def service(name, kind, **spec):
    return thing(
        "Service", name, spec={"type": kind, "ports": [{"name": "a", "port": 1}, {"name": "b", "port": 2}]} | spec
    )


@pytest.mark.parametrize(
    ("key", "hard", "written", "verdict"),
    [
        ("services", 2, service("new", "ClusterIP"), "unsafe"),
        ("services.loadbalancers", 1, service("new", "NodePort"), "safe"),
        ("services.loadbalancers", 1, service("new", "LoadBalancer"), "unsafe"),
        ("services.loadbalancers", 1, service("inner", "LoadBalancer"), "unsafe"),
        ("services.loadbalancers", 0, service("outer", "LoadBalancer"), "safe"),
        ("services.nodeports", 3, service("new", "NodePort"), "unsafe"),
        ("services.nodeports", 3, service("new", "LoadBalancer", allocateLoadBalancerNodePorts=False), "safe"),
    ],
)
def test_what_a_service_costs(key, hard, written, verdict):
    objects = [*nodes(1), quota(key, hard), service("inner", "ClusterIP"), service("outer", "LoadBalancer")]
    assert simulate(objects, manifests=[written]).verdict == verdict


def test_one_line_names_what_the_pods_need_and_the_manifests_lack():
    def needing(name):
        return workload(
            "Deployment", name, 1, pod_spec(containers=[container(envFrom=[{"secretRef": {"name": name}}])])
        )

    result = simulate(nodes(1), manifests=[*map(needing, "abc"), thing("Secret", "b")])
    assert [each.summary for each in result.assumptions if "Secret" in each.summary] == [
        "What new pods need to start exists, or is made in time: Secret a and Secret c."
    ]


@pytest.mark.parametrize(("most", "verdict"), [(0, "unknown"), (1, "unknown"), (2, "safe")])
def test_each_new_deployment_needs_room_for_a_replica_set(most, verdict):
    manifests = [workload("Deployment", name, 1) for name in ("api", "web")]
    assert simulate([*nodes(1), quota("count/replicasets.apps", most)], manifests=manifests).verdict == verdict
