"""A pod must have a controller that will make it again."""

from podplan.autoscaler.scale_down.evidence import Reason, Unremovable
from podplan.autoscaler.scale_down.rules.context import Context
from podplan.cluster.live_pod import LivePod
from podplan.objects.refs import parse_ref
from podplan.objects.workloads import BUILT_IN_POD_OWNERS, Workload


def controller_exists(pod: LivePod, context: Context) -> Unremovable | None:
    settings, inventory = context.setup.settings, context.state.inventory
    kind = BUILT_IN_POD_OWNERS.get(parse_ref(pod.owner).qualified_kind)
    if kind is None or not settings.skip_nodes_with_custom_controller_pods:
        return None
    controller = inventory.find(pod.owner)
    if not isinstance(controller, Workload):
        # A dump that lacks the whole kind does not show that this one is gone.
        gone = pod.found is not None and inventory.knows(kind)
        return Unremovable(Reason.CONTROLLER_GONE, pod, (pod.owner,)) if gone else None
    if parse_ref(pod.owner).is_replica_set and controller.replicas < settings.min_replica_count:
        return Unremovable(Reason.TOO_FEW_REPLICAS, pod, (pod.owner,))
    return None


def replicated(pod: LivePod, context: Context) -> Unremovable | None:
    if not pod.owner:
        return Unremovable(Reason.NO_CONTROLLER, pod)
    # The kind alone counts, whatever its API group.
    kind = parse_ref(pod.owner).kind
    if kind not in BUILT_IN_POD_OWNERS and context.setup.settings.skip_nodes_with_custom_controller_pods:
        return Unremovable(Reason.NO_CONTROLLER, pod, (pod.owner,))
    return None
