"""Remedies that free the pods of a node that is down."""

from shlex import join

from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.scene import Scene
from podplan.objects import labels
from podplan.objects.refs import make_ref
from podplan.simulation.operations.nodes import TaintNodes
from podplan.simulation.operations.workloads import Delete

OUT_OF_SERVICE = f"{labels.OUT_OF_SERVICE}=nodeshutdown:NoExecute"


class MarkOutOfService(Remedy, frozen=True):
    harm = Harm.DOWNTIME

    node: str

    def describe(self) -> str:
        return f"Once {self.node} is known to be off, taint it out-of-service"

    def command(self) -> str:
        return join(["kubectl", "taint", "node", self.node, OUT_OF_SERVICE])

    def costs(self) -> list[str]:
        return [f"If {self.node} is only cut off, its pods run twice."]


class DeleteLostNode(Remedy, frozen=True):
    harm = Harm.DOWNTIME

    node: str

    def describe(self) -> str:
        return f"Once {self.node} is known to be off, delete its Node object"

    def command(self) -> str:
        return join(["kubectl", "delete", "node", self.node])

    def costs(self) -> list[str]:
        return [f"If {self.node} is only cut off, its pods run twice."]


def fence_node(node: str, scene: Scene) -> list[Remedy]:
    """Offer to taint the node out-of-service, or to delete it.

    A node that fails during the rehearsal cannot be dealt with before it, so for that one these are advice.
    """
    down_already = node in scene.rehearsal.start.dead
    deletion = DeleteLostNode(node, operations=(Delete(object=make_ref("Node", "", node)),) if down_already else ())
    if not scene.state.release.out_of_service_taint:
        return [deletion]
    tainting = (TaintNodes(nodes=(node,), taint=OUT_OF_SERVICE),) if down_already else ()
    return [MarkOutOfService(node, operations=tainting), deletion]
