"""What ValidatingAdmissionPolicies and webhooks' matchConditions decide."""

import pytest

import podplan
from podplan.api.anonymizing import anonymize
from podplan.api.snapshotting import take_snapshot
from podplan.sources.snapshot.writer import as_json
from tests.builders import container, drain, load, nodes, pod, pod_spec, running, simulate, thing, workload
from tests.simulation.policy_cases import (
    CASES,
    COMMANDS,
    FEW,
    LIMITS,
    MOST,
    VERSION,
    WEB,
    WITH_LIMITS,
    named,
    param,
    policy,
)

CLUSTER = [*nodes(2), thing("Namespace", "default"), LIMITS, thing("ConfigMap", "kube-root-ca.crt")]
HAS_ENV = policy("pods", "object.spec.containers.all(c, has(c.env) && c.env[0].name == 'ACME')")
WITH_ENV = pod_spec(containers=[container(env=[{"name": "ACME", "value": "1"}])])


def ids(result):
    return [each.id for each in result.unknowns]


def stored(cluster, tmp_path):
    snapshot, names = anonymize(take_snapshot(cluster))
    (tmp_path / "snapshot.json").write_bytes(as_json(snapshot))
    assert b"ACME" not in as_json(take_snapshot(cluster))
    return podplan.load(tmp_path / "snapshot.json"), names


def webhook(kind, *conditions):
    rules = [{"operations": ["CREATE"], "apiGroups": [""], "resources": ["pods"]}]
    hook = {
        "name": "hook",
        "rules": rules,
        "matchConditions": [{"name": "a", "expression": each} for each in conditions],
    }
    client = {"clientConfig": {"service": {"namespace": "default", "name": "hook"}}} if conditions else {}
    return thing(f"{kind}WebhookConfiguration", "hook", VERSION, webhooks=[hook | client])


@pytest.mark.parametrize(("rule", "words"), CASES)
def test_a_policy_decides_an_apply_also_in_a_snapshot(rule, words, tmp_path):
    cluster = load([*CLUSTER, *rule], [WEB])
    result, again = (podplan.simulate(each, runs=2, fixes="none") for each in (cluster, stored(cluster, tmp_path)[0]))
    assert (result.verdict, again.verdict, result.unknowns) == (*["unsafe" if words else "safe"] * 2, [])
    assert (words or "") in " ".join(each.summary for each in result.findings)


@pytest.mark.parametrize(("spec", "verdict"), [(WITH_ENV, "safe"), (pod_spec(), "unsafe")])
def test_a_replacement_is_judged_with_the_fields_that_are_not_read(spec, verdict, tmp_path):
    cluster = load([*nodes(3), *HAS_ENV, *running("Deployment", "web", ["n0", "n1"], spec)])
    snapshot, names = stored(cluster, tmp_path)
    for each, name in ((cluster, "n0"), (snapshot, names.name("n0"))):
        assert podplan.simulate(each, [drain(name)], runs=2, fixes="none").verdict == verdict


@pytest.mark.parametrize(("rule", "step", "words"), COMMANDS)
def test_a_policy_decides_a_restart_or_a_scale(rule, step, words):
    result = simulate([*CLUSTER, *rule, *running("Deployment", "web", ["n0", "n1", "n1"])], step)
    assert (result.verdict, result.unknowns) == ("unsafe" if words else "safe", [])
    assert (words or "") in result.summary


def test_a_policy_on_scaling_does_not_limit_the_room_for_replicas():
    objects = [*CLUSTER, *running("Deployment", "web", ["n0"])]
    free, ruled = (
        podplan.capacity(load(objects + rule), "deployment/web") for rule in ([], policy("*/scale", "false"))
    )
    assert ruled.summary == free.summary


def test_a_restart_is_unknown_where_a_snapshot_lacks_the_policys_expression(tmp_path):
    snapshot, names = stored(
        load([*CLUSTER, *policy("deployments", FEW), *running("Deployment", "web", ["n0"])]), tmp_path
    )
    step = {"restart": {"workload": f"deployment/{names.name('web')}"}}
    assert ids(podplan.simulate(snapshot, [step], runs=2, fixes="none")) == ["admission-policy"]


def test_what_was_injected_into_the_live_pods_stays_with_a_new_template():
    web = running("Deployment", "web", ["n0", "n1"])
    for each in web[2:]:
        each["spec"] |= WITH_ENV
    changed = workload("Deployment", "web", 2, pod_spec("200m"))
    assert simulate([*nodes(2), *HAS_ENV, *web], manifests=[changed]).verdict == "safe"


def test_a_field_that_the_new_template_drops_is_gone():
    web = running("Deployment", "web", ["n0", "n1"], WITH_ENV)
    assert simulate([*nodes(2), *HAS_ENV, *web], manifests=[workload("Deployment", "web", 2)]).verdict == "unsafe"


@pytest.mark.parametrize(("spec", "verdict"), [(WITH_ENV, "safe"), (pod_spec(), "unsafe")])
def test_a_bare_pod(spec, verdict):
    assert simulate([*nodes(1), *HAS_ENV], manifests=[pod("one", **spec)]).verdict == verdict


@pytest.mark.parametrize(("replicas", "verdict"), [(3, "safe"), (1, "unsafe")])
def test_an_update_is_compared_with_the_old_object(replicas, verdict):
    rule = policy("deployments", "object.spec.replicas >= oldObject.spec.replicas")
    objects = [*nodes(2), *rule, *running("Deployment", "web", ["n0", "n1"])]
    assert simulate(objects, manifests=[workload("Deployment", "web", replicas)]).verdict == verdict


@pytest.mark.parametrize(
    ("objects", "why"),
    [
        (policy("deployments", FEW, {"matchConditions": named(a="request.userInfo.username != 'a'")}), "who the user"),
        (policy("deployments", "authorizer.path('/').check('get').allowed()"), "cannot evaluate"),
        (policy("deployments", "has(object.metadata.uid)"), "it reads uid"),
        (policy("deployments", MOST, WITH_LIMITS, param("limits")), "lacks its parameter"),
        ([*HAS_ENV, webhook("Mutating")], "unless a mutating webhook mends that"),
    ],
)
def test_what_the_input_does_not_settle_is_an_unknown(objects, why):
    result = simulate([*nodes(2), *objects], manifests=[WEB])
    assert (result.verdict, ids(result)) == ("unknown", ["admission-policy"])
    assert why in result.unknowns[0].summary


def test_an_undecided_condition_does_not_matter_if_the_validations_hold():
    rule = policy("deployments", "true", {"matchConditions": named(a="request.userInfo.username != 'a'")})
    assert simulate([*nodes(2), *rule], manifests=[WEB]).verdict == "safe"


@pytest.mark.parametrize(("expression", "unknowns"), [("true", []), ("request.name != 'web-0'", ["admission-policy"])])
def test_a_policy_on_evictions(expression, unknowns):
    objects = [*nodes(3), *policy("pods/eviction", expression), *running("Deployment", "web", ["n0", "n1"])]
    assert ids(simulate(objects, drain("n0"))) == unknowns


def test_a_bad_expression_is_an_error_with_its_line():
    with pytest.raises(
        podplan.InputError, match=r"manifests.json:\d+: .*validations\[0\].expression: is not valid CEL"
    ):
        load(nodes(1), policy("pods", "object.spec.("))


@pytest.mark.parametrize(
    ("condition", "verdict"),
    [
        ("object.metadata.labels.app == 'web'", "unsafe"),
        ("object.metadata.labels.app == 'api'", "safe"),
        ("request.userInfo.username == 'a'", "unknown"),
    ],
)
def test_a_webhook_that_is_down_refuses_only_what_its_conditions_send_it(condition, verdict):
    objects = [
        *nodes(2),
        webhook("Validating", condition),
        thing("Service", "hook", spec={"selector": {"app": "hook"}}),
    ]
    assert simulate(objects, manifests=[WEB]).verdict == verdict
