"""Nodes lack the label that a rule spreads by."""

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


class LabelTopology(Remedy, frozen=True):
    key: str
    nodes: tuple[str, ...]
    # The one value that all get, where their real ones are not known; else "".
    placeholder: str

    def describe(self) -> str:
        label = f"{self.key}={self.placeholder}" if self.placeholder else self.key
        return f"Label {listed(self.nodes) if len(self.nodes) < 4 else counted(len(self.nodes), 'node')} with {label}"

    def costs(self) -> list[str]:
        costs = ["New nodes need the label too."]
        if self.placeholder:
            costs.append(f"{self.placeholder!r} is a stand-in: use each node's real {domain_noun(self.key)}.")
        return costs


class UseTopologyKey(Remedy, frozen=True):
    key: str

    def describe(self) -> str:
        return f"Set topologyKey to {self.key}"


def detect_missing_labels(target: PodTarget, scene: Scene) -> list[tuple[Link, TopologyLabelMissing]]:
    """Find each of the pod's rules, the scheduler's defaults too, whose key some usable node lacks."""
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
            links.append((Link(cause, target.location(path), _remedies(cause, target, path, state)), cause))
    return links


def detect_excluding_label(blockage: Blockage, nodes: list[str]) -> list[Link]:
    keys = {each.key for each in blockage.evidence(nodes, MissingTopologyKey)}
    gaps = detect_missing_labels(blockage.target, blockage.scene)
    return [link for link, cause in gaps if cause.key in keys and cause.rule in ("hard", "affinity")]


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
        remedies.append(UseTopologyKey(cause.similar_key, edits=target.setting(path, topologyKey=cause.similar_key)))
    is_known = bool(cause.similar_key) or cause.key == labels.HOSTNAME
    edits = []
    for node in (state.nodes[name] for name in cause.unlabelled):
        value = node.metadata.labels.get(cause.similar_key, node.name) if is_known else _ONE_DOMAIN
        edits.append(Edit(node.ref, ("metadata", "labels", cause.key), value))
    remedies.append(LabelTopology(cause.key, cause.unlabelled, "" if is_known else _ONE_DOMAIN, edits=tuple(edits)))
    if cause.key == labels.HOSTNAME or cause.similar_key:
        return remedies
    if cause.rule == "default":
        remedies += [*spread_by(target, labels.HOSTNAME, hard=False), *spread_by(target, labels.HOSTNAME, hard=True)]
    elif path and (path[0] == "affinity" or spread_by(target, labels.HOSTNAME, hard=cause.rule == "hard")):
        remedies.append(UseTopologyKey(labels.HOSTNAME, edits=target.setting(path, topologyKey=labels.HOSTNAME)))
    return remedies
