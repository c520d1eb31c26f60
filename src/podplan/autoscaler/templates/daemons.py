"""The pods that come with a node."""

from msgspec.structs import replace

from podplan.cluster.building import owner_of
from podplan.cluster.label_columns import matches_any
from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Owner, Template
from podplan.objects import labels
from podplan.objects.admission import Refused, admit
from podplan.objects.affinity import untolerated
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
    pods = state.store.memo(DaemonSet).once("as written", lambda: _daemons(state, admitted=False))
    return [pod for pod in pods if runs_on(pod, node)]


def real_daemons(node: Node, state: ClusterState) -> list[Template]:
    pods = state.store.memo(DaemonSet).once("as admitted", lambda: _daemons(state, admitted=True))
    return [pod for pod in pods if runs_on(pod, node)]


def _daemons(state: ClusterState, *, admitted: bool) -> list[Template]:
    pods = []
    for daemon_set in state.inventory.all(DaemonSet):
        namespace, written = daemon_set.namespace, daemon_set.spec.template
        spec, own_labels = written.spec, written.metadata.labels
        try:
            spec = admit(spec, own_labels, namespace, state.inventory, state.release) if admitted else _bare(spec)
        except Refused:
            continue
        pods.append(state.catalog.template(namespace, own_labels, spec, owner_of(daemon_set)))
    return pods


def _bare(spec: PodSpec) -> PodSpec:
    def without_limits(containers: tuple[Container, ...]) -> tuple[Container, ...]:
        return tuple(replace(each, resources=ResourceRequirements(each.resources.requests)) for each in containers)

    init_containers = without_limits(spec.init_containers)
    return replace(spec, containers=without_limits(spec.containers), init_containers=init_containers)


def runs_on(pod: Template, node: Node) -> bool:
    return matches_any(pod.node_terms, node) and not untolerated(node.spec.taints, pod.spec.tolerations)
