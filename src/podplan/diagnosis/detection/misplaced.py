"""Finds why pods lie badly. A rule that cannot work is blamed first, and then the scores are not."""

from podplan.cluster.label_columns import label_of
from podplan.diagnosis.causes.base import Link
from podplan.diagnosis.causes.placement.preferences import (
    Preference,
    node_preference,
    spread_preference,
    term_preference,
)
from podplan.diagnosis.causes.placement.rollout_skews_spread import detect_rollout_skew
from podplan.diagnosis.causes.placement.scale_in_skews_spread import detect_scale_in_skew
from podplan.diagnosis.causes.placement.selector_matches_nothing import detect_idle_selectors
from podplan.diagnosis.causes.placement.spread_domain_absent import detect_late_nodes
from podplan.diagnosis.causes.placement.topology_label_missing import detect_unlabelled
from podplan.diagnosis.detection.soft_rules import why_preference_lost
from podplan.diagnosis.remedies.edit_target import PodTarget
from podplan.diagnosis.scene import Scene
from podplan.objects import labels
from podplan.scheduler.plugins.spread_rules import SpreadRule
from podplan.simulation.symptoms import PiledUp, PreferenceBroken, Skewed

# Reconstructing an old decision copies the cluster. Beyond this many pods, that is not done for a mere `info`.
_MOST_PODS_FOR_INFO = 5000


def why_piled_up(symptom: PiledUp, scene: Scene) -> list[Link]:
    target = PodTarget.of_newest(symptom.subject, scene)
    pod = target.pod.template
    links = detect_idle_selectors(target, scene)
    rules = [rule for rule in _rules(target, scene) if rule.members in pod.sets]
    terms = [term for term in pod.terms if term.anti and scene.state.catalog.selects(term.query, pod)]
    if links and not terms and all(rule.position is None for rule in rules):
        return links
    if late := detect_late_nodes(symptom.pod_ids, target, scene):
        return links + late
    unlabelled = detect_unlabelled(
        target, scene, lambda gap: symptom.node in gap.unlabelled or gap.nodes - len(gap.unlabelled) < 2
    )
    if unlabelled:
        return links + unlabelled
    if rules and (drifted := detect_scale_in_skew(symptom, rules[0], target, scene)):
        return links + drifted
    soft = [term_preference(term, target) for term in terms if term.weight]
    soft += [spread_preference(rule, target, 1) for rule in rules if not rule.hard]
    for preference in soft:
        if found := _decisions(preference, symptom, target, scene):
            return links + found
    return links + [link for rule in rules for link in detect_rollout_skew(symptom, rule, target, scene)]


def why_skewed(symptom: Skewed, scene: Scene) -> list[Link]:
    target = PodTarget.of_newest(symptom.subject, scene)
    rule = next((r for r in _rules(target, scene) if (r.key, r.hard) == (symptom.topology_key, symptom.hard)), None)
    if rule is None:
        return []
    ends, nodes = (symptom.counts[0][0], symptom.counts[-1][0]), scene.state.nodes
    at_ends = {node.name for node in nodes.objects if label_of(node, rule.key) in ends}
    unlabelled = detect_unlabelled(
        target, scene, lambda gap: gap.key in rule.required_keys and not at_ends.isdisjoint(gap.unlabelled)
    )
    if links := unlabelled or detect_scale_in_skew(symptom, rule, target, scene):
        return links
    if not rule.hard:
        links = _decisions(spread_preference(rule, target, rule.max_skew), symptom, target, scene)
    return links or detect_rollout_skew(symptom, rule, target, scene)


def why_preference_broken(symptom: PreferenceBroken, scene: Scene) -> list[Link]:
    target, term = PodTarget.of_newest(symptom.subject, scene), symptom.term
    if term is None:
        return _decisions(node_preference(target), symptom, target, scene)
    key = term.topology_key
    if term.anti and key == labels.HOSTNAME and (late := detect_late_nodes(symptom.pod_ids, target, scene)):
        return late
    nodes = {scene.pod(pod_id).node for pod_id in symptom.pod_ids}
    unlabelled = detect_unlabelled(target, scene, lambda gap: gap.key == key and nodes <= set(gap.unlabelled))
    return unlabelled or _decisions(term_preference(term, target), symptom, target, scene)


def _rules(target: PodTarget, scene: Scene) -> list[SpreadRule]:
    """Return the pod's spread rules, with the one by node first."""
    pod = target.pod.template
    rules = scene.profile_for(pod).spread_rules(pod, scene.state)
    return sorted(rules, key=lambda rule: rule.key != labels.HOSTNAME)


def _decisions(
    preference: Preference, symptom: PiledUp | Skewed | PreferenceBroken, target: PodTarget, scene: Scene
) -> list[Link]:
    if symptom.severity == "info" and len(scene.state.pods) > _MOST_PODS_FOR_INFO:
        return []
    return why_preference_lost(preference, symptom.pod_ids, target, scene)
