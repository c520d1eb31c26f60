"""DefaultPreemption: which lower-priority pods go, on which node, to make room for one that fits nowhere.

Upstream: pkg/scheduler/framework/preemption/preemption.go, and plugins/defaultpreemption beside it.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from podplan.cluster.arrays import Memo
from podplan.cluster.choices import Chance, Choices
from podplan.cluster.devices.needs import served_resources
from podplan.cluster.live_pod import LivePod
from podplan.cluster.object_store import pod_selector
from podplan.cluster.state import ClusterState
from podplan.cluster.template import Template
from podplan.objects.meta import find_condition
from podplan.objects.policies import PodDisruptionBudget
from podplan.objects.quantity import Amounts
from podplan.objects.times import parse_time
from podplan.scheduler.assumed_pods import AssumedPods
from podplan.scheduler.evidence import Rejection
from podplan.scheduler.plugins.node_resources_fit import NodeResourcesFit
from podplan.scheduler.profile import Profile, passing_all
from podplan.scheduler.refusals import counted_rejections, rejections_with_nominated

_LEAST_CANDIDATES = 100
# How many disruptions a budget allows.
BudgetSource = Callable[[PodDisruptionBudget], int]


def stored_allowance(budget: PodDisruptionBudget) -> int:
    return budget.status.disruptions_allowed if budget.status else 0


class Preemption(NamedTuple):
    node: str
    victims: list[LivePod]
    # How many of the victims, from the front, break a budget.
    violations: int


def preempt(
    pod: LivePod, profile: Profile, state: ClusterState, choices: Choices, allowance: BudgetSource = stored_allowance
) -> Preemption | None:
    template = pod.template
    if template.priority <= state.lowest_priority or profile.pod_rejection(template, state):
        return None
    if not is_eligible(pod, profile, state):
        return None
    promising = _promising_rows(template, profile, state)
    if (first := next(promising, None)) is None:
        return None
    # On a larger cluster the other nodes count too: they decide where the search starts and ends.
    rows = np.array([first, *promising]) if len(state.nodes) <= _LEAST_CANDIDATES else None
    rejections = rejections_with_nominated(pod, profile, state, rows)
    hopeful = [state.nodes.objects[row].name for row in sorted(rejections) if _is_resolvable(rejections[row], state)]
    wanted = max(_LEAST_CANDIDATES, len(hopeful) // 10)
    if len(hopeful) > wanted:
        choices.enumerable = False
        offset = choices.pick(Chance.ORDER, len(hopeful))
        hopeful = hopeful[offset:] + hopeful[:offset]
    trial, allowed = state.fork(), Memo()

    def allowance_now(budget: PodDisruptionBudget) -> int:
        return allowed.once(id(budget), partial(allowance, budget))

    candidates: list[Preemption] = []
    for node in hopeful:
        if candidate := _select_victims_on_node(node, pod, profile, trial, allowance_now):
            candidates.append(candidate)
            if len(candidates) >= wanted and any(not each.violations for each in candidates):
                break
    if not candidates:
        return None
    costs = [_cost(candidate, state) for candidate in candidates]
    least = min(costs)
    return choices.one_of(Chance.NODE, [each for each, cost in zip(candidates, costs, strict=True) if cost == least])


def is_eligible(pod: LivePod, profile: Profile, state: ClusterState) -> bool:
    """False if the pod may not preempt, or waits for its victims to go. Upstream: PodEligibleToPreemptOthers."""
    if not profile.preempts or pod.template.spec.preemption_policy == "Never":
        return False
    row = state.nodes.row_of.get(pod.nominated)
    if row is None or not _victims_still_leaving(pod, state):
        return True
    return not _is_resolvable(rejections_with_nominated(pod, profile, state, np.array([row])).get(row, []), state)


def _is_resolvable(rejections: list[Rejection], state: ClusterState) -> bool:
    return all(each.resolvable for each in counted_rejections(rejections, state.release))


def _room_needed(pod: Template, profile: Profile, state: ClusterState) -> Amounts:
    """Return what a node must have free for the pod, of the resources that evicting other pods can free."""
    fit = next((each for each in profile.filters_for(pod) if isinstance(each, NodeResourcesFit)), None)
    needs, served = fit.needs_of(pod, state.release) if fit else {}, served_resources(pod, state)
    return {resource: needed for resource, needed in needs.items() if resource not in served}


def _promising_rows(template: Template, profile: Profile, state: ClusterState) -> Iterator[int]:
    """Leave out the nodes that plainly stay closed to the pod with every lower-priority pod gone."""
    needs = _room_needed(template, profile, state)
    possible = passing_all((each for each in profile.filters_for(template) if each.static), template, state)
    for resource, needed in needs.items():
        possible = possible & (state.nodes.allocatable(resource) >= needed)
    if not np.count_nonzero(possible):
        return
    outranked = state.counts(state.catalog.outranked_by(template.priority), state.nodes.labels.each_node)[1:]
    for row in (outranked * possible).nonzero()[0].tolist():
        pods = state.pods_on(state.nodes.objects[row].name)
        lower = [each.template.demand.real for each in pods if each.template.priority < template.priority]
        room = {name: state.free(name)[row] + sum([each.get(name, 0) for each in lower]) for name in needs}
        if all(room[name] >= needed for name, needed in needs.items()):
            yield row


def _victims_still_leaving(pod: LivePod, state: ClusterState) -> bool:
    def by_preemption(other: LivePod) -> bool:
        if other.found is None or other.found.metadata.deletion_timestamp is None:
            return True
        condition = find_condition(other.found.status.conditions, "DisruptionTarget")
        return condition is not None and condition.reason == "PreemptionByScheduler"

    return any(
        other.terminating and (not state.release.waits_only_for_own_victims or by_preemption(other))
        for other in state.pods_on(pod.nominated)
        if other.template.priority < pod.template.priority
    )


def _select_victims_on_node(
    node: str, pod: LivePod, profile: Profile, trial: ClusterState, allowance: BudgetSource
) -> Preemption | None:
    """Take all lower-priority pods off, then put back each that still leaves room. `trial` ends as it began."""
    lower = [other for other in trial.pods_on(node) if other.template.priority < pod.template.priority]
    if not lower:
        return None
    row = trial.nodes.row_of[node]

    def fits() -> bool:
        return bool(profile.feasible_with_nominated(pod, trial, only_node=node)[row])

    lower.sort(key=_importance)
    with AssumedPods(trial) as dry_run:
        for other in lower:
            dry_run.lift(other)
        if not fits():
            return None
        violating = _violating(lower, trial, allowance)
        victims = []
        # Each pod needs a test of its own, since the filters do not always get stricter as pods return.
        for other in sorted(lower, key=lambda other: other.id not in violating):
            dry_run.undo(other)
            if not fits():
                dry_run.lift(other)
                victims.append(other)
    return Preemption(node, victims, sum(other.id in violating for other in victims)) if victims else None


def _violating(pods: list[LivePod], state: ClusterState, allowance: BudgetSource) -> set[int]:
    left: dict[str, int] = {}
    violating = set()
    for pod in pods:
        if not pod.template.labels:
            continue
        for budget in state.store.selecting(PodDisruptionBudget, pod.template):
            if pod_selector(budget):
                left[budget.ref] = (left[budget.ref] if budget.ref in left else allowance(budget)) - 1
                if left[budget.ref] < 0:
                    violating.add(pod.id)
    return violating


def _start_time(pod: LivePod) -> float:
    """A pod that has not started counts as starting now."""
    if pod.found:
        return parse_time(pod.found.status.start_time) if pod.found.status.start_time else math.inf
    return math.inf if pod.started is None else pod.started


def _importance(pod: LivePod) -> tuple[int, float, int]:
    return -pod.template.priority, _start_time(pod), pod.id


def _cost(candidate: Preemption, state: ClusterState) -> tuple[int, int, int, int, float]:
    """Rank a node; lower is better. Upstream: pickOneNodeForPreemption.

    In order: broken budgets, the highest victim's priority, the sum of priorities (each shifted by 2**31 so that none
    is negative), the number of victims, and how long the most important one has run.
    """
    priorities = [victim.template.priority for victim in candidate.victims]
    top = max(priorities) if state.release.victims_sorted_by_priority else priorities[0]
    earliest = _start_time(min(candidate.victims, key=_importance))
    return candidate.violations, top, sum(priorities) + len(priorities) * 2**31, len(priorities), -earliest
