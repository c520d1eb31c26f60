"""Karpenter is recognised but not modelled: where it would have to act, the answer is unknown."""

from podplan.cluster.state import ClusterState
from podplan.objects.caveats import Unknown
from podplan.objects.workloads import Deployment

_POOL_LABELS = ("karpenter.sh/nodepool", "karpenter.sh/provisioner-name")


def runs_karpenter(state: ClusterState) -> bool:
    if any(len(state.nodes.labels.domains(key).occupied) for key in _POOL_LABELS):
        return True
    return any(each.name == "karpenter" and each.replicas for each in state.inventory.all(Deployment))


def karpenter_unknown(subjects: tuple[str, ...]) -> Unknown:
    summary = "Karpenter may add a node for pods that fit none; it is not modelled."
    return Unknown(summary, subjects, "Describe the nodes that it would add with --nodes.")
