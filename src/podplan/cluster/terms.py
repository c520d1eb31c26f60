"""Pod affinity terms and the sets of pods that rules speak of, as hashable values."""

from typing import NamedTuple

from podplan.objects.affinity import Affinity, PodAffinityTerm
from podplan.objects.releases import Release
from podplan.objects.selectors import Selector, from_label_selector, matches


class Scope(NamedTuple):
    """The namespaces that are listed, and those whose labels match."""

    names: tuple[str, ...]
    selector: Selector | None = None


class PodQuery(NamedTuple):
    """The pods whose labels match and whose namespace lies in every scope."""

    selector: Selector
    scopes: tuple[Scope, ...]

    @classmethod
    def within(cls, namespace: str, selector: Selector) -> "PodQuery":
        return cls(selector, (Scope((namespace,)),))


class Term(NamedTuple):
    query: PodQuery
    topology_key: str
    anti: bool
    # 0 for a required term.
    weight: int

    def sought(self, release: Release) -> PodQuery:
        """The pods that the term finds while its own pod is being scheduled."""
        selector = self.query.scopes[0].selector
        # A fault in the real scheduler: it also tries the namespace selector against no labels at all.
        if selector and release.own_negative_namespace_selector_matches_all and matches(selector, {}):
            return PodQuery(self.query.selector, (Scope((), ()),))
        return self.query


def terms_of(affinity: Affinity | None, namespace: str, release: Release) -> tuple[Term, ...]:
    """Required terms before preferred ones, each in the order written."""
    if affinity is None:
        return ()
    return tuple(
        Term(_query(term, namespace, release), term.topology_key, anti, weight)
        for anti, rules in ((False, affinity.pod_affinity), (True, affinity.pod_anti_affinity))
        if rules
        for weight, term in (
            *((0, term) for term in rules.required),
            *((each.weight, each.pod_affinity_term) for each in rules.preferred if each.weight),
        )
    )


def _query(term: PodAffinityTerm, namespace: str, release: Release) -> PodQuery:
    if term.namespace_selector is not None and release.affinity_namespace_selector:
        scope = Scope(term.namespaces, from_label_selector(term.namespace_selector))
    else:
        scope = Scope(term.namespaces or (namespace,))
    return PodQuery(from_label_selector(term.label_selector), (scope,))
