"""What a rehearsal cannot know is said, and an error that rests on it gives `unknown`."""

import pytest

from tests.builders import drain, node, nodes, pod_spec, running, simulate, thing, workload

WEB = "Deployment/default/web"
DISKS = thing("StorageClass", "disk", "storage.k8s.io/v1", provisioner="disk.example.test")
CLAIM = {"accessModes": ["ReadWriteOnce"], "storageClassName": "disk", "resources": {"requests": {"storage": "1Gi"}}}
DB = workload("StatefulSet", "db", 1, volumeClaimTemplates=[{"metadata": {"name": "data"}, "spec": CLAIM}])
EXTENDED = {
    "apiVersion": "kubescheduler.config.k8s.io/v1",
    "kind": "KubeSchedulerConfiguration",
    "extenders": [{"urlPrefix": "http://extender.example.test", "prioritizeVerb": "score", "weight": 1}],
}
ONE_ROOMY_NODE = [node("n0"), node("n1", cpu="50m")]


def web(replicas=1, *arguments, **spec):
    return [workload("Deployment", "web", replicas, pod_spec(*arguments, **spec))]


def subjects(result, words):
    return [subject for each in result.unknowns if words in each.summary for subject in each.subjects]


@pytest.mark.parametrize(
    ("limit", "namespace", "verdict"),
    [
        ("requests.storage", "default", "unsafe"),
        ("persistentvolumeclaims", "default", "safe"),
        ("disk.storageclass.storage.k8s.io/requests.storage", "default", "unsafe"),
        ("requests.storage", "other", "safe"),
        ("pods", "default", "safe"),
    ],
)
def test_new_claims_under_a_quota_on_storage(limit, namespace, verdict):
    quota = thing("ResourceQuota", "room", metadata={"namespace": namespace}, spec={"hard": {limit: "5"}})
    result = simulate([*nodes(2), DISKS, quota], manifests=[DB])
    assert (result.verdict, result.unknowns) == (verdict, [])


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"schedulerName": "volcano"}, "'volcano' is not modelled"),
        ({"resourceClaims": [{"name": "gpu", "resourceClaimTemplateName": "gpu"}]}, "Resource claims"),
    ],
)
@pytest.mark.parametrize("cpu", ["100m", "64"])
def test_a_pod_whose_placement_is_not_modelled_is_unknown_whether_or_not_it_fits(spec, words, cpu):
    result = simulate(nodes(2), manifests=web(1, cpu, **spec))
    assert (result.verdict, subjects(result, words)) == ("unknown", [WEB])


def test_an_unknown_about_one_workload_does_not_excuse_another():
    manifests = [*web(schedulerName="volcano"), workload("Deployment", "huge", 1, pod_spec("64"))]
    assert simulate(nodes(2), manifests=manifests).verdict == "unsafe"


@pytest.mark.parametrize(("cpu", "verdict", "waiting"), [("64", "unknown", [WEB]), ("1", "safe", [])])
def test_karpenter_matters_only_to_a_pod_that_fits_nowhere(cpu, verdict, waiting):
    result = simulate(nodes(2, labels={"karpenter.sh/nodepool": "default"}), manifests=web(1, cpu))
    assert (result.verdict, subjects(result, "Karpenter")) == (verdict, waiting)


def test_an_extender_matters_only_once_a_pod_is_scheduled():
    assert simulate(nodes(2), manifests=web(), config=EXTENDED).verdict == "unknown"
    assert simulate(nodes(2), drain("n0"), config=EXTENDED).verdict == "safe"


@pytest.mark.parametrize(
    ("options", "verdict"), [({}, "unsafe"), ({"config": EXTENDED}, "unknown"), ({"complete": False}, "unknown")]
)
def test_replicas_on_one_node_are_in_doubt_where_the_scores_are(options, verdict):
    assert simulate(ONE_ROOMY_NODE, manifests=web(3), **options).verdict == verdict


@pytest.mark.parametrize(("complete", "verdict"), [(True, "unsafe"), (False, "unknown")])
def test_an_outage_by_eviction_is_in_doubt_where_budgets_were_not_dumped(complete, verdict):
    objects = [*nodes(4), *running("Deployment", "web", ["n0", "n0"])]
    assert simulate(objects, drain("n0"), complete=complete).verdict == verdict


def test_a_pending_pod_is_in_doubt_where_a_node_has_no_size():
    unsized = node("n1") | {"status": {}}
    assert simulate([node("n0"), unsized], manifests=web(1, "64")).verdict == "unknown"
