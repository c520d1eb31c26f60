"""Validation refuses what the API server refuses, and whatever it lets through can be read."""

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from podplan.objects.errors import InputError
from podplan.objects.kinds import KINDS
from podplan.objects.releases import Release
from podplan.objects.requests import demand_of
from podplan.objects.selectors import from_label_selector
from podplan.objects.validation import MOST_REPLICAS, validate
from podplan.objects.versions import Version
from podplan.objects.workloads import scaled
from testbed.api import ApiError, parent_path
from testbed.control_plane import control_plane
from testbed.releases import NEWEST
from tests.objects.validation_cases import CASES, EXPRESSION, POD_TERM, RESOURCES, SOFT, SPREAD, Case

OVERLAP = "labelSelector: {matchLabels: {app: web}}, matchLabelKeys: [app]"


def decoded(document):
    return msgspec.convert(document, KINDS[document["kind"]].type)


def refusal(document, version=NEWEST.version):
    try:
        validate(decoded(document), Release(Version.parse(version)))
    except InputError as error:
        return str(error)
    return None


def stored(document):
    return document | {"metadata": document["metadata"] | {"uid": "1"}}


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_field_at_fault_is_named(case):
    message = refusal(case.document())
    if case.refused is None:
        assert message is None
    else:
        assert message.split(": ")[1].endswith(case.refused)


@pytest.mark.real
def test_the_real_api_server_agrees_with_every_case():
    disagreements = []
    with control_plane(NEWEST) as plane:
        for case in CASES:
            document, answer = case.document(), None
            try:
                plane.api.send("POST", f"{parent_path(document)}?dryRun=All", document)
            except ApiError as error:
                answer = str(error)
            if (answer is None) != (case.refused is None):
                disagreements.append((str(case), answer))
    assert disagreements == []


def test_a_refusal_says_what_was_written_and_what_would_do():
    assert refusal(Case("Deployment", "spec.selector.matchLabels.app", "api", None).document()) == (
        "Deployment/web: spec.selector: selects app=api, but the pod template carries app=web"
    )
    assert refusal(Case("Pod", "spec.tolerations", "[{key: a, operator: exists}]", None).document()) == (
        "Pod/web: spec.tolerations[0].operator: 'exists' is not one of Equal, Exists"
    )


@pytest.mark.parametrize(
    ("case", "accepting", "refusing"),
    [
        (Case("Pod", SPREAD, f"[{{{SOFT}, minDomains: 2}}]", None), "1.26", "1.27"),
        (Case("Pod", POD_TERM, "{topologyKey: zone, matchLabelKeys: [app]}", None), "1.30", "1.31"),
        (Case("Pod", EXPRESSION, "{key: a, operator: In, values: ['b c']}", None), "1.31", "1.33"),
        (Case("DaemonSet", "spec.updateStrategy.rollingUpdate.maxSurge", "1", None), "1.21", "1.22"),
        (Case("StatefulSet", "metadata.name", "db.v1", None), "1.25", "1.29"),
        (Case("Pod", "spec.containers.0.restartPolicy", "Always", None), "1.34", "1.33"),
        (Case("Pod", SPREAD, f"[{{{SOFT}, {OVERLAP}}}]", None), "1.34", "1.33"),
    ],
    ids=str,
)
def test_a_rule_holds_only_in_its_releases(case, accepting, refusing):
    assert refusal(case.document(), accepting) is None
    assert refusal(case.document(), refusing) is not None


def test_replicas_have_a_limit():
    assert refusal(Case("Deployment", "spec.replicas", str(MOST_REPLICAS), None).document()) is None
    for case in (Case("Deployment", "spec.replicas", "150001", None), Case("Job", "spec.parallelism", "150001", None)):
        assert "above podplan's limit of 150000" in refusal(stored(case.document()))


@pytest.mark.parametrize(
    ("case", "is_refused"),
    [
        (Case("Pod", "metadata.labels", "{app: 'two words'}", None), False),
        (Case("Pod", RESOURCES, "{requests: {cpu: 2}, limits: {cpu: 1}}", None), False),
        (Case("Deployment", "spec.selector", "null", None), False),
        (Case("Pod", RESOURCES, "{requests: {cpu: lots}}", None), True),
        (Case("Pod", "status.startTime", "noon", None), True),
        (Case("Pod", EXPRESSION, "{key: a, operator: Equals, values: [b]}", None), True),
        (Case("PodDisruptionBudget", "spec.minAvailable", "half", None), True),
    ],
    ids=str,
)
def test_a_stored_object_is_refused_only_if_it_cannot_be_read(case, is_refused):
    assert (refusal(stored(case.document())) is not None) == is_refused


NUMBERS = st.integers() | st.text("0123456789.%-+eKMim \n٣", max_size=5)
KEYS = st.sampled_from(["matchLabels", "matchExpressions", "key", "operator", "values", "app"])
JUNK = st.recursive(st.none() | NUMBERS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner))


@given(
    st.sampled_from(["Deployment", "ReplicationController"]), st.sampled_from(["selector", "surge", "cpu"]), st.data()
)
def test_what_passes_can_be_read(kind, field, data):
    document = stored(Case("Deployment", "spec.replicas", "3", None).document()) | {"kind": kind}
    spec = document["spec"]
    spec["selector"] = data.draw(st.dictionaries(KEYS, JUNK)) if field == "selector" else None
    spec["strategy"] = {"rollingUpdate": {"maxSurge": data.draw(NUMBERS) if field == "surge" else 1}}
    spec["template"]["spec"]["overhead"] = {"cpu": data.draw(NUMBERS) if field == "cpu" else 1}
    if refusal(document) is None:
        workload = decoded(document)
        assert all(isinstance(clause.key, str) for clause in from_label_selector(workload.selector))
        assert scaled(workload.spec.strategy.rolling_update.max_surge, 3, round_up=True) >= 0
        assert demand_of(workload.spec.template.spec, Release(Version(1, 34))).real["cpu"] >= 0
