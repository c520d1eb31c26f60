"""RemovePodsViolatingTopologySpreadConstraint: the fullest domains give pods up until the skew would be legal."""

import math

import numpy as np

from podplan.cluster.live_pod import LivePod
from podplan.cluster.template import Template
from podplan.scheduler.plugins.spread_rules import SpreadRule, spread_rules
from podplan.simulation.addons.descheduler.evictor import Evictor


def remove_skew(evictor: Evictor) -> None:
    args, state = evictor.strategy.args, evictor.state
    constrained = (pod for pod in evictor.all_pods() if pod.template.spec.topology_spread_constraints)
    rules: dict[SpreadRule, Template] = {}
    for template in dict.fromkeys(pod.template for pod in constrained if evictor.may_take(pod)):
        for rule in spread_rules(template, state, ()):
            if ("DoNotSchedule" if rule.hard else "ScheduleAnyway") in args.constraints:
                rules.setdefault(rule._replace(position=None), template)
    doomed = {pod.id: pod for rule, template in rules.items() for pod in _surplus(rule, template, evictor)}
    for pod in doomed.values():
        evictor.evict(pod)


def _surplus(rule: SpreadRule, template: Template, evictor: Evictor) -> list[LivePod]:
    """Only the pods that it may evict are counted."""
    state = evictor.state
    domains = rule.counted_domains(template, state).only(evictor.nodes)
    members: dict[int, list[LivePod]] = {code: [] for code in domains.occupied.tolist()}
    for pod in state.pods_in(rule.members):
        row = state.nodes.row_of.get(pod.node)
        if row is not None and int(domains.codes[row]) in members and evictor.may_take(pod):
            members[int(domains.codes[row])].append(pod)
    order = sorted(members, key=lambda code: len(members[code]))
    sizes = [len(members[code]) for code in order]
    if not sizes or sizes[-1] - sizes[0] <= rule.max_skew:
        return []
    mean = sum(sizes) / len(sizes)
    below_mean = np.isin(domains.codes, [code for code in order if len(members[code]) < mean])
    surplus: list[LivePod] = []
    low, high = 0, len(order) - 1
    while low < high:
        if sizes[high] <= mean:
            high -= 1
        gap = sizes[high] - sizes[low] - rule.max_skew
        moved = min(math.ceil(sizes[high] - mean), math.ceil(mean - sizes[low]), math.ceil(gap / 2))
        if moved <= 0:
            low += 1
            continue
        pods = members[order[high]]
        pods.sort(key=lambda pod: -pod.template.priority)
        surplus += pods[-moved:]
        del pods[-moved:]
        sizes[high] -= moved
        sizes[low] += moved
    must_fit = evictor.strategy.args.topology_balance_node_fit
    return [pod for pod in surplus if not must_fit or evictor.fits_elsewhere(pod, below_mean)]
