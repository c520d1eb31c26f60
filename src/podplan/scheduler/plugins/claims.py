"""Looks up a pod's claims and their volumes for the volume plugins."""

from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.objects.storage import PersistentVolume, PersistentVolumeClaim


def claims_of(pod: Template, state: ClusterState) -> list[PersistentVolumeClaim]:
    """Those that exist."""
    found = (state.inventory.get(PersistentVolumeClaim, name, pod.namespace) for name in pod.claims)
    return [claim for claim in found if claim]


def bound_volumes(pod: Template, state: ClusterState) -> list[tuple[PersistentVolumeClaim, PersistentVolume]]:
    pairs = ((claim, state.inventory.get(PersistentVolume, claim.spec.volume_name)) for claim in claims_of(pod, state))
    return [(claim, volume) for claim, volume in pairs if volume]
