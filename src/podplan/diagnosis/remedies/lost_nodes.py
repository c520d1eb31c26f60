"""Remedies that free the pods of a node that is down."""

from shlex import join

from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.scene import Scene
from podplan.objects import labels
from podplan.objects.refs import make_ref
from podplan.simulation.operations.base import Operation
from podplan.simulation.operations.nodes import TaintNodes
from podplan.simulation.operations.workloads import Delete

OUT_OF_SERVICE = f"{labels.OUT_OF_SERVICE}=nodeshutdown:NoExecute"


def fence_node(node: str, scene: Scene) -> list[Remedy]:
    """Offer to taint the node out-of-service, or to delete it.

    A node that fails during the rehearsal cannot be dealt with before it, so for that one these are advice.
    """
    down_already = node in scene.rehearsal.start.dead

    def once_off(action: str, command: list[str], operation: Operation) -> Remedy:
        return Remedy(
            f"Once {node} is known to be off, {action}",
            harm=Harm.DOWNTIME,
            costs=(f"If {node} is only cut off, its pods run twice.",),
            command=join(["kubectl", *command]),
            operations=(operation,) if down_already else (),
        )

    deletion = once_off("delete its Node object", ["delete", "node", node], Delete(object=make_ref("Node", "", node)))
    if not scene.state.release.out_of_service_taint:
        return [deletion]
    tainting = TaintNodes(nodes=(node,), taint=OUT_OF_SERVICE)
    return [once_off("taint it out-of-service", ["taint", "node", node, OUT_OF_SERVICE], tainting), deletion]
