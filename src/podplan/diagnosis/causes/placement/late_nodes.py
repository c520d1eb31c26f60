"""Pods that share a node because the others joined later. Nothing moves a pod once it is placed."""

from typing import ClassVar

from podplan.diagnosis.causes.placement.owner import Owner
from podplan.diagnosis.causes.placement.soft_rules import RestartWorkload
from podplan.diagnosis.model import Cause, Link, Remedy
from podplan.diagnosis.scene import Scene
from podplan.objects.times import parse_time
from podplan.simulation.judging.placement_quality import usable_nodes
from podplan.simulation.operations.workloads import Restart


class NodesJoinedLater(Cause, frozen=True):
    id: ClassVar[str] = "spread-domain-absent"

    node: str
    pods: int
    # The other nodes that the pods could use, and the seconds from the youngest pod to the first of them.
    later: tuple[str, ...]
    gap: float


def nodes_joined_later(pod_ids: tuple[int, ...], owner: Owner, scene: Scene) -> list[Link]:
    pods, template = [scene.pod(each) for each in pod_ids], owner.pod.template
    if len({pod.node for pod in pods}) != 1 or not all(pod.found and pod.found.spec.node_name for pod in pods):
        return []
    usable = usable_nodes(template, scene.world.start.setup.profile_for(template), scene.state)
    nodes = [scene.state.nodes.objects[row] for row in usable.nonzero()[0].tolist()]
    others = {node.name: node.metadata.creation_timestamp or "" for node in nodes if node.name != pods[0].node}
    if not others or not all(others.values()):
        return []
    gap = min(map(parse_time, others.values())) - max(pod.started or pod.created for pod in pods)
    if gap <= 0:
        return []
    remedies: list[Remedy] = []
    if owner.editable and owner.ref.startswith(("Deployment/", "StatefulSet/")):
        remedies.append(RestartWorkload(owner.ref, operations=(Restart(workload=owner.ref),)))
    return [
        Link(NodesJoinedLater(pods[0].node, len(pods), tuple(others), gap, subject=owner.ref), owner.place(), remedies)
    ]
