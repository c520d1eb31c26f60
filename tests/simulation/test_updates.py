"""What `apply` and `scale` do to a workload that is there already."""

import pytest

from tests.builders import (
    REQUIRED,
    apart,
    container,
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


@pytest.mark.parametrize(
    ("field", "rolls"),
    [({"env": [{"name": "A", "value": "1"}]}, True), ({"args": ["-v"]}, True), ({"imagePullPolicy": "Always"}, False)],
)
def test_dropping_a_field_starts_a_rollout_unless_it_may_be_a_default(field, rolls):
    live = running("Deployment", "web", ["n0", "n1"], pod_spec(containers=[container(**field)]))
    result = simulate([*nodes(2), *live], manifests=[workload("Deployment", "web", 2)])
    assert bool(times(result, "Created")) == rolls


def test_applying_the_old_template_takes_a_stuck_rollout_back_to_its_old_pods():
    good, bad = pod_spec(affinity=apart("web")), pod_spec("64", affinity=apart("web"))
    _, old_set, *old_pods = running("Deployment", "web", ["n0", "n1"], good)
    hashed = {"app": "web", "pod-template-hash": "bad"}
    new_set = workload("ReplicaSet", "web-bad", 1, bad, selector={"matchLabels": hashed})
    new_set["spec"]["template"]["metadata"]["labels"] = hashed
    new_set["metadata"] |= owned_by("Deployment", "web")
    stuck = pod("web-bad-0", labels=hashed, cpu="64", metadata=owned_by("ReplicaSet", "web-bad"))
    objects = [*nodes(2), workload("Deployment", "web", 2, bad), old_set, new_set, *old_pods, stuck]
    result = simulate(objects, manifests=[workload("Deployment", "web", 2, good)])
    assert (result.verdict, times(result, "Created"), result.outcomes[0].pending) == ("safe", [], {})


def test_a_paused_deployment_scales_up_from_zero():
    objects = [*nodes(2), *running("Deployment", "web", [], pod_spec("64"), paused=True)]
    result = simulate(objects, {"scale": {"workload": "deploy/web", "replicas": 2}})
    assert result.outcomes[0].pending == {"Deployment/default/web": 2}


def test_resuming_rolls_out_the_template_that_was_set_during_the_pause():
    _, *rest = running("Deployment", "web", ["n0", "n1"])
    paused, resumed = (workload("Deployment", "web", 2, pod_spec("64"), paused=each) for each in (True, False))
    assert simulate([*nodes(2), paused, *rest], manifests=[paused]).verdict == "safe"
    assert simulate([*nodes(2), paused, *rest], manifests=[resumed]).verdict == "unsafe"


def test_a_pod_that_names_its_node_gets_in_once_the_old_one_has_gone():
    in_place = {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}
    objects = [*nodes(2), *running("Deployment", "web", ["n0"], pod_spec("3", nodeName="n0"), strategy=in_place)]
    result = simulate(objects, {"restart": {"workload": "deploy/web"}})
    assert (result.verdict, result.outcomes[0].placement) == ("risky", {"Deployment/default/web": {"n0": 1}})


def test_an_applied_node_keeps_its_size():
    web = workload("Deployment", "web", 1, pod_spec(nodeSelector={"pool": "a"}))
    result = simulate(nodes(2), manifests=[thing("Node", "n1", labels={"pool": "a"}), web])
    assert (result.verdict, result.outcomes[0].placement) == ("safe", {"Deployment/default/web": {"n1": 1}})


@pytest.mark.parametrize(("labels", "verdict"), [({"team": "a"}, "unknown"), ({"other": "a"}, "safe")])
def test_new_namespace_labels_are_unknown_where_a_rule_reads_them(labels, verdict):
    affinity = apart("web")
    affinity["podAntiAffinity"][REQUIRED][0]["namespaceSelector"] = {"matchLabels": {"team": "a"}}
    web = workload("Deployment", "web", 2, pod_spec(affinity=affinity))
    assert simulate(nodes(1), manifests=[thing("Namespace", "default", labels=labels), web]).verdict == verdict


@pytest.mark.parametrize(("cpu", "verdict"), [("64", "unknown"), ("100m", "safe")])
def test_a_changed_limit_range_is_unknown_where_live_pods_carry_its_defaults(cpu, verdict):
    def defaults(cpu):
        return thing("LimitRange", "defaults", spec={"limits": [{"type": "Container", "defaultRequest": {"cpu": cpu}}]})

    objects = running("Deployment", "web", ["n0", "n1"], pod_spec(containers=[container(resources={})]))
    for each in objects[2:]:
        each["spec"]["containers"] = [container()]
    scale = {"scale": {"workload": "deploy/web", "replicas": 3}}
    assert simulate([*nodes(2), defaults("100m"), *objects], scale, manifests=[defaults(cpu)]).verdict == verdict
