"""No node passes the pod's selectors, affinity and taints."""

from difflib import get_close_matches
from typing import ClassVar

from podplan.diagnosis.causes.placement.blockage import Blockage, Obstacle
from podplan.diagnosis.causes.placement.owner import Owner
from podplan.diagnosis.model import Cause, Link, Remedy
from podplan.objects.affinity import REQUIRED, untolerated
from podplan.objects.edits import Edit
from podplan.objects.node import Node, Taint
from podplan.objects.origin import FieldPath
from podplan.objects.selectors import Clause
from podplan.scheduler.evidence import AffinityUnmet, LabelMismatch, Rejection
from podplan.simulation.operations.nodes import Uncordon

_MOST_VALUES = 20


class NoNodeMatches(Cause, frozen=True):
    id: ClassVar[str] = "no-node-matches"

    # The nodes that come closest, and what the first of them fails on. Both are empty in a cluster without nodes.
    nodes: tuple[str, ...]
    rejections: tuple[Rejection, ...]
    # The labels, as `key=value`, that come closest to the one that is asked for.
    near_labels: tuple[str, ...] = ()


class CorrectNodeSelector(Remedy, frozen=True):
    key: str
    value: str


class DropNodeSelector(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    clause: Clause


class LabelMatchingNodes(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    key: str
    value: str
    nodes: tuple[str, ...]


class ProvideNodes(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    clause: Clause


class Tolerate(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    taints: tuple[Taint, ...]


class UncordonNode(Remedy, frozen=True):
    node: str


class DropAffinity(Remedy, frozen=True):
    harm: ClassVar[int] = 1


def no_node_matches(blockage: Blockage, nodes: list[str]) -> list[Link]:
    """`nodes` are those that come closest, and fail in the same way."""
    owner = blockage.owner
    if not nodes:
        return [Link(NoNodeMatches((), (), subject=owner.ref), owner.place(), list(blockage.more_nodes))]
    node = blockage.scene.state.nodes[nodes[0]]
    barring = [o for o in (Obstacle.LABELS, Obstacle.TAINT, Obstacle.OUT_OF_USE) if o in blockage.obstacles[node.name]]
    remedies: list[Remedy] = []
    path: FieldPath | None = ("tolerations",) if Obstacle.TAINT in barring else ()
    near: list[tuple[str, str]] = []
    for mismatch in blockage.evidence([node.name], LabelMismatch):
        if clause := mismatch.clause:
            path = _clause_path(owner, clause)
            near = _near_labels(clause, [blockage.scene.state.nodes[each] for each in nodes])
            remedies += _selector_remedies(owner, clause, near, nodes)
    if Obstacle.TAINT in barring:
        remedies.append(_tolerate(blockage, node))
    if Obstacle.OUT_OF_USE in barring:
        remedies += [*uncordon(blockage, node.name), *blockage.more_nodes]
    rejections = tuple(blockage.first(node.name, obstacle) for obstacle in barring)
    cause = NoNodeMatches(tuple(nodes), rejections, tuple(map("=".join, near)), subject=owner.ref)
    return [Link(cause, owner.place(path), remedies)]


def no_companion(blockage: Blockage, nodes: list[str]) -> list[Link]:
    owner = blockage.owner
    path = owner.term_path(blockage.evidence(nodes[:1], AffinityUnmet)[0].term)
    cause = NoNodeMatches(tuple(nodes), (blockage.first(nodes[0], Obstacle.NO_COMPANION),), subject=owner.ref)
    return [Link(cause, owner.place(path), [DropAffinity(edits=owner.edit(path, None))])]


def uncordon(blockage: Blockage, node: str) -> list[Remedy]:
    """Only for a cordon that was there before: undoing the rehearsed drain is no fix."""
    before = blockage.scene.world.start.state.nodes
    if node in before.row_of and before[node].spec.unschedulable:
        return [UncordonNode(node, operations=(Uncordon(nodes=(node,)),))]
    return []


def _near_labels(clause: Clause, nodes: list[Node]) -> list[tuple[str, str]]:
    if clause.operator != "In" or not clause.values:
        return []
    keys = list(dict.fromkeys(key for node in nodes for key in node.metadata.labels))
    for key in get_close_matches(clause.key, keys, 1, 0.8):
        values = list(dict.fromkeys(node.metadata.labels[key] for node in nodes if key in node.metadata.labels))
        return [(key, value) for value in get_close_matches(clause.values[0], values[:_MOST_VALUES], 3, 0.0)]
    return []


def _clause_path(owner: Owner, clause: Clause) -> FieldPath | None:
    if clause.operator == "In" and (owner.spec.node_selector.get(clause.key),) == clause.values:
        return "nodeSelector", clause.key
    affinity = owner.spec.affinity and owner.spec.affinity.node_affinity
    terms = affinity.required.node_selector_terms if affinity and affinity.required else ()
    for term_position, term in enumerate(terms):
        for position, each in enumerate(term.match_expressions):
            if (each.key, each.operator, set(each.values)) == (clause.key, clause.operator, set(clause.values)):
                block = ("affinity", "nodeAffinity", REQUIRED, "nodeSelectorTerms")
                return *block, term_position, "matchExpressions", position
    return None


def _selector_remedies(owner: Owner, clause: Clause, near: list[tuple[str, str]], nodes: list[str]) -> list[Remedy]:
    path = _clause_path(owner, clause)
    remedies: list[Remedy] = []
    for key, value in near[:1] if path else ():
        # Another OS or architecture is no typo, and the image would not run there.
        if get_close_matches(value, clause.values, 1, 0.7):
            if path and path[0] == "nodeSelector":
                edits = owner.edit(path, None) * (key != clause.key) + owner.edit(("nodeSelector", key), value)
            else:
                edits = owner.setting(path, key=key, values=[value])
            remedies.append(CorrectNodeSelector(key, value, edits=edits))
    is_fact = any(word in clause.key for word in ("kubernetes.io/", "k8s.io/", "metadata.name"))
    if clause.operator == "In" and clause.values and not is_fact and not near:
        value = clause.values[0]
        labelling = tuple(Edit(f"Node/{node}", ("metadata", "labels", clause.key), value) for node in nodes)
        remedies.append(LabelMatchingNodes(clause.key, value, tuple(nodes), edits=labelling))
    if path and not clause.key.endswith(("/os", "/arch")):
        # A term without expressions matches no node, so the last one takes the whole requirement with it.
        is_last = path[0] == "affinity" and len(owner.value_at(path[:-1])) == 1
        remedies.append(DropNodeSelector(clause, edits=owner.edit(path[:3] if is_last else path, None)))
    return remedies or [ProvideNodes(clause)]


def _tolerate(blockage: Blockage, node: Node) -> Remedy:
    owner = blockage.owner
    taints = untolerated(node.spec.taints, blockage.pod.template.spec.tolerations)
    taints = [taint for taint in taints if not taint.key.startswith("node.kubernetes.io/")] or taints
    edits: tuple[Edit, ...] = ()
    for position, taint in enumerate(taints, len(owner.spec.tolerations)):
        test = {"operator": "Equal", "value": taint.value} if taint.value else {"operator": "Exists"}
        edits += owner.edit(("tolerations", position), {"key": taint.key, **test, "effect": taint.effect})
    return Tolerate(tuple(taints), edits=edits)
