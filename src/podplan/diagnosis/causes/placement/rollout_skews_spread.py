"""A spread constraint counts old and new pods together, so skew is left once the old ones go."""

from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.remedies.edit_target import PodTarget
from podplan.diagnosis.remedies.rollouts import count_one_revision, replace_in_place
from podplan.diagnosis.remedies.spreading import rebalance
from podplan.diagnosis.scene import Scene
from podplan.diagnosis.wording.symptoms import skew_in_words
from podplan.objects.phrases import named
from podplan.scheduler.plugins.spread_rules import SpreadRule
from podplan.simulation.symptoms import PiledUp, Skewed


class RolloutSkewsSpread(Cause, frozen=True):
    id = "rollout-skews-spread"
    title = "A rollout can end above maxSkew"

    skew: Skewed | PiledUp

    def describe(self) -> str:
        return (
            f"A rollout of {named(self.subject)} can end {skew_in_words(self.skew)}: its spread constraint counts "
            "old and new pods together, and then the old ones go."
        )


def detect_rollout_skew(skew: Skewed | PiledUp, rule: SpreadRule, target: PodTarget, scene: Scene) -> list[Link]:
    """Blame a rollout if the rule counts every revision, and one has replaced another."""
    one_revision = any(clause.key == target.revision_label for clause in rule.selector)
    if one_revision or not target.owns_replica_sets or not _has_rolled(target, scene):
        return []
    path = target.rule_path(rule)
    remedies = count_one_revision(target, [path] if path else [])
    remedies += [*replace_in_place(target.ref, scene), rebalance(target.ref)]
    return [Link(RolloutSkewsSpread(skew, subject=target.ref), target.location(path), remedies)]


def _has_rolled(target: PodTarget, scene: Scene) -> bool:
    start = scene.world.start
    then, now = (owners.controllers.get(target.ref) for owners in (start.owners, scene.world.owners))
    if now and now.generation > (then.generation if then else 0):
        return True
    gone = (pod for pod in start.owners.pods_of(target.ref, start.state) if not scene.state.pods[pod.id])
    return any(pod.node and pod.owner != target.pod.owner for pod in gone)
