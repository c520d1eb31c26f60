"""Disks that two pods on a node cannot share, and claims that only one pod may use.

Upstream: volumerestrictions/volume_restrictions.go.
"""

import numpy as np

from podplan.cluster.arrays import Mask, all_of
from podplan.cluster.state import ClusterState
from podplan.cluster.template import ClaimUse, DiskUse, Template
from podplan.cluster.volumes import claims_of
from podplan.objects.node import Node
from podplan.scheduler.evidence import Rejection, VolumeInUse
from podplan.scheduler.framework import Explainer, Filter
from podplan.scheduler.plugins.carriers import holders, nodes_without


class VolumeRestrictions(Filter):
    name = "VolumeRestrictions"

    def node_key(self, node: Node, state: ClusterState) -> object:
        return None

    def applies_to(self, pod: Template) -> bool:
        return bool(pod.disks or pod.pvc_names)

    def reads_other_nodes(self, pod: Template, state: ClusterState) -> bool:
        return any("ReadWriteOncePod" in claim.spec.access_modes for claim in claims_of(pod, state))

    def filter(self, pod: Template, state: ClusterState) -> Mask | None:
        if _claim_in_use(pod, state):
            return np.zeros(len(state.nodes), np.bool_)
        return all_of(nodes_without(use, state) for use in _clashing(pod))

    def explainer(self, pod: Template, state: ClusterState) -> Explainer:
        disks = {row: VolumeInUse(use.disk, key) for use in _clashing(pod) for row, key in holders(use, state).items()}
        claim = _claim_in_use(pod, state)

        def explain(row: int) -> list[Rejection]:
            if row in disks:
                return [Rejection(self.name, "node(s) had no available disk", disks[row], resolvable=True)]
            return [Rejection(self.name, state.release.single_pod_claim_reason, claim, resolvable=True)]

        return explain


def _clashing(pod: Template) -> list[DiskUse]:
    writers = [use._replace(read_only=False) for use in pod.disks]
    return writers + [use._replace(read_only=True) for use in pod.disks if not use.read_only]


def _claim_in_use(pod: Template, state: ClusterState) -> VolumeInUse | None:
    if state.release.read_write_once_pod:
        for claim in claims_of(pod, state):
            if "ReadWriteOncePod" in claim.spec.access_modes:
                for holder in holders(ClaimUse(claim.namespace, claim.name), state).values():
                    return VolumeInUse(f"claim {claim.name}", holder)
    return None
