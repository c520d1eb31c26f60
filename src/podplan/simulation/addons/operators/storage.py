"""Storage operators, whose daemons belong to one node and whose budgets come and go.

Upstream: longhorn-manager, controller/instance_manager_controller.go; rook,
pkg/operator/ceph/disruption/clusterdisruption/osd.go.
"""

from collections.abc import Hashable

from msgspec.structs import replace

from podplan.cluster.live_pod import LivePod
from podplan.cluster.volumes import bound_volumes, volume_terms
from podplan.objects.caveats import Unknown
from podplan.objects.meta import LabelSelector, Requirement
from podplan.objects.policies import BudgetSpec, PodDisruptionBudget
from podplan.objects.refs import parse_ref
from podplan.objects.storage import PersistentVolume
from podplan.simulation.addons.operators.reconciler import Installation, Reconciler, is_draining
from podplan.simulation.symptoms import Outage, PodsPending, Symptom
from podplan.simulation.world import World

_LONGHORN_DRIVER = "driver.longhorn.io"
_OSD, _OSD_HOST = "rook-ceph-osd", "topology-location-host"


class InstanceManagers(Reconciler):
    """Longhorn deletes an instance manager's budget once its cordoned node has no volume attached."""

    acts = True

    def __init__(self, world: World, installation: Installation) -> None:
        self._released: list[str] = []
        super().__init__(world, installation)

    def will_let_go(self, pod: LivePod) -> bool:
        return self.runs

    def pod_changed(self, old: LivePod | None, new: LivePod | None) -> None:
        super().pod_changed(old, new)
        # The pod belongs to its node: it is not made again elsewhere, and nothing is down for the lack of it.
        if old and self.manages(old) and (controller := self.world.owners.get(old.owner)):
            controller.replicas = 0

    def reconcile(self) -> None:
        world = self.world
        for pod in filter(self.on_draining_node, self.pods()):
            budgets = world.evictions.covering(pod)
            if budgets and not any(map(self._uses_longhorn, world.state.pods_on(pod.node))):
                self._released.append(pod.node)
                world.record("Deleted", budgets[0].ref, pod.node, by=self.operator.name)
                world.change_objects(removed=budgets[:1])

    def revised(self, symptom: Symptom) -> Symptom | None:
        return (
            None
            if isinstance(symptom, Outage) and parse_ref(symptom.subject).group in self.operator.groups
            else symptom
        )

    def unknowns(self, symptoms: list[Symptom]) -> list[Unknown]:
        volumes = self.world.state.inventory.all(PersistentVolume) if self._released else []
        lone = tuple(volume.ref for volume in volumes if _has_one_replica(volume))
        summary = "A Longhorn volume has only one replica. If that is on the drained node, Longhorn holds the drain."
        return [Unknown(summary, lone, "kubectl get replicas.longhorn.io -A", id="operator-may-act")] if lone else []

    def fingerprint(self) -> Hashable:
        return super().fingerprint(), frozenset(self._released)

    def _uses_longhorn(self, pod: LivePod) -> bool:
        volumes = bound_volumes(pod.template, self.world.state)
        return any(volume.spec.csi and volume.spec.csi.driver == _LONGHORN_DRIVER for _, volume in volumes)


def _has_one_replica(volume: PersistentVolume) -> bool:
    attributes = volume.spec.csi and volume.spec.csi.driver == _LONGHORN_DRIVER and volume.spec.csi.volume_attributes
    return bool(attributes and attributes.number_of_replicas == "1")


class CephDaemons(Reconciler):
    """While an OSD is down, Rook lets all OSDs of that host go, and none of any other host."""

    acts = True

    def __init__(self, world: World, installation: Installation) -> None:
        # By namespace: the budget that stands while every OSD is up, and the one that is in its place now.
        self._swapped: dict[str, tuple[PodDisruptionBudget, PodDisruptionBudget]] = {}
        super().__init__(world, installation)

    def reconcile(self) -> None:
        world = self.world
        osds = [pod for pod in self.pods() if pod.template.labels["app"] == _OSD and _OSD_HOST in pod.template.labels]
        for namespace in dict.fromkeys(pod.namespace for pod in osds):
            down = next(
                (pod for pod in osds if pod.namespace == namespace and (pod.terminating or not pod.ready)), None
            )
            usual = world.state.inventory.get(PodDisruptionBudget, _OSD, namespace)
            if down and usual:
                self._swapped[namespace] = usual, _blocking_other_hosts(usual, down.template.labels[_OSD_HOST])
                world.change_objects(added=[self._swapped[namespace][1]], removed=[usual])
            elif not down and namespace in self._swapped:
                usual, blocking = self._swapped.pop(namespace)
                world.change_objects(added=[usual], removed=[blocking])

    def revised(self, symptom: Symptom) -> Symptom | None:
        """A daemon that is pinned to its cordoned node waits for it by design."""
        if isinstance(symptom, PodsPending) and symptom.severity == "error":
            pods = [pod for each in symptom.pod_ids if (pod := self.world.state.pods[each])]
            if all(self.manages(pod) and self._is_pinned_to_draining_node(pod) for pod in pods):
                return replace(symptom, severity="warning")
        return symptom

    def fingerprint(self) -> Hashable:
        return super().fingerprint(), frozenset(blocking.ref for _, blocking in self._swapped.values())

    def _is_pinned_to_draining_node(self, pod: LivePod) -> bool:
        nodes = self.world.state.nodes
        allowed = nodes.labels.mask(pod.template.node_terms)
        for _, volume in bound_volumes(pod.template, self.world.state):
            allowed &= nodes.labels.mask(volume_terms(volume))
        rows = allowed.nonzero()[0].tolist()
        return len(rows) == 1 and is_draining(nodes.objects[rows[0]])


def _blocking_other_hosts(usual: PodDisruptionBudget, host: str) -> PodDisruptionBudget:
    """Rook makes one such budget for each other host. This one stands for them all."""
    selector = LabelSelector({"app": _OSD}, (Requirement(_OSD_HOST, "NotIn", (host,)),))
    metadata = replace(usual.metadata, name=f"{_OSD}-host-other-than-{host}")
    return replace(usual, metadata=metadata, spec=BudgetSpec(selector, max_unavailable=0), status=None, source=None)
