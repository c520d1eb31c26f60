"""HPAs, ScaledObjects and VPAs: their ranges, their pace, and the fixes that go through them."""

import json

import pytest

import podplan
from podplan.cli.main import main
from podplan.objects.errors import InputError
from tests.builders import (
    apart,
    budget,
    container,
    drain,
    load,
    nodes,
    owned_by,
    pod_spec,
    running,
    simulate,
    thing,
    workload,
    write,
)
from tests.checking.cases import causes, check, deployment, fates, hpa

WEB = "Deployment/default/web"
KEDA = "autoscaling.keda.sh/"


def scaled_object(least, most, annotations=None, **spec):
    spec |= {"scaleTargetRef": {"name": "web"}, "minReplicaCount": least, "maxReplicaCount": most}
    metadata = {"annotations": {KEDA + key: value for key, value in (annotations or {}).items()}}
    return thing("ScaledObject", "web", "keda.sh/v1alpha1", metadata=metadata, spec=spec)


def web(replicas, *others):
    return [*nodes(2), *deployment("web", [f"n{n % 2}" for n in range(replicas)]), *others]


def step(verb, replicas, **fields):
    return {verb: {"workload": "deploy/web", "replicas": replicas}, **fields}


def apply(*objects):
    return {"apply": {"objects": list(objects)}}


def scalings(objects, *steps):
    """When the scaler acts, and the count that it sets."""
    events = simulate(objects, *steps, runs=1).timeline
    return [(each.at, int(each.detail.split()[2][:-1])) for each in events if ", by " in (each.detail or "")]


@pytest.mark.parametrize(
    ("scaler", "asked", "expected"),
    [
        (hpa("web", 2, 4), 9, [(1, 4)]),
        (hpa("web", 2, 4), 1, [(1, 2)]),
        (hpa("web", 2, 4), 3, []),
        (hpa("web", 2, 4), 0, []),
        (scaled_object(2, 4), 9, [(1, 4)]),
        (scaled_object(2, 4), 0, [(1, 2)]),
        (scaled_object(0, 4), 0, []),
        (scaled_object(2, 4, idleReplicaCount=0), 0, []),
        (scaled_object(3, 4, {"paused-replicas": "2"}), 4, [(1, 2)]),
        (scaled_object(2, 4, {"paused": "true"}), 9, []),
        (scaled_object(2, 4, {"paused": "false"}), 9, [(1, 4)]),
    ],
)
def test_the_range_holds_after_a_scale_and_after_an_apply(scaler, asked, expected):
    assert scalings(web(2, scaler), step("scale", asked)) == expected
    assert scalings(web(2, scaler), apply(workload("Deployment", "web", asked))) == expected


@pytest.mark.parametrize("scaler", [hpa("web", 6, 9), scaled_object(6, 9)])
def test_a_new_deployment_without_replicas_goes_to_the_minimum(scaler):
    result = simulate(nodes(2), apply(workload("Deployment", "web"), scaler), runs=1)
    assert sum(result.outcomes[0].placement[WEB].values()) == 6
    assert any("takes deployment/web from 1 to 6, its minimum" in each.summary for each in result.assumptions)


def test_a_rollout_is_scaled_like_a_deployment():
    argo = {"apiVersion": "argoproj.io/v1alpha1"}
    scaler = hpa("web", 4, 9)
    scaler["spec"]["scaleTargetRef"] |= argo | {"kind": "Rollout"}
    result = simulate(nodes(2), apply(workload("Rollout", "web", strategy={"canary": {}}) | argo, scaler), runs=1)
    assert sum(result.outcomes[0].placement["Rollout.argoproj.io/default/web"].values()) == 4


def test_what_is_deleted_stays_so():
    assert scalings(web(2, scaled_object(2, 4)), {"delete": {"object": "deploy/web"}}) == []
    owned = hpa("web", 2, 4) | {"metadata": {"name": "h"} | owned_by("ScaledObject", "web", "keda.sh/v1alpha1")}
    assert scalings(web(2, scaled_object(2, 4), owned), {"delete": {"object": "so/web"}}, step("scale", 9)) == []


def rules(*policies, **fields):
    return {"policies": [{"type": t, "value": v, "periodSeconds": p} for t, v, p in policies]} | fields


@pytest.mark.parametrize(
    ("behavior", "start", "wanted", "expected"),
    [
        (None, 1, 30, [(0, 4), (15, 8), (30, 16), (45, 20)]),
        ({}, 1, 30, [(0, 5), (15, 10), (30, 20)]),
        (None, 8, 0, [(300, 1)]),
        ({"scaleUp": rules(("Pods", 2, 60), stabilizationWindowSeconds=30)}, 2, 5, [(30, 4), (90, 5)]),
        ({"scaleUp": rules(("Pods", 4, 60), ("Percent", 50, 60), selectPolicy="Min")}, 2, 5, [(0, 3), (60, 5)]),
        ({"scaleDown": rules(("Percent", 30, 60), stabilizationWindowSeconds=0)}, 8, 3, [(0, 5), (60, 3)]),
        ({"scaleDown": {"selectPolicy": "Disabled"}}, 8, 3, []),
    ],
)
def test_a_load_is_followed_at_the_pace_of_the_hpa(behavior, start, wanted, expected):
    assert scalings(web(start, hpa("web", 1, 20, behavior=behavior)), step("load", wanted)) == expected


def test_the_highest_recent_load_holds_the_replicas():
    steps = (step("load", 4), step("load", 3, at="1m"), step("load", 2, at="2m"))
    assert scalings(web(2, hpa("web", 1, 9)), *steps) == [(0, 4), (360, 3), (420, 2)]


def test_behavior_is_read_from_the_annotation_of_v1():
    up = {"StabilizationWindowSeconds": None, "Policies": [{"Type": "Pods", "Value": 1, "PeriodSeconds": 30}]}
    annotations = {"autoscaling.alpha.kubernetes.io/behavior": json.dumps({"ScaleUp": up, "ScaleDown": None})}
    old = hpa("web", 1, 9) | {"apiVersion": "autoscaling/v1", "metadata": {"name": "web", "annotations": annotations}}
    assert scalings(web(2, old), step("load", 4)) == [(0, 3), (30, 4)]


def test_keda_goes_to_zero_after_its_cooldown_and_back():
    steps = (step("load", 0), step("load", 3, at="10m"))
    assert scalings(web(2, scaled_object(0, 9, cooldownPeriod=60)), *steps) == [(60, 0), (600, 1), (615, 3)]
    assert scalings(web(2, scaled_object(0, 9, {"paused-scale-in": "true"})), step("load", 0)) == []


@pytest.mark.parametrize(
    ("objects", "problem"),
    [
        ([], "no HPA or ScaledObject scales Deployment/default/web"),
        ([hpa("web", 1, 3, behavior={"scaleUp": rules(("Pod", 1, 15))})], r"policies\[0\].type"),
        ([scaled_object(1, 3, {"paused-replicas": "few"})], "'few' is not a number of replicas"),
    ],
)
def test_bad_input_is_named(objects, problem):
    with pytest.raises(InputError, match=problem):
        simulate(web(2), *([apply(*objects)] if objects else []), step("load", 3))


def test_no_room_at_the_maximum_is_a_warning():
    objects = [*nodes(3), *deployment("web", ["n0", "n1"], pod_spec("1")), budget("web", maxUnavailable=1)]
    assert fates(check([*objects, hpa("web", 2, 12)]), "web")["scale-out"] == "ok"
    result = check([*objects, hpa("web", 2, 2_000_000_000)], runs=1)
    assert ("requests-do-not-fit", "web", "warning") in causes(result)
    assert (result.verdict, fates(result, "web")["scale-out"]) == ("risky", "short")


@pytest.mark.parametrize(("pods", "fate"), [(pod_spec("1"), "ok"), (pod_spec(affinity=apart("web")), "short")])
def test_on_described_nodes_only_a_rule_counts(pods, fate, tmp_path):
    chart = write(tmp_path / "chart.json", [workload("Deployment", "web", None, pods), hpa("web", 2, 20)])
    result = podplan.check(podplan.load(nodes="3x4cpu/8Gi", manifests=chart), runs=1, search=0, fixes="none")
    assert fates(result, "web")["scale-out"] == fate


@pytest.mark.parametrize(("most", "fate"), [(9, "ok"), (3, "short")])
def test_an_autoscaler_adds_the_nodes_up_to_its_own_limit(most, fate, tmp_path):
    group = {"name": "pool", "cpu": 4, "memory": "16Gi", "minSize": 2, "maxSize": most, "desiredSize": 2}
    groups = tmp_path / "groups.json"
    groups.write_text(json.dumps({"apiVersion": "podplan/v1", "kind": "NodeGroups", "groups": [group]}))
    chart = write(tmp_path / "chart.json", [workload("Deployment", "web", 2, pod_spec("1")), hpa("web", 2, 20)])
    result = podplan.check(podplan.load(node_groups=groups, manifests=chart), runs=1, search=0, fixes="none")
    assert fates(result, "web")["scale-out"] == fate


def test_karpenter_is_counted_on_at_the_maximum():
    hosts = nodes(3, labels={"karpenter.sh/nodepool": "main"})
    result = check([*hosts, *deployment("web", ["n0", "n1"], pod_spec("1")), hpa("web", 2, 20)], runs=1)
    assert (fates(result, "web")["scale-out"], list(result.unknowns)) == ("ok", [])


def verified_fixes(*scalers):
    cluster = load(web(1, budget("web", minAvailable=1), *scalers))
    result = podplan.simulate(cluster, {"steps": [drain("n0")]}, runs=3, search=0)
    fixes = (fix for finding in result.findings for fix in finding.fixes)
    return [each.summary for each in fixes if each.verified and "replicas" in each.summary]


def test_a_fix_edits_where_the_count_lives():
    owned = hpa("web", 1, 4) | {"metadata": {"name": "h"} | owned_by("ScaledObject", "web", "keda.sh/v1alpha1")}
    assert "the minimum of horizontalpodautoscaler/web" in verified_fixes(hpa("web", 1, 1))[0]
    assert "the minimum of scaledobject/web" in verified_fixes(scaled_object(1, 4), owned)[0]
    assert "once unpaused" in " ".join(verified_fixes(scaled_object(2, 4, {"paused-replicas": "1"})))
    assert verified_fixes(owned) == []


def vpa(mode="Recreate", *policies, kind="Deployment", cpu="3"):
    spec = {
        "targetRef": {"apiVersion": "apps/v1", "kind": kind, "name": "web"},
        "updatePolicy": {"updateMode": mode},
        "resourcePolicy": {"containerPolicies": list(policies)},
    }
    status = {"recommendation": {"containerRecommendations": [{"containerName": "main", "target": {"cpu": cpu}}]}}
    return thing("VerticalPodAutoscaler", "web", "autoscaling.k8s.io/v1", spec=spec, status=status)


LIMITED = pod_spec(containers=[container(resources={"requests": {"cpu": "500m"}, "limits": {"cpu": "1"}})])


@pytest.mark.parametrize(
    ("autoscaler", "pending"),
    [
        (vpa(), 1),
        (vpa("Initial"), 1),
        (vpa("Off"), 0),
        (vpa("Auto", {"containerName": "*", "mode": "Off"}), 0),
        (vpa("Auto", {"containerName": "*", "mode": "Off"}, {"containerName": "main"}), 1),
        (vpa("Auto", {"containerName": "*", "maxAllowed": {"cpu": "2"}}), 0),
        (vpa("Auto", {"containerName": "*", "controlledResources": ["memory"]}), 0),
        (vpa("Auto", {"containerName": "*", "controlledValues": "RequestsOnly"}), 0),
    ],
)
def test_a_replacement_asks_for_what_its_vpa_recommends(autoscaler, pending):
    result = simulate([*nodes(2, cpu="2"), *deployment("web", ["n0"], LIMITED), autoscaler], drain("n0"), runs=1)
    assert result.outcomes[0].pending.get(WEB, 0) == pending


@pytest.mark.parametrize(("quota", "refused"), [("3", False), ("2999m", True)])
def test_limits_keep_their_ratio_and_an_apply_keeps_the_recommendation(quota, refused):
    limit = thing("ResourceQuota", "q", spec={"hard": {"limits.cpu": quota}})
    autoscaler = vpa(kind="StatefulSet", cpu="1500m")
    objects = [*nodes(2), *running("StatefulSet", "web", ["n0"], LIMITED), autoscaler, limit]
    result = simulate(objects, apply(autoscaler | {"status": {}}), {"restart": {"workload": "sts/web"}}, runs=1)
    happened = [each.event for each in result.timeline]
    assert ("FailedCreate" in happened, happened.count("Deleted")) == (refused, 1)


def test_an_anonymized_snapshot_scales_alike(tmp_path, capsys):
    behavior = {"scaleUp": rules(("Pods", 1, 30), selectPolicy="Min")}
    scaler = scaled_object(
        1, 9, {"paused": "false"}, advanced={"horizontalPodAutoscalerConfig": {"behavior": behavior}}
    )
    policy = {"containerName": "*", "maxAllowed": {"cpu": "3"}, "controlledResources": ["cpu"]}
    source, copy = write(tmp_path / "c.json", web(2, scaler, vpa("Auto", policy, cpu="9"))), tmp_path / "s.yaml"
    main(["snapshot", "--from", source, "--complete", "--anonymize"])
    copy.write_text(text := capsys.readouterr().out)
    assert "web" not in text.replace("Webhook", "")
    scenario = {"steps": [{"load": {"workload": "deploy/deployment001", "replicas": 5}}]}
    result = podplan.simulate(podplan.load(copy), scenario, runs=1, search=0, fixes="none")
    assert [each.at for each in result.timeline if each.event == "Created"] == [0, 30, 60]
    assert list(result.outcomes[0].pending.values()) == [1]
