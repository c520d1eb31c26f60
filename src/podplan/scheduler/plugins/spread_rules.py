"""Which spread constraints apply to a pod, which pods they count, and over which nodes.

Upstream: podtopologyspread/common.go.
"""

from typing import NamedTuple

from podplan.cluster.arrays import Ints, Mask, all_of
from podplan.cluster.label_columns import Domains
from podplan.cluster.object_store import pod_selector
from podplan.cluster.state import ClusterState
from podplan.cluster.template import PodSet, Template
from podplan.cluster.terms import PodQuery
from podplan.objects import labels
from podplan.objects.affinity import SpreadConstraint
from podplan.objects.meta import Kinds, KubeObject
from podplan.objects.policies import Service
from podplan.objects.selectors import NOTHING, Selector, combine, from_label_selector, from_labels, matches
from podplan.objects.workloads import SPREAD_OWNERS

SYSTEM_DEFAULTS = (
    SpreadConstraint(3, labels.HOSTNAME, "ScheduleAnyway"),
    SpreadConstraint(5, labels.ZONE, "ScheduleAnyway"),
)


class SpreadRule(NamedTuple):
    key: str
    max_skew: int
    hard: bool
    selector: Selector
    members: PodSet
    counts_itself: bool
    min_domains: int
    honours_affinity: bool
    honours_taints: bool
    # Its place in the pod's own constraints; None for a default of the scheduler.
    position: int | None
    # The keys that a node must have to take part.
    required_keys: tuple[str, ...]

    def counted_domains(self, pod: Template, state: ClusterState) -> Domains:
        """The rule's domains, on the nodes whose pods it counts."""
        nodes = state.nodes
        if not self.required_keys and not self.honours_taints and pod.node_terms == ((),):
            return nodes.labels.domains(self.key)
        terms = pod.node_terms if self.honours_affinity else ((),)
        tolerations = pod.spec.tolerations if self.honours_taints else None

        def restrict() -> Domains:
            tolerated = None if tolerations is None else nodes.tolerated_by(tolerations)
            eligible = all_of([self.labelled(state), nodes.labels.matching(terms), tolerated])
            return nodes.labels.domains(self.key).only(eligible)

        memo = nodes.memo if self.honours_taints else nodes.labels.memo
        return memo.once((self.key, self.required_keys, terms, tolerations), restrict)

    def labelled(self, state: ClusterState) -> Mask | None:
        return all_of([state.nodes.labels.domains(key).labelled for key in self.required_keys])

    def counts(self, domains: Domains, state: ClusterState) -> Ints:
        return state.counts(self.members, domains, terminating=False)


def spread_rules(pod: Template, state: ClusterState, defaults: tuple[SpreadConstraint, ...]) -> list[SpreadRule]:
    release, own = state.release, pod.spec.topology_spread_constraints
    fallback = () if own or not defaults else default_selector(pod, state)
    constraints = own or (defaults if fallback else ())
    lenient = constraints is SYSTEM_DEFAULTS and release.default_spread_tolerates_missing_keys
    rules = []
    for position, each in enumerate(constraints):
        selector = fallback or from_label_selector(each.label_selector)
        if release.spread_match_label_keys and selector != NOTHING:
            shared = {key: pod.labels[key] for key in each.match_label_keys if key in pod.labels}
            selector = combine(selector, from_labels(shared))
        counted = selector if selector or release.spread_empty_selector_counts else NOTHING
        peers = [other for other in constraints if other.when_unsatisfiable == each.when_unsatisfiable]
        rule = SpreadRule(
            key=each.topology_key,
            max_skew=each.max_skew,
            hard=each.when_unsatisfiable == "DoNotSchedule",
            selector=selector,
            members=state.catalog.matching(PodQuery.within(pod.namespace, counted)),
            counts_itself=matches(selector, pod.labels),
            min_domains=(release.spread_min_domains and each.min_domains) or 1,
            honours_affinity=not (release.spread_node_policies and each.node_affinity_policy == "Ignore"),
            honours_taints=release.spread_node_policies and each.node_taints_policy == "Honor",
            position=position if own else None,
            required_keys=() if lenient else tuple(other.topology_key for other in peers),
        )
        rules.append(rule)
    return rules


def default_selector_kinds(pod: Template) -> Kinds:
    return {Service} if pod.labels and not pod.spec.topology_spread_constraints else set()


def default_selector(pod: Template, state: ClusterState) -> Selector:
    """The pods that default spreading takes for this one's siblings: those of its Services and its controller."""
    kinds: tuple[type[KubeObject], ...] = (Service,)
    if not state.release.default_selector_from_owner_only:
        kinds += SPREAD_OWNERS
    selecting = (each for kind in kinds for each in state.store.selecting(kind, pod))
    return combine(pod.owner.selector, *map(pod_selector, selecting))
