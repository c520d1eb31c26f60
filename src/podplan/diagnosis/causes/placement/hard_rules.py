"""Required anti-affinity and hard spread constraints that leave a pod no node."""

from typing import ClassVar

from podplan.cluster.label_columns import label_of
from podplan.diagnosis.causes.placement.blockage import Blockage, Obstacle
from podplan.diagnosis.causes.placement.no_match import uncordon
from podplan.diagnosis.causes.placement.owner import Owner
from podplan.diagnosis.causes.placement.spreading import Soften, prefer_term, spread_by, without_term
from podplan.diagnosis.model import Cause, Link, Remedy
from podplan.objects.node import Node
from podplan.objects.origin import FieldPath
from podplan.scheduler.evidence import AntiAffinityConflict, Rejection, TooSkewed
from podplan.scheduler.plugins.spread_rules import SpreadRule


class AntiAffinityBlocks(Cause, frozen=True):
    id: ClassVar[str] = "anti-affinity-blocks"

    # One for each domain that the rule closes.
    blockers: tuple[AntiAffinityConflict, ...]
    # Whether that is every domain that the pod could use.
    everywhere: bool
    # The workload that has the rule.
    rule_of: str
    only_siblings: bool
    replicas: int


class SpreadCountsUnusableDomain(Cause, frozen=True):
    id: ClassVar[str] = "spread-counts-unusable-domain"

    skew: TooSkewed
    # Why the emptiest domain takes no pod. None if it is minDomains that holds the minimum at 0.
    refusal: Rejection | None
    domains: int
    min_domains: int


class ReplaceWithSpread(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    key: str


class NarrowSelector(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    workload: str


class HonourTaints(Remedy, frozen=True):
    key: str


class HonourNodeAffinity(Remedy, frozen=True):
    key: str


class LowerMinDomains(Remedy, frozen=True):
    harm: ClassVar[int] = 1

    domains: int


def anti_affinity_blocks(blockage: Blockage, nodes: list[str], *, everywhere: bool) -> list[Link]:
    by_rule: dict[object, dict[str, AntiAffinityConflict]] = {}
    for each in blockage.evidence(nodes, AntiAffinityConflict):
        by_rule.setdefault((each.term, each.own_rule), {})[each.domain] = each
    rules = sorted(by_rule.values(), key=len, reverse=True)
    return [_repelled(blockage, tuple(each.values()), everywhere and len(rules) == 1) for each in rules]


def _repelled(blockage: Blockage, blockers: tuple[AntiAffinityConflict, ...], everywhere: bool) -> Link:
    scene, first = blockage.scene, blockers[0]
    state, term = scene.state, first.term
    names = {each.other for each in blockers}
    members = state.catalog.matching(term.query) if first.own_rule else state.catalog.carrying(term)
    others = [pod for pod in state.pods_in(members) if pod.key in names]
    holder = blockage.owner if first.own_rule else Owner.of(others[0], scene)
    only_siblings = all(scene.workload_of(pod) == blockage.owner.ref for pod in others)
    path = holder.term_path(term)
    remedies = list(blockage.more_nodes)
    if path and not only_siblings and state.catalog.selects(term.query, holder.pod.template):
        remedies.insert(0, NarrowSelector(holder.ref, edits=holder.setting(path, labelSelector=holder.selector)))
    if path and only_siblings:
        for spread in spread_by(holder, term.topology_key, hard=True):
            remedies.append(ReplaceWithSpread(term.topology_key, edits=without_term(holder, path) + spread.edits))
    remedies += prefer_term(holder, term)
    workload = scene.workload(blockage.owner.ref)
    replicas = workload.replicas if workload else 0
    cause = AntiAffinityBlocks(blockers, everywhere, holder.ref, only_siblings, replicas, subject=blockage.owner.ref)
    return Link(cause, holder.place(path), remedies)


def spread_counts_unusable_domain(blockage: Blockage, nodes: list[str]) -> list[Link]:
    owner, state, pod = blockage.owner, blockage.scene.state, blockage.pod.template
    skew = min(blockage.evidence(nodes, TooSkewed), key=lambda each: each.count)
    rules = blockage.scene.world.start.setup.profile_for(pod).spread_rules(pod, state)
    rule = next(each for each in rules if each.hard and each.key == skew.key)
    path, counted = owner.rule_path(rule), rule.counted_domains(pod, state)
    domains, refusal = len(counted.occupied), None
    if skew.lowest_domain is None:
        lowered = owner.setting(path, minDomains=domains if domains > 1 else None)
        remedies: list[Remedy] = [LowerMinDomains(domains, edits=lowered)]
    else:
        inside = [
            node for node in blockage.rejections if counted.value_at(state.nodes.row_of[node]) == skew.lowest_domain
        ]
        closest = blockage.closest(inside)
        refusal = blockage.first(closest, Obstacle.OUT_OF_USE, Obstacle.TAINT, Obstacle.LABELS)
        remedies = [*_policies(owner, rule, path, blockage.obstacles[closest]), *uncordon(blockage, closest)]
    remedies += [each for each in blockage.more_nodes if _lifts_the_cap(each, skew)]
    if spread_by(owner, rule.key, hard=False):
        remedies.append(Soften(rule.key, False, edits=owner.setting(path, whenUnsatisfiable="ScheduleAnyway")))
    cause = SpreadCountsUnusableDomain(skew, refusal, domains, rule.min_domains, subject=owner.ref)
    return [Link(cause, owner.place(path), remedies)]


def lies_in_emptiest_domain(node: str, cause: SpreadCountsUnusableDomain, blockage: Blockage) -> bool:
    return label_of(blockage.scene.state.nodes[node], cause.skew.key) == cause.skew.lowest_domain


def _lifts_the_cap(remedy: Remedy, skew: TooSkewed) -> bool:
    """Nodes elsewhere would be capped like the rest, so each would take one pod or so."""
    nodes = (each for each in remedy.created if isinstance(each, Node))
    return skew.lowest_domain is None or any(label_of(node, skew.key) == skew.lowest_domain for node in nodes)


def _policies(owner: Owner, rule: SpreadRule, path: FieldPath | None, obstacles: frozenset[Obstacle]) -> list[Remedy]:
    """Honouring taints is offered for a domain that is merely full too, since it is the usual advice."""
    if not owner.release.spread_node_policies:
        return []
    if Obstacle.LABELS in obstacles and not rule.honours_affinity:
        return [HonourNodeAffinity(rule.key, edits=owner.setting(path, nodeAffinityPolicy="Honor"))]
    return [] if rule.honours_taints else [HonourTaints(rule.key, edits=owner.setting(path, nodeTaintsPolicy="Honor"))]
