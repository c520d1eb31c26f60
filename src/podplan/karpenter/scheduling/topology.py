"""Counts pods by domain while a plan is made, and says where each spread or affinity rule lets the next one go.

Upstream: controllers/provisioning/scheduling/topology.go and topologygroup.go.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from podplan.cluster.arrays import Ints, Mask, all_of
from podplan.cluster.label_columns import Domains
from podplan.cluster.live_pod import LivePod
from podplan.cluster.template import PodSet, Template
from podplan.karpenter.needs import ALL_EFFECTS, Needs, Rule, Terms
from podplan.karpenter.requirements import Requirements, Values, from_expressions
from podplan.karpenter.snapshot import Snapshot
from podplan.objects import labels
from podplan.objects.affinity import untolerated
from podplan.objects.node import Taint


class HostTally:
    """A rule by hostname. Every claim is a new, empty domain, so the least count is always 0."""

    def __init__(self, rule: Rule, by_row: Ints) -> None:
        self.rule = rule
        self._by_row = by_row
        # By the claim's number.
        self._by_claim: Counter[int] = Counter()

    def nodes_for(self, needs: Needs) -> Mask:
        least, most = self._bounds(needs)
        return self._by_row >= least if least else self._by_row <= most

    def admits(self, needs: Needs, claim: int) -> bool:
        least, most = self._bounds(needs)
        return least <= self._by_claim[claim] <= most

    def count_on_node(self, row: int) -> None:
        self._by_row[row] += 1

    def count_on_claim(self, claim: int, requirements: Requirements) -> None:
        self._by_claim[claim] += 1

    def _bounds(self, needs: Needs) -> tuple[int, float]:
        """Return how many of the rule's pods a host must have, and may have, to take this one."""
        rule = self.rule
        if rule.kind == "anti-affinity":
            return 0, 0
        is_member = rule.members in needs.template.sets
        if rule.kind == "spread":
            return 0, rule.max_skew - is_member
        is_first = is_member and not self._by_claim and not self._by_row.any()
        return int(not is_first), np.inf


class DomainTally:
    """A rule by any other label, such as the zone."""

    def __init__(self, rule: Rule, column: Domains, counts: dict[str, int]) -> None:
        self.rule = rule
        self._column = column
        self._counts = counts

    def open_domains(self, needs: Needs) -> list[str]:
        rule, wanted = self.rule, needs.strict[self.rule.key]
        counts = {domain: count for domain, count in self._counts.items() if domain in wanted}
        if rule.kind == "anti-affinity":
            return [domain for domain, count in counts.items() if not count]
        is_member = rule.members in needs.template.sets
        if rule.kind == "affinity":
            return [domain for domain, count in counts.items() if count] or (list(counts) if is_member else [])
        least = min(counts.values(), default=0) if len(counts) >= rule.min_domains else 0
        return [domain for domain, count in counts.items() if count + is_member - least <= rule.max_skew]

    def nodes_for(self, needs: Needs) -> Mask:
        column = self._column
        by_code = np.zeros(column.size, np.bool_)
        by_code[[column.code_of[each] for each in self.open_domains(needs) if each in column.code_of]] = True
        return by_code.take(column.codes)

    def narrowings(self, needs: Needs, offered: Values) -> list[Values]:
        """Return what the rule may narrow a claim's domains to. Chance picks one; with none, the claim will not do."""
        domains = [each for each in self.open_domains(needs) if each in offered]
        if not domains:
            return []
        fewest = min(self._counts[each] for each in domains)
        if self.rule.kind == "spread" or (self.rule.kind == "affinity" and not fewest):
            return [Values.of(each) for each in domains if self._counts[each] == fewest]
        return [Values.of(*domains)]

    def count_on_node(self, row: int) -> None:
        if (domain := self._column.value_at(row)) is not None:
            self._count([domain])

    def count_on_claim(self, claim: int, requirements: Requirements) -> None:
        """A claim that may land in several domains blocks them all, but is nobody's partner."""
        domains = requirements[self.rule.key].listed
        if len(domains) == 1 or self.rule.kind == "anti-affinity":
            self._count(sorted(domains))

    def _count(self, domains: Iterable[str]) -> None:
        for domain in domains:
            self._counts[domain] = self._counts.get(domain, 0) + 1


Tally = HostTally | DomainTally


class Topology:
    def __init__(self, snapshot: Snapshot, pods: Sequence[LivePod], present: Mask) -> None:
        """`pods` are those being planned, which no longer count where they are. `present` are the nodes that stay."""
        self._snapshot = snapshot
        self._present = present
        self._tallies: dict[Rule, Tally] = {}
        self._counting: dict[PodSet, list[tuple[Tally, Mask | None]]] = {}
        self._for_needs: dict[Needs, list[Tally]] = {}
        self._moved: dict[Template, list[LivePod]] = {}
        for pod in pods:
            if pod.node:
                self._moved.setdefault(pod.template, []).append(pod)
        # A rule must count from the first pod on, also if its own pod comes last.
        for template in dict.fromkeys(pod.template for pod in pods):
            self.tallies(snapshot.needs(template))

    def tallies(self, needs: Needs) -> list[Tally]:
        found = self._for_needs.get(needs)
        if found is None:
            own = [self._tally(rule, needs) for rule in needs.rules]
            others = [self._tally(rule, None) for rule in self._snapshot.repelling(needs.template)]
            found = self._for_needs[needs] = own + others
        return found

    def count_on_node(self, pod: Template, row: int) -> None:
        for members in pod.sets:
            for tally, counted in self._counting.get(members, ()):
                if counted is None or counted[row]:
                    tally.count_on_node(row)

    def count_on_claim(self, pod: Template, claim: int, requirements: Requirements, taints: tuple[Taint, ...]) -> None:
        for members in pod.sets:
            for tally, _ in self._counting.get(members, ()):
                rule = tally.rule
                is_tolerated = rule.tolerations is None or not untolerated(taints, rule.tolerations, ALL_EFFECTS)
                if is_tolerated and _matches_any(rule.node_terms, requirements):
                    tally.count_on_claim(claim, requirements)

    def _tally(self, rule: Rule, owner: Needs | None) -> Tally:
        tally = self._tallies.get(rule)
        if tally is None:
            snapshot = self._snapshot
            tolerated = None if rule.tolerations is None else snapshot.tolerated(rule.tolerations)
            counted = all_of([snapshot.state.nodes.labels.matching(rule.node_terms), tolerated])
            by_row = self._count_by_row(rule, counted)
            if rule.key == labels.HOSTNAME:
                tally = HostTally(rule, by_row)
            else:
                tally = self._domain_tally(rule, owner, by_row, counted)
            self._tallies[rule] = tally
            self._counting.setdefault(rule.members, []).append((tally, counted))
        return tally

    def _count_by_row(self, rule: Rule, counted: Mask | None) -> Ints:
        state = self._snapshot.state
        by_row = state.counts(rule.members, state.nodes.labels.each_node, rule.counts_terminating)[1:].copy()
        for template, pods in self._moved.items():
            for pod in pods * template.sets.count(rule.members):
                by_row[state.nodes.row_of[pod.node]] -= rule.counts_terminating or not pod.terminating
        return by_row if counted is None else np.where(counted, by_row, 0)

    def _domain_tally(self, rule: Rule, owner: Needs | None, by_row: Ints, counted: Mask | None) -> DomainTally:
        column = self._snapshot.state.nodes.labels.domains(rule.key)
        # An affinity term looks only to the pools that its pod tolerates.
        tolerations = owner.tolerations if owner and rule.kind != "spread" else rule.tolerations
        counts = dict.fromkeys(self._snapshot.setup.domains(rule.key, tolerations), 0)
        pods = np.bincount(column.codes, by_row, column.size).tolist()
        present = self._present if counted is None else self._present & counted
        nodes = np.bincount(column.codes[present], minlength=column.size).tolist()
        for domain, pod_count, node_count in zip(column.values, pods, nodes, strict=True):
            if domain is not None and (pod_count or node_count):
                counts[domain] = int(pod_count)
        return DomainTally(rule, column, counts)


@lru_cache(maxsize=4096)
def _matches_any(terms: Terms, requirements: Requirements) -> bool:
    return any(not requirements.conflict(from_expressions(term)) for term in terms)
