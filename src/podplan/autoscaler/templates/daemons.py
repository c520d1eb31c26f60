"""The pods that come with a node."""

from msgspec.structs import replace

from podplan.cluster.daemons import daemon_templates, runs_on
from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Owner, Template
from podplan.objects import labels
from podplan.objects.node import Node
from podplan.objects.pod import Container, PodSpec, ResourceRequirements
from podplan.objects.workloads import DaemonSet

DAEMON_ANNOTATION = labels.AUTOSCALER_PREFIX + "daemonset-pod"
_MARKS = frozenset({DAEMON_ANNOTATION, labels.MIRROR_POD})
_KUBE_PROXY = PodSpec(containers=(Container("kube-proxy", resources=ResourceRequirements({"cpu": "100m"})),))


def counts_as_daemon(pod: LivePod) -> bool:
    return pod.is_daemon or pod.annotations.get(DAEMON_ANNOTATION) == "true"


def resident_pods(node: str, state: ClusterState) -> tuple[Template, ...]:
    pods = [pod for pod in state.pods_on(node) if pod.template.is_daemon or not _MARKS.isdisjoint(pod.annotations)]
    return tuple([pod.template for pod in pods if not pod.terminating and (counts_as_daemon(pod) or pod.is_mirror)])


def made_up_kube_proxy(state: ClusterState) -> Template:
    """Every provider puts this on a template that it builds from a description."""
    return state.catalog.template("kube-system", {"component": "kube-proxy", "tier": "node"}, _KUBE_PROXY, Owner())


def expected_daemons(node: Node, state: ClusterState) -> list[Template]:
    """As the autoscaler reads them from the DaemonSets: never admitted, so a limit does not stand in for a request."""
    pods = state.store.memo(DaemonSet).once(
        "as written", lambda: daemon_templates(state, lambda each: _bare(each.spec.template.spec))
    )
    return [pod for pod in pods if runs_on(pod, node)]


def _bare(spec: PodSpec) -> PodSpec:
    def without_limits(containers: tuple[Container, ...]) -> tuple[Container, ...]:
        return tuple(replace(each, resources=ResourceRequirements(each.resources.requests)) for each in containers)

    init_containers = without_limits(spec.init_containers)
    return replace(spec, containers=without_limits(spec.containers), init_containers=init_containers)
