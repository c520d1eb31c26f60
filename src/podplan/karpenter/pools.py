"""A NodePool as the solver sees it: what it may launch, and what each such type has left beside its DaemonSets.

Upstream: controllers/provisioning/scheduling/nodeclaimtemplate.go, and buildDaemonOverheadGroups in scheduler.go.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from podplan.cluster.arrays import Ints, Mask, Memo
from podplan.cluster.template import Template
from podplan.karpenter.needs import ALL_EFFECTS, Needs
from podplan.karpenter.refusals import LabelConflict, PortTaken, Refusal, TooFewValues, TooLarge, Untolerated, Unusable
from podplan.karpenter.releases import KarpenterRelease
from podplan.karpenter.requirements import ALIASES, Requirements, Values, from_expressions, of_labels
from podplan.karpenter.type_table import TypeTable
from podplan.objects import labels
from podplan.objects.affinity import untolerated
from podplan.objects.karpenter import INITIALIZED, NODE_POOL, REGISTERED, NodePool, seconds_or_never
from podplan.objects.quantity import Amounts, amounts
from podplan.scheduler.plugins.node_ports import clashing_ports
from podplan.sources.karpenter.catalogue import Catalogue

# The name of `limits.nodes`, which counts like a resource.
NODES = "nodes"
# No selector can name it, since it is not a valid label value.
_HOST_TO_COME = "a new host"


class Opening(NamedTuple):
    """A new claim with one pod, before topology and limits have their say."""

    requirements: Requirements
    types: Mask


class Pool:
    """It never changes, and remembers what it has worked out for each kind of pod."""

    def __init__(
        self,
        written: NodePool,
        catalogue: Catalogue,
        table: TypeTable,
        daemons: Sequence[Template],
        release: KarpenterRelease,
    ) -> None:
        template, node_class = written.spec.template, written.node_class_ref
        self.written = written
        self.name = written.name
        self.catalogue = catalogue
        self.table = table
        self.taints = template.spec.taints
        self.labels = template.metadata.labels | {NODE_POOL: self.name}
        if node_class.group and node_class.kind:
            self.labels[f"{node_class.group}/{node_class.kind.lower()}"] = node_class.name
        self.limits = {key: n for key, n in amounts(written.spec.limits).items() if key != NODES or release.node_limit}
        self.min_values = {
            ALIASES.get(each.key, each.key): each.min_values for each in template.spec.requirements if each.min_values
        }
        # None if it never consolidates.
        self.consolidate_after = seconds_or_never(written.spec.disruption.consolidate_after)
        self._declared = from_expressions(template.spec.requirements) & of_labels(template.metadata.labels)
        always = {REGISTERED: "true", INITIALIZED: "true", labels.HOSTNAME: _HOST_TO_COME}
        self.requirements = self._declared & of_labels(self.labels | always)
        self._all_daemons = daemons
        self._release = release
        self._room: dict[str, Ints] = {}
        self._memo = Memo(65536)

    @cached_property
    def unusable(self) -> Unusable | None:
        """Why it launches nothing for any pod, as far as its own object says."""
        if not self.written.ready:
            return Unusable("not-ready", pool=self.name)
        if self.written.metadata.deletion_timestamp:
            return Unusable("deleting", pool=self.name)
        if self.written.spec.replicas is not None:
            return Unusable("fixed-replicas", pool=self.name)
        return None if self.table.types else Unusable("no-catalogue", pool=self.name)

    def domains(self, key: str) -> list[str]:
        """List the values of a label that the pool's nodes may have. Karpenter counts them whoever asks."""

        def find() -> list[str]:
            declared = self._declared[key]
            return sorted(declared.listed.union(filter(declared.__contains__, self.table.values_of(key))))

        return self._memo.once(("domains", key), find)

    def room(self, resource: str) -> Ints:
        column = self._room.get(resource)
        if column is None:
            column = self.table.allocatable(resource).copy()
            for daemon, types in self._daemons:
                column[types] -= 1 if resource == "pods" else daemon.demand.real.get(resource, 0)
            self._room[resource] = column
        return column

    def holding(self, types: Mask, requests: Amounts) -> Mask:
        for resource, amount in requests.items():
            types = types & (self.room(resource) >= amount)
        return types

    def openings(self, needs: Needs) -> list[Opening] | Refusal:
        """Return the ways in which a new claim could hold the pod: one for each place where its volumes can be."""
        return self._memo.once(needs, lambda: self._openings(needs))

    def too_few_values(self, types: Mask, min_values: Mapping[str, int]) -> list[TooFewValues]:
        counts = ((key, wanted, len(self.table.values_of(key, types))) for key, wanted in min_values.items())
        return [TooFewValues(key, wanted, found, pool=self.name) for key, wanted, found in counts if found < wanted]

    def _openings(self, needs: Needs) -> list[Opening] | Refusal:
        if self.unusable:
            return self.unusable
        if taints := untolerated(self.taints, needs.tolerations, ALL_EFFECTS):
            return Untolerated(taints[0], pool=self.name)
        if not self.table.matching(self.requirements).any():
            return Unusable("no-types", pool=self.name)
        ways = [self._opening(needs, volumes) for volumes in needs.volumes]
        refusals = [each for each in ways if isinstance(each, Refusal)]
        return [each for each in ways if isinstance(each, Opening)] or refusals[0]

    def _opening(self, needs: Needs, volumes: Requirements) -> Opening | Refusal:
        requirements, table = self.requirements, self.table
        for wanted, for_volume in ((needs.requirements, False), (volumes, True)):
            if conflict := requirements.conflict(wanted, table.well_known):
                return LabelConflict(*conflict, for_volume, pool=self.name)
            if not table.matching(requirements & wanted).any():
                return LabelConflict(*self._unoffered(requirements, wanted), for_volume, pool=self.name)
            requirements &= wanted
        types = table.matching(requirements)
        if needs.template.host_ports and self._release.daemon_ports:
            types = types & ~self._with_port_taken(needs.template)
            if not types.any():
                return PortTaken(pool=self.name)
        fitting = self.holding(types, needs.requests)
        # Even a resource that the pod does not ask for must suffice for the daemons.
        fitting = self.holding(fitting, {name: 0 for daemon, _ in self._daemons for name in daemon.demand.real})
        return Opening(requirements, fitting) if fitting.any() else self._too_large(types, needs.requests)

    def _unoffered(self, requirements: Requirements, wanted: Requirements) -> tuple[str, Values, Values]:
        """Find the first demand that leaves no type, and what the types that were left have instead."""
        for key, values in wanted.by_key.items():
            narrower = requirements.narrowed(key, values)
            if not self.table.matching(narrower).any():
                offered = Values.of(*self.table.values_of(key, self.table.matching(requirements)))
                return key, values, offered & requirements[key]
            requirements = narrower
        raise AssertionError("the demands leave no type only together")

    def _too_large(self, types: Mask, requests: Amounts) -> TooLarge:
        most = {resource: max(0, int(self.room(resource)[types].max())) for resource in requests}
        tightest = min(requests, key=lambda resource: most[resource] / requests[resource])
        return TooLarge(tightest, requests[tightest], most[tightest], pool=self.name)

    def _with_port_taken(self, pod: Template) -> Mask:
        taken, clashing = np.zeros(len(self.table.types), np.bool_), set(clashing_ports(pod))
        for daemon, types in self._daemons:
            if not clashing.isdisjoint(daemon.tags):
                taken |= types
        return taken

    @cached_property
    def _daemons(self) -> list[tuple[Template, Mask]]:
        """Each DaemonSet that is expected on the pool's nodes, with the types that it runs on."""
        found, table = [], self.table
        for daemon in self._all_daemons:
            if untolerated(self.taints, daemon.spec.tolerations):
                continue
            terms = daemon.node_terms if self._release.all_daemon_terms else daemon.node_terms[:1]
            met = [t for t in map(from_expressions, terms) if not self.requirements.conflict(t, table.well_known)]
            if met and self._release.daemons_by_type:
                found.append((daemon, np.logical_or.reduce([table.matching(term) for term in met])))
            elif met:
                found.append((daemon, np.ones(len(table.types), np.bool_)))
        return found
