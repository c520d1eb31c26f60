"""Nodes lack the label that a rule spreads by."""

from collections.abc import Callable
from difflib import get_close_matches
from typing import Literal

from podplan.cluster.state import ClusterState
from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.causes.placement.blockage import Blockage
from podplan.diagnosis.remedies.base import Remedy
from podplan.diagnosis.remedies.edit_target import PodTarget
from podplan.diagnosis.remedies.spreading import spread_by
from podplan.diagnosis.scene import Scene
from podplan.objects import labels
from podplan.objects.edits import Edit
from podplan.objects.node import Node
from podplan.objects.origin import FieldPath
from podplan.objects.phrases import agreeing, counted, domain_noun, listed, named
from podplan.scheduler.evidence import MissingTopologyKey
from podplan.simulation.judging.placement_quality import usable_nodes

RuleKind = Literal["hard", "soft", "default", "anti-affinity", "affinity"]
_OTHER_NAME = {labels.ZONE: labels.BETA_ZONE, labels.REGION: labels.BETA_REGION}
_OTHER_NAME |= {legacy: stable for stable, legacy in _OTHER_NAME.items()}
# For nodes whose zone nothing tells. One shared value claims no more than is known.
_ONE_DOMAIN = "default"
_LABEL_EFFECTS = {
    "hard": "the hard spread constraint of {workload} rules {them} out",
    "soft": "the soft spread constraints of {workload} give {them} no score",
    "default": "this scheduler does not spread {workload} by default, not even over nodes",
    "anti-affinity": "the anti-affinity of {workload} does not keep pods apart there",
    "affinity": "the pod affinity of {workload} can never be met there",
}


class TopologyLabelMissing(Cause, frozen=True):
    id = "topology-label-missing"
    title = "Nodes lack the label that a rule spreads by"

    key: str
    rule: RuleKind
    unlabelled: tuple[str, ...]
    # How many nodes the pod could use, these among them.
    nodes: int
    # A key that they all have and that looks as if it was meant, or "".
    similar_key: str

    def describe(self) -> str:
        count = len(self.unlabelled)
        lacking = f"{listed(self.unlabelled)} {agreeing(count, 'lacks', 'lack')} the label"
        if count == self.nodes:
            lacking = "No usable node has the label"
        effect = _LABEL_EFFECTS[self.rule].format(workload=named(self.subject), them=agreeing(count, "it", "them"))
        similar = f" {agreeing(count, 'It has', 'They have')} {self.similar_key}." if self.similar_key else ""
        return f"{lacking} {self.key}, so {effect}.{similar}"


def detect_unlabelled(target: PodTarget, scene: Scene, matters: Callable[[TopologyLabelMissing], bool]) -> list[Link]:
    """Find each of the pod's rules, the scheduler's defaults too, whose key some usable node lacks, if that matters."""
    pod, state = target.pod.template, scene.state
    profile = scene.profile_for(pod)
    rules: list[tuple[str, RuleKind, FieldPath | None]] = []
    for rule in profile.spread_rules(pod, state):
        if rule.key in rule.required_keys or rule.key == labels.HOSTNAME:
            kind: RuleKind = "hard" if rule.hard else "default" if rule.position is None else "soft"
            rules.append((rule.key, kind, target.rule_path(rule)))
    for term in pod.terms:
        rules.append((term.topology_key, "anti-affinity" if term.anti else "affinity", target.term_path(term)))
    usable, links = usable_nodes(pod, profile, state), []
    for key, kind, path in rules:
        rows = (usable & (state.nodes.labels.domains(key).codes == 0)).nonzero()[0].tolist()
        if unlabelled := [state.nodes.objects[row] for row in rows]:
            names, similar = tuple(node.name for node in unlabelled), _similar_key(key, unlabelled)
            cause = TopologyLabelMissing(key, kind, names, int(usable.sum()), similar, subject=target.ref)
            if matters(cause):
                links.append(Link(cause, target.location(path), _remedies(cause, target, path, state)))
    return links


def detect_excluding_label(blockage: Blockage, nodes: list[str]) -> list[Link]:
    keys = {each.key for each in blockage.evidence(nodes, MissingTopologyKey)}
    rules = ("hard", "affinity")
    return detect_unlabelled(blockage.target, blockage.scene, lambda gap: gap.key in keys and gap.rule in rules)


def _similar_key(key: str, nodes: list[Node]) -> str:
    shared = sorted(set.intersection(*(set(node.metadata.labels) for node in nodes)))
    if _OTHER_NAME.get(key) in shared:
        return _OTHER_NAME[key]
    same_ending = [each for each in shared if each.rpartition("/")[2] == key.rpartition("/")[2]]
    return next(iter(get_close_matches(key, same_ending, 1, 0.0) or get_close_matches(key, shared, 1, 0.92)), "")


def _remedies(
    cause: TopologyLabelMissing, target: PodTarget, path: FieldPath | None, state: ClusterState
) -> list[Remedy]:
    remedies: list[Remedy] = []
    if path and cause.similar_key:
        remedies.append(_use_key(cause.similar_key, target, path))
    remedies.append(_label_nodes(cause, state))
    if cause.key == labels.HOSTNAME or cause.similar_key:
        return remedies
    if cause.rule == "default":
        remedies += [*spread_by(target, labels.HOSTNAME, hard=False), *spread_by(target, labels.HOSTNAME, hard=True)]
    elif path and (path[0] == "affinity" or spread_by(target, labels.HOSTNAME, hard=cause.rule == "hard")):
        remedies.append(_use_key(labels.HOSTNAME, target, path))
    return remedies


def _use_key(key: str, target: PodTarget, path: FieldPath) -> Remedy:
    return Remedy(f"Set topologyKey to {key}", edits=target.setting(path, topologyKey=key))


def _label_nodes(cause: TopologyLabelMissing, state: ClusterState) -> Remedy:
    key, names = cause.key, cause.unlabelled
    is_known = bool(cause.similar_key) or key == labels.HOSTNAME
    edits = []
    for node in (state.nodes[name] for name in names):
        value = node.metadata.labels.get(cause.similar_key, node.name) if is_known else _ONE_DOMAIN
        edits.append(Edit(node.ref, ("metadata", "labels", key), value))
    summary = f"Label {listed(names) if len(names) < 4 else counted(len(names), 'node')} with {key}"
    costs = ["New nodes need the label too."]
    if not is_known:
        summary += f"={_ONE_DOMAIN}"
        costs.append(f"{_ONE_DOMAIN!r} is a stand-in: use each node's real {domain_noun(key)}.")
    return Remedy(summary, costs=tuple(costs), edits=tuple(edits))
