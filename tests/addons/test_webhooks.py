"""Which webhooks are assumptions, which are unknowns, and which refuse."""

import pytest

from tests import builders as b


def webhook(name, resources, policy="Ignore"):
    rule = {"apiGroups": ["*"], "operations": ["CREATE"], "resources": resources}
    client = {"service": {"name": "hook", "namespace": "default"}}
    hook = {"name": name, "failurePolicy": policy, "clientConfig": client, "rules": [rule]}
    return b.thing("ValidatingWebhookConfiguration", "hook", "admissionregistration.k8s.io/v1", webhooks=[hook])


def backend(on):
    return [b.thing("Service", "hook", spec={"selector": {"app": "hook"}}), *b.running("Deployment", "hook", on)]


def drained(*more, labels=None, annotations=None):
    *top, first, second = b.running("Deployment", "web", ["n0", "n1"])
    first["metadata"] |= {"labels": first["metadata"]["labels"] | (labels or {}), "annotations": annotations or {}}
    return b.simulate([*b.nodes(4), *top, first, second, *more], b.drain("n0"), group_by="consequence")


@pytest.mark.parametrize("resources", [["*", "pods/eviction"], ["*/*"], ["pods/*"], ["pods"]])
@pytest.mark.parametrize("policy", ["Ignore", "Fail"])
def test_a_policy_webhook_with_a_ready_backend_is_an_assumption(resources, policy):
    result = drained(webhook("policy.example.com", resources, policy), *backend(["n2", "n3"]))
    assert (result.verdict, result.unknowns) == ("safe", [])
    assert any(each.summary.startswith("Admission webhooks let") for each in result.assumptions)


def test_an_unfamiliar_eviction_webhook_is_an_unknown_for_every_pod():
    result = drained(webhook("evictions.example.com", ["pods/eviction"]))
    assert (result.verdict, [each.id for each in result.unknowns]) == ("unknown", ["webhook-in-the-path"])


@pytest.mark.parametrize(
    ("name", "marks"),
    [
        ("virt-launcher-eviction-interceptor.kubevirt.io", {"labels": {"kubevirt.io": "virt-launcher"}}),
        ("vpodeviction.kb.io", {"annotations": {"kruise.io/related-pub": "web"}}),
        ("strimzi-drain-cleaner.strimzi.io", {"labels": {"strimzi.io/kind": "Kafka", "strimzi.io/name": "a-kafka"}}),
        ("pod-eviction-mimir.grafana.com", {"labels": {"rollout-group": "ingester"}}),
    ],
)
def test_a_known_eviction_webhook_is_an_unknown_only_for_the_pods_that_it_guards(name, marks):
    assert drained(webhook(name, ["pods/eviction"])).verdict == "safe"
    assert drained(webhook(name, ["pods/eviction"]), **marks).verdict == "unknown"


@pytest.mark.parametrize("behind", [backend([]), [b.thing("Service", "other")]], ids=["no pod", "no Service"])
@pytest.mark.parametrize(("resources", "finishes"), [(["pods/eviction"], False), (["pods"], True)])
def test_one_that_fails_closed_with_no_backend_refuses(behind, resources, finishes):
    result = drained(webhook("policy.example.com", resources, "Fail"), *behind)
    assert (result.verdict, result.outcomes[0].drained) == ("unsafe", finishes)
    assert result.findings[0].cause == "webhook-in-the-path"


def test_a_backend_on_the_drained_node_still_answers_the_evictions_that_go_out_with_its_own():
    result = drained(webhook("policy.example.com", ["*/*"], "Fail"), *backend(["n0"]))
    assert {each.drained for each in result.outcomes} == {True}
