"""A ReadWriteOnce disk is attached to one node at a time, so a pod on another node cannot start.

Upstream: pkg/controller/volume/attachdetach/reconciler/reconciler.go.
"""

from typing import NamedTuple

from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.cluster.template import ClaimUse
from podplan.cluster.volumes import bound_volumes
from podplan.objects.storage import CSIDriver, PersistentVolume

# Without its CSIDriver object, a driver with one of these in its name is taken to mount without attaching.
_MOUNTED_ONLY = ("nfs", "efs", "file", "smb", "cephfs", "local", "hostpath", "s3", "fuse", "blob")


class Held(NamedTuple):
    claim: str
    holder: LivePod


def attached_elsewhere(pod: LivePod, state: ClusterState) -> Held | None:
    """The claim that keeps a placed pod from starting, and the pod that has it on another node.

    A pod that is Terminating on a dead node keeps its volume: no kubelet reports that its containers have stopped.
    """
    if not (pod.template.pvc_names and pod.node) or pod.ready:
        return None
    for claim, volume in bound_volumes(pod.template, state):
        if not _is_exclusive(volume, state):
            continue
        users = state.pods_in(state.catalog.carrying(ClaimUse(pod.namespace, claim.name)))
        users = [each for each in users if each.node in state.nodes.row_of]
        # Ready pods on several nodes show that the volume can be shared, whatever it says.
        if users and len({each.node for each in users if each.ready}) < 2:
            first = min(users, key=lambda each: (not each.ready, each.started or each.created, each.id))
            if first.node != pod.node:
                return Held(claim.name, first)
    return None


def _is_exclusive(volume: PersistentVolume, state: ClusterState) -> bool:
    modes = set(volume.spec.access_modes)
    if not modes or modes & {"ReadWriteMany", "ReadOnlyMany"}:
        return False
    if volume.spec.csi is None:
        return volume.spec.has_disk
    if driver := state.inventory.get(CSIDriver, volume.spec.csi.driver):
        return driver.spec.attach_required
    return not any(word in volume.spec.csi.driver for word in _MOUNTED_ONLY)
