"""What all operators have in common: the pods that they manage, and acting only while they run themselves."""

from collections.abc import Hashable
from typing import NamedTuple

from podplan.cluster.live_pod import LivePod
from podplan.cluster.template import PodSet
from podplan.cluster.terms import PodQuery, Scope
from podplan.objects import labels
from podplan.objects.node import Node
from podplan.objects.operators import Operator
from podplan.objects.pod import image_name
from podplan.simulation.clock import Lane
from podplan.simulation.controllers.workload import WorkloadController
from podplan.simulation.engine.actor import Actor
from podplan.simulation.engine.start import Start
from podplan.simulation.world import World

# Besides a cordon, these taints say that an autoscaler is about to drain the node.
_DRAIN_TAINTS = (labels.UNSCHEDULABLE, labels.TO_BE_DELETED, "karpenter.sh/disrupted", "karpenter.sh/disruption")
_EVERY_NAMESPACE = (Scope((), ()),)
# Seconds until an operator has noticed a change and acted on it.
REACTION_TIME = 10.0


class Installation(NamedTuple):
    operator: Operator
    members: PodSet
    # The workloads that run the operator itself. Without any, it is taken to run where podplan cannot see it.
    workloads: tuple[str, ...]


def find_installation(operator: Operator, start: Start) -> Installation | None:
    members = start.state.catalog.matching(PodQuery(operator.pods, _EVERY_NAMESPACE))
    if not start.state.pods_in(members):
        return None
    if not operator.image:
        return Installation(operator, members, ())
    workloads = tuple(
        ref
        for ref, each in start.owners.controllers.items()
        if isinstance(each, WorkloadController) and ref not in start.owners.parents
        if any(
            image_name(container.image) == operator.image for container in each.workload.spec.template.spec.containers
        )
    )
    return Installation(operator, members, workloads)


def is_draining(node: Node) -> bool:
    return node.spec.unschedulable or any(taint.key in _DRAIN_TAINTS for taint in node.spec.taints)


class Reconciler(Actor):
    """Sleeps until a run touches one of its pods or their nodes. From then on it looks at every change."""

    # False for an operator that leaves a drain to its budget.
    acts = False

    def __init__(self, world: World, installation: Installation) -> None:
        self.world = world
        self.operator, self._members, self._workloads = installation
        self._awake = False
        self._due = False
        if any(map(self.on_draining_node, self.pods())):
            self._wake()

    def reconcile(self) -> None:
        """Do what the operator would, `REACTION_TIME` after a change."""

    def will_let_go(self, pod: LivePod) -> bool:
        return False

    @property
    def runs(self) -> bool:
        pods = (pod for ref in self._workloads for pod in self.world.owners.pods_of(ref, self.world.state))
        return not self._workloads or any(pod.ready and not pod.terminating for pod in pods)

    def pods(self) -> list[LivePod]:
        return sorted(self.world.state.pods_in(self._members), key=lambda pod: pod.id)

    def manages(self, pod: LivePod) -> bool:
        return self._members in pod.template.sets

    def on_draining_node(self, pod: LivePod) -> bool:
        nodes = self.world.state.nodes
        return pod.node in nodes.row_of and is_draining(nodes[pod.node])

    @property
    def watches_time(self) -> bool:
        return self._due

    def pod_changed(self, old: LivePod | None, new: LivePod | None) -> None:
        pod = new or old
        if self._awake or (pod and self.manages(pod)):
            self._wake()

    def node_changed(self, old: Node | None, new: Node | None) -> None:
        if self._awake or (new and is_draining(new) and any(map(self.manages, self.world.state.pods_on(new.name)))):
            self._wake()

    def fingerprint(self) -> Hashable:
        return self._awake, self._due

    def _wake(self) -> None:
        if not self._awake and self.runs:
            self.world.note_assumption(self.operator.assumption)
        self._awake = True
        if not self._due and self.acts:
            self._due = True
            self.world.clock.after(REACTION_TIME, Lane.CONTROLLER, self._reconcile, self.operator.name)

    def _reconcile(self, _: str) -> None:
        self._due = False
        if self.runs:
            self.reconcile()
