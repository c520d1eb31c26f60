"""Like groups in different zones take the same pods, and a scale-up leaves them uneven."""

from podplan.autoscaler.scale_up.balancing import dissimilarities
from podplan.autoscaler.templates.differences import Difference
from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.remedies.autoscaler_flags import set_flags
from podplan.diagnosis.remedies.node_groups import group_location
from podplan.diagnosis.scene import Scene
from podplan.objects import labels
from podplan.objects.phrases import listed
from podplan.simulation.addons.cluster_autoscaler.concerns import GroupsUneven


class GroupsNotBalanced(Cause, frozen=True):
    id = "groups-not-balanced"
    title = "The autoscaler does not treat node groups as similar"

    # Each group with its zone and size. The one that grew comes first.
    sizes: tuple[tuple[str, str, int], ...]
    balancing: bool
    twin: str
    difference: Difference | None

    def describe(self) -> str:
        sizes = listed(f"{name} ({zone}) at {size}" for name, zone, size in self.sizes)
        reasons = [] if self.balancing else ["--balance-similar-node-groups is off"]
        if self.difference:
            aspect, key, own, other = self.difference
            field = f"the label {key}" if aspect == "label" else key
            reasons.append(f"{self.twin} is not similar, for {field} ({other or 'none'} against {own or 'none'})")
        why = ", and ".join(reasons) or "balancing shares out only new nodes, among the groups that take the same pods"
        return f"The scale-up leaves {sizes}: {why}."


def detect_uneven_groups(symptom: GroupsUneven, scene: Scene) -> list[Link]:
    setup = scene.autoscaler
    group = setup.by_name[symptom.sizes[0][0]]
    assert scene.scan_loop is not None
    twins = dict(symptom.sizes[1:])
    pairs = [
        (chosen.template, option.template)
        for decision in scene.scan_loop.history.decisions
        if (chosen := decision.scale_up.chosen) and chosen.group.name == group.name
        for option in decision.scale_up.options
        if option.group.name in twins
    ]
    apart = [(twin.group.name, each) for own, twin in pairs for each in dissimilarities(own, twin, setup)]
    balancing = setup.settings.balance_similar_node_groups
    twin, difference = apart[0] if apart else ("", None)
    sizes = tuple((name, setup.by_name[name].zones[0], size) for name, size in symptom.sizes)
    flags = [] if balancing else ["--balance-similar-node-groups=true"]
    if apart and all(each.aspect == "label" for _, each in apart) and not setup.settings.balancing_label:
        ignored = dict.fromkeys(f"--balancing-ignore-label={each.key}" for _, each in apart)
        flags = [*flags, *ignored] if setup.release.has_balancing_ignore_label else []
    elif apart:
        by_type = setup.release.has_balancing_label and not setup.settings.balancing_ignore_label
        flags = [*flags, f"--balancing-label={labels.INSTANCE_TYPE}"] if by_type else []
    remedies = set_flags(flags, group, scene) if flags else []
    cause = GroupsNotBalanced(sizes, balancing, twin, difference, subject=symptom.subject)
    return [Link(cause, group_location(group), remedies)]
