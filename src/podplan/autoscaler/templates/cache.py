"""Which template a group has at a scan: a live node's, the remembered one, or the provider's description.

Upstream: processors/nodeinfosprovider/mixed_nodeinfos_processor.go.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import TypeVar

from podplan.autoscaler.observation import Observation
from podplan.autoscaler.readiness import Member, NodeReadiness
from podplan.autoscaler.setup import AutoscalerSetup
from podplan.autoscaler.templates.copied import copied_template
from podplan.autoscaler.templates.described import described_template, described_zones
from podplan.autoscaler.templates.template import NodeTemplate, TemplateSource
from podplan.cluster.choices import Chance, Choices
from podplan.objects.node_groups import NodeGroup
from podplan.objects.workloads import DaemonSet

T = TypeVar("T")

# More kinds of node than this in one group are not told apart.
_MOST_VARIANTS = 12


class NodeTemplateCache:
    """The memory of one autoscaler process."""

    def __init__(self, setup: AutoscalerSetup) -> None:
        self._setup = setup
        self._remembered: dict[str, NodeTemplate] = {}
        # When each remembered group was first seen without a node to copy.
        self._lost: dict[str, float] = {}

    def remember(self, readiness: NodeReadiness, seen: Observation) -> None:
        def copies() -> dict[str, NodeTemplate]:
            return {
                group.name: self._copy_of(model, group, TemplateSource.MEMORY, seen)
                for group in self._setup.managed
                if (model := next(self._settled(group, readiness, seen.now), None))
            }

        live = self._once("to remember", readiness, seen, copies)
        self._remembered |= live
        self._lost = {name: self._lost.get(name, seen.now) for name in self._remembered if name not in live}
        for name, since in list(self._lost.items()):
            if seen.now - since >= self._setup.settings.node_info_cache_expire_time:
                del self._remembered[name], self._lost[name]

    def all_variants(self, readiness: NodeReadiness, seen: Observation) -> dict[str, dict[NodeTemplate, int]]:
        def by_group() -> dict[str, dict[NodeTemplate, int]]:
            return {group.name: self._variants(group, readiness, seen) for group in self._setup.managed}

        return self._once(tuple(self._remembered.values()), readiness, seen, by_group)

    def _variants(self, group: NodeGroup, readiness: NodeReadiness, seen: Observation) -> dict[NodeTemplate, int]:
        """Each template that the group may have now, with its odds: the real scan copies whichever node comes first."""
        kinds: defaultdict[int, list[Member]] = defaultdict(list)
        for member in self._settled(group, readiness, seen.now):
            kinds[member.kind].append(member)
        if kinds:
            commonest = sorted(kinds.values(), key=len, reverse=True)[:_MOST_VARIANTS]
            return {self._copy_of(own[0], group, TemplateSource.LIVE_NODE, seen): len(own) for own in commonest}
        if group.name in self._remembered:
            return {self._remembered[group.name]: 1}
        described = [described_template(group, zone, self._setup, seen.state) for zone in described_zones(group)]
        if any(described):
            return dict.fromkeys(filter(None, described), 1)
        young = readiness.groups[group.name].ready[:1]
        return {self._copy_of(member, group, TemplateSource.YOUNG_NODE, seen): 1 for member in young}

    def changes(self, readiness: NodeReadiness, now: float) -> Iterator[float]:
        """When a template may change although the cluster does not."""
        settling = self._setup.release.settling_time
        for group in self._setup.managed:
            if next(self._settled(group, readiness, now), None) is None:
                yield from (member.ready_since + settling for member in readiness.groups[group.name].ready)

    def _copy_of(self, member: Member, group: NodeGroup, source: TemplateSource, seen: Observation) -> NodeTemplate:
        """Most scans copy the same nodes, so their pods are gone through only after a daemon has changed."""
        key = (member, source, seen.residents, seen.state.store.epoch(DaemonSet))
        return self._setup.copies.once(
            key, partial(copied_template, group, member.node, source, self._setup, seen.state)
        )

    def _once(self, what: Hashable, readiness: NodeReadiness, seen: Observation, compute: Callable[[], T]) -> T:
        """Share the result among all scans, of any run, that would make the same templates."""
        young = readiness.young(seen.now, self._setup.release.settling_time)
        key = (self._setup, what, young, seen.residents, seen.state.store.epoch(DaemonSet))
        return seen.state.nodes.memo.once(key, compute)

    def _settled(self, group: NodeGroup, readiness: NodeReadiness, now: float) -> Iterator[Member]:
        settling = self._setup.release.settling_time
        for member in readiness.groups[group.name].ready:
            if (not settling or member.ready_since + settling < now) and not member.cordoned:
                yield member


def pick_template(variants: dict[NodeTemplate, int], choices: Choices) -> NodeTemplate | None:
    templates = list(variants)
    if len(templates) < 2:
        return next(iter(templates), None)
    return templates[choices.pick(Chance.CLOUD, len(templates), list(variants.values()))]
