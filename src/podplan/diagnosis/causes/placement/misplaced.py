"""Why pods lie badly. A rule that cannot work is blamed first, and then the scores are not."""

from podplan.cluster.label_columns import label_of
from podplan.diagnosis.causes.placement import preferences
from podplan.diagnosis.causes.placement.drift import rollout_skews, scale_in_skews
from podplan.diagnosis.causes.placement.idle_selectors import idle_selectors
from podplan.diagnosis.causes.placement.late_nodes import nodes_joined_later
from podplan.diagnosis.causes.placement.owner import Owner
from podplan.diagnosis.causes.placement.soft_rules import broken_preference
from podplan.diagnosis.causes.placement.topology_labels import label_gaps
from podplan.diagnosis.model import Link
from podplan.diagnosis.scene import Scene
from podplan.objects import labels
from podplan.scheduler.plugins.spread_rules import SpreadRule
from podplan.simulation.symptoms import PiledUp, PreferenceBroken, Skewed

# Reconstructing an old decision copies the cluster. Beyond this many pods, that is not done for a mere `info`.
_MOST_PODS_FOR_INFO = 5000


def piled_up(symptom: PiledUp, scene: Scene) -> list[Link]:
    owner = Owner.of_workload(symptom.subject, scene)
    pod = owner.pod.template
    links = idle_selectors(owner, scene)
    rules = [rule for rule in _rules(owner, scene) if rule.members in pod.sets]
    terms = [term for term in pod.terms if term.anti and scene.state.catalog.selects(term.query, pod)]
    if links and not terms and all(rule.position is None for rule in rules):
        return links
    if late := nodes_joined_later(symptom.pod_ids, owner, scene):
        return links + late
    unlabelled = [
        link
        for link, cause in label_gaps(owner, scene)
        if symptom.node in cause.unlabelled or cause.nodes - len(cause.unlabelled) < 2
    ]
    if unlabelled:
        return links + unlabelled
    if rules and (drifted := scale_in_skews(symptom, rules[0], owner, scene)):
        return links + drifted
    soft = [preferences.of_term(term, owner) for term in terms if term.weight]
    soft += [preferences.of_rule(rule, owner, 1) for rule in rules if not rule.hard]
    for preference in soft:
        if found := _decisions(preference, symptom, owner, scene):
            return links + found
    return links + [link for rule in rules for link in rollout_skews(symptom, rule, owner, scene)]


def skewed(symptom: Skewed, scene: Scene) -> list[Link]:
    owner = Owner.of_workload(symptom.subject, scene)
    rule = next((r for r in _rules(owner, scene) if (r.key, r.hard) == (symptom.topology_key, symptom.hard)), None)
    if rule is None:
        return []
    ends, nodes = (symptom.counts[0][0], symptom.counts[-1][0]), scene.state.nodes
    unlabelled = [
        link
        for link, cause in label_gaps(owner, scene)
        if cause.key in rule.required_keys and any(label_of(nodes[name], rule.key) in ends for name in cause.unlabelled)
    ]
    if links := unlabelled or scale_in_skews(symptom, rule, owner, scene):
        return links
    if not rule.hard:
        links = _decisions(preferences.of_rule(rule, owner, rule.max_skew), symptom, owner, scene)
    return links or rollout_skews(symptom, rule, owner, scene)


def preference_broken(symptom: PreferenceBroken, scene: Scene) -> list[Link]:
    owner, term = Owner.of_workload(symptom.subject, scene), symptom.term
    if term is None:
        return _decisions(preferences.of_node_affinity(owner), symptom, owner, scene)
    if (
        term.anti
        and term.topology_key == labels.HOSTNAME
        and (late := nodes_joined_later(symptom.pod_ids, owner, scene))
    ):
        return late
    nodes = {scene.pod(pod_id).node for pod_id in symptom.pod_ids}
    unlabelled = [
        link
        for link, cause in label_gaps(owner, scene)
        if cause.key == term.topology_key and nodes <= set(cause.unlabelled)
    ]
    return unlabelled or _decisions(preferences.of_term(term, owner), symptom, owner, scene)


def _rules(owner: Owner, scene: Scene) -> list[SpreadRule]:
    """The rule for single nodes comes first."""
    pod = owner.pod.template
    rules = scene.world.start.setup.profile_for(pod).spread_rules(pod, scene.state)
    return sorted(rules, key=lambda rule: rule.key != labels.HOSTNAME)


def _decisions(
    preference: preferences.Preference, symptom: PiledUp | Skewed | PreferenceBroken, owner: Owner, scene: Scene
) -> list[Link]:
    if symptom.severity == "info" and len(scene.state.pods) > _MOST_PODS_FOR_INFO:
        return []
    return broken_preference(preference, symptom.pod_ids, owner, scene)
