"""PostgreSQL operators: a budget pins the primary, until a replica on another node has taken its place.

Upstream: cloudnative-pg, internal/controller/replicas.go; zalando/postgres-operator, pkg/controller/node.go.
"""

from msgspec.structs import replace

from podplan.cluster.live_pod import LivePod
from podplan.objects.operators import Roles
from podplan.objects.refs import make_ref
from podplan.simulation.addons.operators.reconciler import Reconciler
from podplan.simulation.clock import Lane


class Switchover(Reconciler):
    acts = True

    @property
    def _roles(self) -> Roles:
        assert self.operator.roles is not None
        return self.operator.roles

    def will_let_go(self, pod: LivePod) -> bool:
        return self.runs and self._is_primary(pod) and len(self._instances_beside(pod)) > 1

    def pod_changed(self, old: LivePod | None, new: LivePod | None) -> None:
        super().pod_changed(old, new)
        # A new pod copies its labels from a sibling. It starts as a replica all the same if the cluster has a primary.
        if new and old and new.node and not old.node and self.manages(new) and self._is_primary(new):
            self.world.clock.soon(Lane.CONTROLLER, self._start_as_replica, new.id)

    def reconcile(self) -> None:
        clusters: dict[object, list[LivePod]] = {}
        for pod in self.pods():
            clusters.setdefault(self._cluster(pod), []).extend([] if pod.terminating else [pod])
        for instances in clusters.values():
            up = [pod for pod in instances if pod.ready and pod.node not in self.world.dead]
            primary = next(filter(self._is_primary, up), None)
            replicas = [pod for pod in up if not self._is_primary(pod)]
            if primary is None and replicas:
                self._promote(replicas[0], instances)
            elif primary and self.on_draining_node(primary):
                self._move_primary(primary, replicas, instances)

    def _move_primary(self, primary: LivePod, ready_replicas: list[LivePod], instances: list[LivePod]) -> None:
        """Wait until every instance is ready and every replica has left the primary's node."""
        wanted = self.world.owners.replicas_of(self.world.owners.workload_of(primary))
        if len(ready_replicas) + 1 < wanted or any(pod.node == primary.node for pod in ready_replicas):
            return
        if successor := next((pod for pod in ready_replicas if not self.on_draining_node(pod)), None):
            self._promote(successor, instances)

    def _promote(self, successor: LivePod, instances: list[LivePod]) -> None:
        self.world.record("SwitchedOver", successor.ref, successor.node, by=self.operator.name)
        for pod in instances:
            if pod.node and self._is_primary(pod):
                self._set_role(pod, self._roles.replica)
        self._set_role(successor, self._roles.primary)

    def _start_as_replica(self, pod_id: int) -> None:
        pod = self.world.state.pods[pod_id]
        if pod and any(self._is_primary(other) and other.id != pod_id for other in self._instances_beside(pod)):
            self._set_role(pod, self._roles.replica)

    def _set_role(self, pod: LivePod, role: str) -> None:
        state, old = self.world.state, pod.template
        changed = {key: role for key in self._roles.role_keys if key in old.labels}
        new = replace(
            pod, template=state.catalog.template(old.namespace, old.labels | changed, old.spec, old.owner, pod.name)
        )
        state.remove_pod(pod)
        state.restore_pod(new)
        self.world.announce_pod(pod, new)

    def _is_primary(self, pod: LivePod) -> bool:
        return pod.template.labels.get(self._roles.role_keys[0]) == self._roles.primary

    def _cluster(self, pod: LivePod) -> tuple[str, str]:
        return pod.namespace, pod.template.labels[self._roles.cluster_key]

    def _instances_beside(self, pod: LivePod) -> list[LivePod]:
        """Return the live pods of this pod's database cluster, itself among them."""
        return [other for other in self.pods() if self._cluster(other) == self._cluster(pod) and not other.terminating]


class MasterMover(Switchover):
    """Where no replica can take over, Zalando's operator deletes a pod itself, past the budget."""

    @property
    def runs(self) -> bool:
        """Spilo also runs without the operator, so the input must show the operator or one of its resources."""
        refs = (make_ref("postgresql.acid.zalan.do", *self._cluster(pod)) for pod in self.pods())
        return super().runs and (bool(self._workloads) or any(map(self.world.state.inventory.find, refs)))

    def will_let_go(self, pod: LivePod) -> bool:
        return self.runs and self._is_primary(pod)

    def _move_primary(self, primary: LivePod, ready_replicas: list[LivePod], instances: list[LivePod]) -> None:
        if successor := next((pod for pod in ready_replicas if not self.on_draining_node(pod)), None):
            self._promote(successor, instances)
        elif self.world.owners.replicas_of(self.world.owners.workload_of(primary)) == 1:
            self.world.delete_pod(primary, by=self.operator.name)
        elif ready_replicas and len(ready_replicas) + 1 == len(instances) == len(self._with_terminating(primary)):
            self.world.delete_pod(ready_replicas[0], by=self.operator.name)

    def _with_terminating(self, pod: LivePod) -> list[LivePod]:
        return self.world.owners.pods_of(self.world.owners.workload_of(pod), self.world.state)
