"""How badly a workload's pods lie at one moment: piled up, skewed, or against their preferences."""

from collections.abc import Hashable
from itertools import compress
from typing import NamedTuple

import numpy as np

from podplan.cluster.arrays import Ints, Mask, highest, lowest
from podplan.cluster.devices.placing import equipped_nodes
from podplan.cluster.live_pod import LivePod
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.cluster.terms import Term
from podplan.objects import labels
from podplan.scheduler.plugins.node_affinity import preference_weights
from podplan.scheduler.profile import Profile, passing_all
from podplan.simulation.symptoms import PiledUp, PreferenceBroken, Severity, Skewed, Symptom

_MOST_DOMAINS_SHOWN = 12


class Flaw(NamedTuple):
    # Comparable between two moments for the same rule.
    size: int
    symptom: Symptom


def flaws(workload: str, pods: list[LivePod], profile: Profile, state: ClusterState) -> dict[Hashable, Flaw]:
    """By rule. `pods` are the workload's pods that are not terminating, oldest first."""
    row_of = state.nodes.row_of
    placed = [] if pods and pods[0].is_daemon else [pod for pod in pods if pod.node in row_of]
    if not placed:
        return {}
    template = placed[-1].template
    found = _skews(workload, placed, profile, state)
    on_one_node = len(placed) == len(pods) > 1 and all(pod.node == placed[0].node for pod in placed)
    if on_one_node and not _wants_company(template):
        usable = usable_nodes(template, profile, state)
        if np.count_nonzero(usable) > usable[state.nodes.row_of[placed[0].node]] and not _share_a_claim(placed):
            severity: Severity = "error" if len(placed) > 2 else "warning"
            piled = PiledUp(placed[0].node, _ids(placed), subject=workload, severity=severity)
            found["piled"] = Flaw(len(placed), piled)
    for position, term in enumerate(template.terms):
        if term.weight and (against := _against_term(term, placed, state)):
            found[position] = _broken_preference(workload, term, against)
    if template.node_affinity.preferred:
        weights = preference_weights(template.node_affinity.preferred, state)
        best = highest(weights * usable_nodes(template, profile, state))
        if against := _those(placed, weights.take(_rows(placed, state)) < best):
            found["node"] = _broken_preference(workload, None, against)
    return found


def _broken_preference(workload: str, term: Term | None, pods: list[LivePod]) -> Flaw:
    return Flaw(len(pods), PreferenceBroken(term, _ids(pods), subject=workload, severity="warning"))


def usable_nodes(pod: Template, profile: Profile, state: ClusterState) -> Mask:
    """Those that pass the pod's selectors and taints, are not cordoned, and have the devices that it needs."""
    usable = passing_all([plugin for plugin in profile.filters_for(pod) if plugin.static], pod, state)
    equipped = equipped_nodes(pod, state)
    return usable if equipped is None else usable & equipped


def _skews(workload: str, placed: list[LivePod], profile: Profile, state: ClusterState) -> dict[Hashable, Flaw]:
    template = placed[-1].template
    found: dict[Hashable, Flaw] = {}
    for rule in profile.spread_rules(template, state):
        if rule.position is None and len(placed) <= rule.max_skew:
            continue
        domains = state.nodes.labels.domains(rule.key)
        counts = rule.counts(domains, state)
        if highest(counts) <= rule.max_skew:
            continue
        # A drained or lost domain holds nothing, and that is no fault of the spread.
        open_codes = domains.only(usable_nodes(template, profile, state)).occupied
        held = counts.take(open_codes)
        if len(held) and highest(held) - lowest(held) > rule.max_skew:
            order = open_codes[np.argsort(-held, kind="stable")].tolist()
            shown = order if len(order) <= _MOST_DOMAINS_SHOWN else order[: _MOST_DOMAINS_SHOWN - 1] + order[-1:]
            codes = domains.codes.take(_rows(placed, state))
            # Of several domains that are as full, the one with the youngest pod holds the decision that tipped it.
            tipped = next(
                (code for code in codes[::-1].tolist() if code in order and counts[code] == highest(held)), -1
            )
            crowded = _those(placed, codes == tipped)
            by_domain = tuple((domains.values[code] or "", int(counts[code])) for code in shown)
            constraint = (rule.key, rule.max_skew, rule.hard, rule.position)
            symptom = Skewed(*constraint, by_domain, _ids(crowded), subject=workload, severity="warning")
            if crowded:
                found[rule.key, rule.hard] = Flaw(highest(held) - lowest(held), symptom)
    return found


def _against_term(term: Term, placed: list[LivePod], state: ClusterState) -> list[LivePod]:
    domains, members = state.nodes.labels.domains(term.topology_key), state.catalog.matching(term.query)
    counts = state.counts(members, domains, terminating=False)
    if term.anti and highest(counts) <= 1 and all(members in each.sets for each in {pod.template for pod in placed}):
        return []
    codes = domains.codes.take(_rows(placed, state))
    itself = np.array([members in pod.template.sets for pod in placed]) & (codes > 0)
    others_here = counts.take(codes) - itself
    return _those(placed, others_here > 0 if term.anti else (others_here == 0) & (counts.sum() > itself))


def _rows(placed: list[LivePod], state: ClusterState) -> Ints:
    row_of = state.nodes.row_of
    return np.array([row_of[pod.node] for pod in placed])


def _those(pods: list[LivePod], chosen: Mask) -> list[LivePod]:
    return list(compress(pods, chosen.tolist()))


def _wants_company(pod: Template) -> bool:
    return any(not term.anti and term.topology_key == labels.HOSTNAME for term in pod.terms)


def _share_a_claim(pods: list[LivePod]) -> bool:
    """Replicas that mount one claim are often meant to share its node."""
    return bool(set(pods[0].template.pvc_names) & set(pods[-1].template.pvc_names))


def _ids(pods: list[LivePod]) -> tuple[int, ...]:
    return tuple(pod.id for pod in pods)
