"""What a pod needs of a node in Karpenter's eyes, and the steps by which its preferences are given up.

Upstream: controllers/provisioning/scheduling/preferences.go and volumetopology.go, and provisioner.go's Validate.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Literal, NamedTuple

from msgspec import Struct

from podplan.cluster.state import ClusterState
from podplan.cluster.template import NAME_FIELD, PodSet, Template
from podplan.cluster.terms import PodQuery, Term
from podplan.cluster.volumes import allowed_terms, claims_of, volume_terms
from podplan.karpenter.requirements import ALIASES, Requirements, from_expressions
from podplan.karpenter.settings import Settings
from podplan.objects import labels
from podplan.objects.affinity import SpreadConstraint, Toleration
from podplan.objects.karpenter import CAPACITY_TYPE, GROUP, INITIALIZED, NODE_POOL, REGISTERED
from podplan.objects.quantity import Amounts
from podplan.objects.selectors import Clause, Selector, combine, from_label_selector, from_labels, from_requirements
from podplan.objects.storage import PersistentVolume, StorageClass
from podplan.scheduler.plugins.node_ports import clashing_ports

# To Karpenter even a PreferNoSchedule taint is a bar, until that is relaxed.
ALL_EFFECTS = ("NoSchedule", "NoExecute", "PreferNoSchedule")
Terms = tuple[Selector, ...]
Ignored = Literal["hostname", "restricted-label", "avoids-karpenter", "claim", "resource-claims"]

_SOFT_TAINTS = Toleration(operator="Exists", effect="PreferNoSchedule")
_SELECTABLE = (NODE_POOL, CAPACITY_TYPE, REGISTERED, INITIALIZED)
_ANYWHERE: Terms = ((),)


class Rule(Struct, frozen=True, cache_hash=True):
    """A spread constraint, an affinity term or a host port: it counts some pods by the domains of a label."""

    kind: Literal["spread", "affinity", "anti-affinity"]
    key: str
    members: PodSet
    max_skew: int = 0
    min_domains: int = 0
    # Only nodes that match one of these count.
    node_terms: Terms = _ANYWHERE
    # Unless None, only nodes and pools whose taints these tolerate count.
    tolerations: tuple[Toleration, ...] | None = None
    counts_terminating: bool = False


@dataclass(frozen=True, eq=False)
class Needs:
    """Equal pods share one, so it is the key to all that is worked out for them."""

    template: Template
    # With the pod's own slot.
    requests: Amounts
    # Of its first required term with its heaviest preference, and of that term alone.
    requirements: Requirements
    strict: Requirements
    # Where its volumes can be reached: a node must meet one of these.
    volumes: tuple[Requirements, ...]
    # The requirements and the volumes once more, for nodes that exist.
    node_terms: Terms
    tolerations: tuple[Toleration, ...]
    rules: tuple[Rule, ...]
    # The same with one thing given up; None if nothing is left to give up.
    relaxed: Needs | None

    @property
    def least(self) -> Needs:
        return self.relaxed.least if self.relaxed else self


class _Wishes(NamedTuple):
    """What can be given up, in the order in which it is."""

    required: Terms
    soft_terms: tuple[Term, ...]
    preferred: Terms
    soft_spreads: tuple[SpreadConstraint, ...]
    tolerations: tuple[Toleration, ...]


def needs_of(pod: Template, volumes: Terms, state: ClusterState, settings: Settings, *, soft_taints: bool) -> Needs:
    """`soft_taints` says whether some pool has a PreferNoSchedule taint."""
    selector, narrowing = from_labels(pod.spec.node_selector), settings.release.volumes_narrow_spread
    requests = {"pods": 1} | {resource: amount for resource, amount in pod.demand.real.items() if amount}
    hard_spreads = [each for each in pod.spec.topology_spread_constraints if each.when_unsatisfiable == "DoNotSchedule"]
    ports = [
        Rule("anti-affinity", labels.HOSTNAME, state.catalog.carrying(port), counts_terminating=True)
        for port in clashing_ports(pod)
    ]
    needs = None
    for wishes in reversed(list(_relaxations(_wishes_of(pod, settings), soft_taints=soft_taints))):
        required = tuple(_usual(combine(selector, term, volumes[0] if narrowing else ())) for term in wishes.required)
        wanted = combine(required[0], *map(_usual, wishes.preferred[:1]))
        spreads = [*hard_spreads, *wishes.soft_spreads]
        terms = [*(term for term in pod.terms if not term.weight), *wishes.soft_terms]
        rules = [_spread_rule(each, pod, required, wishes.tolerations, state, settings) for each in spreads]
        rules += [_affinity_rule(term, state) for term in terms]
        needs = Needs(
            template=pod,
            requests=requests,
            requirements=from_expressions(wanted),
            strict=from_expressions(required[0]),
            volumes=tuple(map(from_expressions, volumes)),
            node_terms=tuple(combine(wanted, term) for term in volumes),
            tolerations=wishes.tolerations,
            rules=tuple(dict.fromkeys(rules + ports)),
            relaxed=needs,
        )
    assert needs is not None
    return needs


def has_preferences(pod: Template) -> bool:
    soft_spread = any(each.when_unsatisfiable != "DoNotSchedule" for each in pod.spec.topology_spread_constraints)
    return soft_spread or bool(pod.node_affinity.preferred) or any(term.weight for term in pod.terms)


def where_volumes_are(pod: Template, state: ClusterState, settings: Settings) -> Terms:
    """Return the alternatives of where all the pod's volumes can be reached, or made."""
    by_volume = []
    for claim in claims_of(pod, state):
        terms = _ANYWHERE
        if volume := state.inventory.get(PersistentVolume, claim.spec.volume_name):
            # Karpenter overlooks the host of a local volume.
            overlooked = "" if volume.spec.csi else labels.HOSTNAME
            terms = tuple(tuple(each for each in term if each.key != overlooked) for term in volume_terms(volume))
        elif storage_class := state.inventory.get(StorageClass, claim.class_name):
            terms = allowed_terms(storage_class)
        by_volume.append((terms if settings.release.all_volume_terms else terms[:1]) or _ANYWHERE)
    return tuple(dict.fromkeys(_usual(combine(*each)) for each in product(*by_volume)))


def why_ignored(pod: Template, state: ClusterState) -> Ignored | None:
    """Return why Karpenter does not even try to find a node for a Pending pod."""
    clauses = [clause for term in pod.node_terms for clause in term]
    if any(each.key in (labels.HOSTNAME, NAME_FIELD) for each in clauses):
        return "hostname"
    if Clause(NODE_POOL, "DoesNotExist") in clauses:
        return "avoids-karpenter"
    if any(each.key.startswith(f"{GROUP}/") and each.key not in _SELECTABLE for each in clauses):
        return "restricted-label"
    if pod.spec.resource_claims:
        return "resource-claims"
    return "claim" if pod.pvc_names and not _claims_are_usable(pod, state) else None


def _claims_are_usable(pod: Template, state: ClusterState) -> bool:
    claims = claims_of(pod, state)
    for claim in claims:
        if claim.spec.volume_name:
            usable = state.inventory.get(PersistentVolume, claim.spec.volume_name) is not None
        else:
            storage_class = state.inventory.get(StorageClass, claim.class_name)
            usable = storage_class is not None and storage_class.waits_for_consumer and storage_class.provisions
        if not usable or claim.metadata.deletion_timestamp:
            return False
    return len(claims) == len(pod.pvc_names)


def _wishes_of(pod: Template, settings: Settings) -> _Wishes:
    written = pod.node_affinity.required.node_selector_terms if pod.node_affinity.required else ()
    required = tuple(from_requirements(term.match_expressions) for term in written) or _ANYWHERE
    if settings.ignores_preferences:
        return _Wishes(required, (), (), (), pod.spec.tolerations)
    heaviest_first = sorted(pod.node_affinity.preferred, key=lambda each: -each.weight)
    return _Wishes(
        required,
        tuple(sorted((term for term in pod.terms if term.weight), key=lambda term: (term.anti, -term.weight))),
        tuple(from_requirements(each.preference.match_expressions) for each in heaviest_first),
        tuple(each for each in pod.spec.topology_spread_constraints if each.when_unsatisfiable != "DoNotSchedule"),
        pod.spec.tolerations,
    )


def _relaxations(wishes: _Wishes, *, soft_taints: bool) -> Iterator[_Wishes]:
    yield wishes
    while len(wishes.required) > 1:
        yield (wishes := wishes._replace(required=wishes.required[1:]))
    while wishes.soft_terms:
        yield (wishes := wishes._replace(soft_terms=wishes.soft_terms[1:]))
    while wishes.preferred:
        yield (wishes := wishes._replace(preferred=wishes.preferred[1:]))
    while wishes.soft_spreads:
        yield (wishes := wishes._replace(soft_spreads=wishes.soft_spreads[1:]))
    if soft_taints:
        yield wishes._replace(tolerations=(*wishes.tolerations, _SOFT_TAINTS))


def _spread_rule(
    constraint: SpreadConstraint,
    pod: Template,
    required: Terms,
    tolerations: tuple[Toleration, ...],
    state: ClusterState,
    settings: Settings,
) -> Rule:
    selector, has_policies = from_label_selector(constraint.label_selector), settings.release.spread_policies
    if has_policies:
        shared = {key: pod.labels[key] for key in constraint.match_label_keys if key in pod.labels}
        selector = combine(selector, from_labels(shared))
    return Rule(
        "spread",
        ALIASES.get(constraint.topology_key, constraint.topology_key),
        state.catalog.matching(PodQuery.within(pod.namespace, selector)),
        constraint.max_skew,
        constraint.min_domains or 0,
        _ANYWHERE if has_policies and constraint.node_affinity_policy == "Ignore" else required,
        tolerations if has_policies and constraint.node_taints_policy == "Honor" else None,
    )


def _affinity_rule(term: Term, state: ClusterState) -> Rule:
    key = ALIASES.get(term.topology_key, term.topology_key)
    return Rule("anti-affinity" if term.anti else "affinity", key, state.catalog.matching(term.query))


def _usual(selector: Selector) -> Selector:
    return combine(clause._replace(key=ALIASES.get(clause.key, clause.key)) for clause in selector)
