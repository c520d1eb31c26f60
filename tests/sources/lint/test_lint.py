"""Each kind of slip gets its likely intent, and nothing else gets a word."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from podplan.objects.edits import set_field
from podplan.objects.kinds import KINDS
from podplan.sources.lint import suspicious_fields
from tests import builders as b
from tests.sources.lint.origins import NoLines

POD = "spec.template.spec"
CONTAINER = f"{POD}.containers.0"
SPREAD = f"{POD}.topologySpreadConstraints.0"
SAFE_TO_EVICT = "{cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'}"


def warnings_for(kind, path, value):
    document = {"kind": kind}
    set_field(document, tuple(int(step) if step.isdigit() else step for step in path.split(".")), yaml.safe_load(value))
    return [each.located(NoLines("app.yaml")) for each in suspicious_fields(document)]


@pytest.mark.parametrize(
    ("kind", "path", "value", "ending"),
    [
        ("Deployment", f"{POD}.topologySpreadConstraint", "[]", "did you mean topologySpreadConstraints?"),
        ("Deployment", f"{POD}.nodeselector", "{}", "did you mean nodeSelector?"),
        ("Deployment", f"{POD}.node_selector", "{}", "did you mean nodeSelector?"),
        ("Deployment", f"{POD}.toleration", "[]", "did you mean tolerations?"),
        ("Deployment", f"{POD}.priorityClass", "high", "did you mean priorityClassName?"),
        ("Deployment", f"{CONTAINER}.affinity", "{}", f"did you mean {POD}.affinity?"),
        ("Deployment", "spec.affinity", "{}", f"did you mean {POD}.affinity?"),
        ("Deployment", "spec.template.tolerations", "[]", f"did you mean {POD}.tolerations?"),
        ("Deployment", "spec.topologySpreadConstraint", "[]", f"did you mean {POD}.topologySpreadConstraints?"),
        ("Deployment", f"{POD}.podAntiAffinity", "{}", f"did you mean {POD}.affinity.podAntiAffinity?"),
        ("Deployment", f"{POD}.affinity.nodeSelector", "{}", f"did you mean {POD}.nodeSelector?"),
        ("Deployment", f"{POD}.affinity.podAntiaffinity", "{}", "did you mean podAntiAffinity?"),
        ("Deployment", f"{POD}.replicas", "3", "did you mean spec.replicas?"),
        ("Deployment", f"{CONTAINER}.resources.request", "{}", "did you mean requests?"),
        ("Deployment", f"{CONTAINER}.requests", "{}", f"did you mean {POD}.containers[].resources.requests?"),
        ("Deployment", f"{CONTAINER}.resources.cpu", "1", "belongs under requests or limits"),
        ("Deployment", f"{SPREAD}.selector", "{}", "did you mean labelSelector?"),
        ("Deployment", f"{SPREAD}.labelSelector.app", "web", "a label belongs under matchLabels"),
        ("Deployment", f"{SPREAD}.spreadEvenly", "true", "is not a field that podplan knows here"),
        ("Deployment", "spec.strategy.maxSurge", "1", "did you mean spec.strategy.rollingUpdate.maxSurge?"),
        ("Deployment", "spec.updateStrategy", "{}", "did you mean strategy?"),
        ("Deployment", "metadata.annotations", SAFE_TO_EVICT, "belongs under spec.template.metadata.annotations"),
        ("StatefulSet", "spec.strategy", "{}", "did you mean updateStrategy?"),
        ("DaemonSet", "spec.replicas", "2", "is not a field of a DaemonSet"),
        ("Pod", "metadata.labels", SAFE_TO_EVICT, "belongs under metadata.annotations"),
        (
            "Pod",
            "spec.affinity.nodeAffinity.requiredDuringSchedulingRequiredDuringExecution",
            "{}",
            "did you mean requiredDuringSchedulingIgnoredDuringExecution?",
        ),
        ("Pod", "spec.containers.0.resources.requests.memory", "512m", "is 0.512 bytes; did you mean 512Mi?"),
        ("Pod", "spec.containers.0.resources.limits.memory", "512", "is 512 bytes; did you mean 512Mi?"),
        ("Pod", "spec.containers.0.resources.requests.cpu", "100M", "did you mean 100m?"),
        ("Pod", "spec.containers.0.resources.requests.cpu", "500", "did you mean 500m?"),
        ("PersistentVolumeClaim", "spec.resources.requests.storage", "10", "did you mean 10Gi?"),
        ("PodDisruptionBudget", "spec.minAvaliable", "1", "did you mean minAvailable?"),
        ("StorageClass", "spec", "{volumeBindingMode: WaitForFirstConsumer}", "its fields stand at the top level"),
        ("Node", "taints", "[]", "did you mean spec.taints?"),
    ],
)
def test_a_slip_gets_its_intent(kind, path, value, ending):
    (warning,) = warnings_for(kind, path, value)
    assert warning.endswith(ending)


@pytest.mark.parametrize(
    ("kind", "path", "value"),
    [
        ("Deployment", f"{POD}.restartPolicy", "Always"),
        ("Deployment", "spec.template.metadata.annotations", SAFE_TO_EVICT),
        ("Deployment", "metadata.labels.affinity", "x"),
        ("Job", "spec.activeDeadlineSeconds", "60"),
        ("ReplicationController", "spec.selector.app", "web"),
        ("Pod", "metadata.annotations", SAFE_TO_EVICT),
        ("Pod", "spec.containers.0.resources.requests", "{cpu: 100m, memory: 1288490188800m, ephemeral-storage: 0}"),
        ("ResourceQuota", "spec.hard.cpu", "1000"),
        ("Rollout", "spec.affinity", "{}"),
    ],
)
def test_valid_fields_pass_in_silence(kind, path, value):
    assert warnings_for(kind, path, value) == []


def test_a_warning_points_at_the_line_of_its_field():
    class Lines(NoLines):
        def line(self, path=()):
            return {("spec", "containers", 0, "affinity"): 14}.get(path)

    document = {"kind": "Pod", "spec": {"containers": [{"affinity": {}}]}}
    assert [each.located(Lines("pod.yaml")) for each in suspicious_fields(document)] == [
        "pod.yaml:14: spec.containers[0].affinity: is not a field here; did you mean spec.affinity?"
    ]


KEYS = st.sampled_from(
    ["spec", "template", "metadata", "labels", "containers", "resources", "requests", "cpu", 1, None]
)
SCALARS = st.none() | st.integers() | st.floats() | st.text(max_size=5)
JUNK = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3))


@given(st.sampled_from(sorted(KINDS)), st.dictionaries(KEYS, JUNK))
def test_any_mapping_gets_warnings_or_none(kind, document):
    warnings = [each.located(NoLines("junk.yaml")) for each in suspicious_fields(document | {"kind": kind})]
    assert all(warning.startswith("junk.yaml: ") for warning in warnings)


@pytest.mark.parametrize(
    ("container", "verdict"),
    [({"nodeSelector": {"pool": "a"}}, "unsafe"), ({"resources": {"requests": {"memory": "512m"}}}, "safe")],
)
def test_only_a_field_that_does_not_exist_fails_an_apply(container, verdict):
    manifest = b.workload("Deployment", "web", 1, b.pod_spec(containers=[b.container() | container]))
    assert b.simulate(b.nodes(1), manifests=[manifest]).verdict == verdict
