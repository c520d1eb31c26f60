"""A pod in kube-system moves only under a disruption budget."""

from podplan.autoscaler.scale_down.evidence import Reason, Unremovable
from podplan.autoscaler.scale_down.rules.context import Context
from podplan.cluster.live_pod import LivePod


def system_pod(pod: LivePod, context: Context) -> Unremovable | None:
    settings = context.setup.settings
    if pod.namespace != "kube-system" or not settings.skip_nodes_with_system_pods or context.budgets(pod):
        return None
    if not context.setup.release.system_pods_time_out:
        return Unremovable(Reason.SYSTEM_POD, pod)
    until = pod.created + settings.blocking_system_pod_distruption_timeout
    return Unremovable(Reason.SYSTEM_POD, pod, until=until) if context.now <= until else None
