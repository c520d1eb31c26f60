"""A spread constraint counts old and new pods together, so skew is left once the old ones go."""

from podplan.diagnosis.causes.base import Cause, Link
from podplan.diagnosis.remedies.base import Harm, Remedy
from podplan.diagnosis.remedies.edit_target import PodTarget
from podplan.diagnosis.remedies.spreading import Rebalance
from podplan.diagnosis.scene import Scene
from podplan.diagnosis.wording.phrases import domain_noun, named
from podplan.diagnosis.wording.symptoms import skew_in_words
from podplan.objects import labels
from podplan.objects.edits import Edit
from podplan.objects.workloads import Deployment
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


class CountOneRevision(Remedy, frozen=True):
    key: str

    def describe(self) -> str:
        return f"Add pod-template-hash to the matchLabelKeys of the {domain_noun(self.key)} spread"


class ReplaceInPlace(Remedy, frozen=True):
    """One old pod goes before each new one comes."""

    harm = Harm.MINOR

    def describe(self) -> str:
        return "Set maxSurge to 0 and maxUnavailable to 1"

    def costs(self) -> list[str]:
        return ["Rollouts take longer, and run one replica short."]


def detect_rollout_skew(skew: Skewed | PiledUp, rule: SpreadRule, target: PodTarget, scene: Scene) -> list[Link]:
    """True if the rule counts every revision, and one has replaced another."""
    one_revision = any(clause.key == labels.POD_TEMPLATE_HASH for clause in rule.selector)
    if one_revision or not isinstance(target.written, Deployment) or not _has_rolled(target, scene):
        return []
    path = target.rule_path(rule)
    remedies: list[Remedy] = []
    if path and target.release.spread_match_label_keys:
        keys = [*(target.value_at((*path, "matchLabelKeys")) or ()), labels.POD_TEMPLATE_HASH]
        remedies.append(CountOneRevision(rule.key, edits=target.setting(path, matchLabelKeys=keys)))
    rolling = ("spec", "strategy", "rollingUpdate")
    in_place = Edit(target.ref, (*rolling, "maxSurge"), 0), Edit(target.ref, (*rolling, "maxUnavailable"), 1)
    remedies += [ReplaceInPlace(edits=in_place), Rebalance(target.ref)]
    return [Link(RolloutSkewsSpread(skew, subject=target.ref), target.location(path), remedies)]


def _has_rolled(target: PodTarget, scene: Scene) -> bool:
    start = scene.world.start
    then, now = (owners.controllers.get(target.ref) for owners in (start.owners, scene.world.owners))
    if getattr(now, "generation", 0) > getattr(then, "generation", 0):
        return True
    gone = (pod for pod in start.owners.pods_of(target.ref, start.state) if not scene.state.pods[pod.id])
    return any(pod.node and pod.owner != target.pod.owner for pod in gone)
