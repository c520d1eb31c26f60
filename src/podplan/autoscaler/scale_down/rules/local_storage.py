"""A pod that keeps data on its node holds the node."""

from podplan.autoscaler.scale_down.evidence import Reason, Unremovable
from podplan.autoscaler.scale_down.rules.context import SAFE_TO_EVICT, Context
from podplan.cluster.live_pod import LivePod

SAFE_VOLUMES = SAFE_TO_EVICT + "-local-volumes"


def local_storage(pod: LivePod, context: Context) -> Unremovable | None:
    release, volumes = context.setup.release, pod.template.spec.volumes
    if not volumes or not context.setup.settings.skip_nodes_with_local_storage:
        return None
    safe = pod.annotations.get(SAFE_VOLUMES, "").split(",") if release.listed_volumes_are_safe else []
    local = []
    for volume in volumes:
        scratch = volume.empty_dir and (volume.empty_dir.medium != "Memory" or release.memory_volumes_block)
        if (volume.host_path or scratch) and volume.name not in safe:
            local.append(volume.name)
    return Unremovable(Reason.LOCAL_STORAGE, pod, tuple(local)) if local else None
